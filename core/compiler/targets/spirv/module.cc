#include "core/compiler/targets/spirv/module.h"

namespace sw::spirv {
namespace {

void Encode(spv::Op op, const Words& operands, Words& out) {
  out.push_back((static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift) | op);
  out.insert(out.end(), operands.begin(), operands.end());
}

}  // namespace

Words Literal(std::string_view text) {
  Words words((text.size() / 4) + 1);
  for (size_t i = 0; i < text.size(); ++i) {
    words[i / 4] |= uint32_t{static_cast<uint8_t>(text[i])} << (8 * (i % 4));
  }
  return words;
}

Words Join(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void Module::Add(Section section, spv::Op op, const Words& operands) {
  Encode(op, operands, sections_[static_cast<size_t>(section)]);
}

void Module::Decorate(Id target, spv::Decoration decoration, const Words& operands) {
  Add(Section::kDecorations, spv::OpDecorate, Join({target, decoration}, operands));
}

Id Module::Type(spv::Op op, const Words& operands) {
  Id& id = declared_[Join({op}, operands)];
  if (id == 0) id = NewType(op, operands);
  return id;
}

Id Module::NewType(spv::Op op, const Words& operands) {
  const Id id = NewId();
  Add(Section::kGlobals, op, Join({id}, operands));
  return id;
}

Id Module::Type(DType type) {
  if (type == DType::kBool) return Type(spv::OpTypeBool);
  if (ir::IsFragment(type)) return FragmentType(type);
  const auto bits = static_cast<uint32_t>(Bits(type));
  if (ir::IsVector(type)) return Type(spv::OpTypeVector, {Type(DType::kUint32), bits / 32});
  if (type == DType::kBfloat16) {
    RequireExtension("SPV_KHR_bfloat16");
    Require(spv::CapabilityBFloat16TypeKHR);
    return Type(spv::OpTypeFloat, {bits, spv::FPEncodingBFloat16KHR});
  }
  if (IsFloat(type)) {
    if (bits == 16) Require(spv::CapabilityFloat16);
    if (bits == 64) Require(spv::CapabilityFloat64);
    return Type(spv::OpTypeFloat, {bits});
  }
  if (bits == 8) Require(spv::CapabilityInt8);
  if (bits == 16) Require(spv::CapabilityInt16);
  if (bits == 64) Require(spv::CapabilityInt64);
  return Type(spv::OpTypeInt, {bits, 0});
}

void Module::UseFragments(const ir::FragmentShape& shape) {
  fragments_ = shape;
  RequireExtension("SPV_KHR_cooperative_matrix");
  Require(spv::CapabilityCooperativeMatrixKHR);
  Require(spv::CapabilityVulkanMemoryModel);
  if (shape.dtype == DType::kBfloat16) Require(spv::CapabilityBFloat16CooperativeMatrixKHR);
}

Id Module::FragmentType(DType type) {
  const auto matrix = [&](DType element, int rows, int columns, spv::CooperativeMatrixUse use) {
    return Type(spv::OpTypeCooperativeMatrixKHR, {Type(element), Uint32(spv::ScopeSubgroup),
                                                  Uint32(rows), Uint32(columns), Uint32(use)});
  };
  const auto [dtype, rows, columns, depth] = fragments_;
  if (type == ir::kLeftFragment) {
    return matrix(dtype, rows, depth, spv::CooperativeMatrixUseMatrixAKHR);
  }
  if (type == ir::kRightFragment) {
    return matrix(dtype, depth, columns, spv::CooperativeMatrixUseMatrixBKHR);
  }
  return matrix(DType::kFloat32, rows, columns, spv::CooperativeMatrixUseMatrixAccumulatorKHR);
}

bool Module::HasFloatType(int bits) const {
  return declared_.contains({spv::OpTypeFloat, static_cast<uint32_t>(bits)});
}

Id Module::PointerType(spv::StorageClass storage, Id pointee) {
  return Type(spv::OpTypePointer, {storage, pointee});
}

Id Module::Constant(DType type, uint64_t bits) {
  spv::Op op = spv::OpConstant;
  Words literal;
  if (type == DType::kBool) {
    op = bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
  } else if (type == ir::kSumFragment) {
    op = spv::OpConstantComposite;
    literal.push_back(Constant(DType::kFloat32, 0));
  } else if (ir::IsVector(type) || ir::IsFragment(type)) {
    op = spv::OpConstantNull;
  } else {
    literal.push_back(static_cast<uint32_t>(bits));
    if (Bits(type) == 64) literal.push_back(static_cast<uint32_t>(bits >> 32));
  }
  const Id type_id = Type(type);
  Id& id = declared_[Join({op, type_id}, literal)];
  if (id == 0) {
    id = NewId();
    Add(Section::kGlobals, op, Join({type_id, id}, literal));
  }
  return id;
}

Id Module::Variable(spv::StorageClass storage, Id type) {
  const bool is_global = storage != spv::StorageClassFunction;
  const Id id = NewId();
  Add(is_global ? Section::kGlobals : Section::kFunctionHead, spv::OpVariable,
      {PointerType(storage, type), id, storage});
  if (is_global) global_variables_.push_back(id);
  return id;
}

Id Module::ComputeExtended(std::string_view set, uint32_t number, Id type, const Words& operands) {
  const Words name = Literal(set);
  Id& set_id = declared_[Join({spv::OpExtInstImport}, name)];
  if (set_id == 0) {
    set_id = NewId();
    Add(Section::kImports, spv::OpExtInstImport, Join({set_id}, name));
  }
  return Compute(spv::OpExtInst, type, Join({set_id, number}, operands));
}

Id Module::Compute(spv::Op op, Id type, const Words& operands) {
  const Id id = NewId();
  Do(op, Join({type, id}, operands));
  return id;
}

std::string Module::Assemble(uint32_t major_version, uint32_t minor_version) const {
  Words words = {spv::MagicNumber, (major_version << 16) | (minor_version << 8), /*generator*/ 0,
                 next_id_, /*schema*/ 0};
  for (const spv::Capability capability : capabilities_) {
    Encode(spv::OpCapability, {capability}, words);
  }
  for (const std::string& name : extensions_) Encode(spv::OpExtension, Literal(name), words);
  for (const Words& section : sections_) words.insert(words.end(), section.begin(), section.end());
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

}  // namespace sw::spirv
