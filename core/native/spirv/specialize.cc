#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/native/spirv/extents.h"
#include "core/native/spirv/link.h"

namespace sw::native {
namespace {

using enum spv::Op;
using spv::Decoration;

// Several instructions may have the one SpecId.
void Set(Module& module, const Index& index, uint32_t spec_id, const Number& value) {
  for (Instruction& it : module.instructions) {
    if (index.Decoration(it.result, Decoration::SpecId) != spec_id) continue;
    const NumberType type = ScalarType(index[it[0]], module.Declares(spv::Capability::Kernel));
    if (type.dtype == DType::kNone) Fail(SW_UNSUPPORTED, "has a type that cannot be set");
    uint64_t bits = type.Encode(value);
    if (type.has_any_sign) bits &= MaxOf(UnsignedOfBits(Bits(type.dtype)));
    if (it.op != OpSpecConstant) {
      it.op = bits != 0 ? OpSpecConstantTrue : OpSpecConstantFalse;
      continue;
    }
    it.operands[2] = static_cast<uint32_t>(bits);
    if (it.operands.size() > 3) it.operands[3] = static_cast<uint32_t>(bits >> 32);
  }
}

uint32_t FindSpecId(const Module& module, const Index& index, const SpecConstant& constant) {
  std::set<std::string> known;
  for (const Instruction& it : module.instructions) {
    if (!it.Decorates(Decoration::SpecId)) continue;
    const std::string name = index.Name(it[0]);
    using Key = decltype(constant.key);
    if (constant.key == Key(int64_t{it[2]})) return it[2];
    if (!name.empty() && constant.key == Key(name)) return it[2];
    known.insert(absl::StrCat(it[2], name.empty() ? "" : " (" + name + ")"));
  }
  Fail(SW_NOT_FOUND, "is not in the module, which has ",
       known.empty() ? "none" : absl::StrJoin(known, ", "));
}

bool SetsMode(const Instruction& it, spv::ExecutionMode mode) {
  return (it.op == OpExecutionMode || it.op == OpExecutionModeId) && it[1] == Word(mode);
}

// The three constants that give the workgroup size; none if it is literal or free.
Words SizeConstants(const Module& module, const Index& index) {
  Words ids;
  for (const Instruction& it : module.instructions) {
    if (SetsMode(it, spv::ExecutionMode::LocalSizeId)) ids = {it[2], it[3], it[4]};
    if (!it.Decorates(Decoration::BuiltIn) || it[2] != Word(spv::BuiltIn::WorkgroupSize)) continue;
    const Instruction& size = index[it[0]];
    if (size.op == OpConstantComposite || size.op == OpSpecConstantComposite) {
      return {size[2], size[3], size[4]};
    }
  }
  return ids;
}

// Also states it as a literal, since LocalSizeId needs a feature of the device.
Axes SettleWorkgroup(Module& module) {
  const Index index(module);
  const Words ids = SizeConstants(module, index);
  Axes size{};
  for (size_t axis = 0; axis < ids.size(); ++axis) {
    size[axis] = static_cast<uint32_t>(index.Constant(ids[axis]).value_or(0));
    if (size[axis] == 0) Fail(SW_INVALID_ARGUMENT, "the workgroup size is no positive constant");
  }
  for (Instruction& it : module.instructions) {
    constexpr spv::ExecutionMode kLiteral = spv::ExecutionMode::LocalSize;
    if (!SetsMode(it, kLiteral) && !SetsMode(it, spv::ExecutionMode::LocalSizeId)) continue;
    if (ids.empty()) size = {it[2], it[3], it[4]};
    if (std::ranges::min(size) == 0) Fail(SW_INVALID_ARGUMENT, "the workgroup has a size of 0");
    it = {OpExecutionMode, {it[0], Word(kLiteral), size[0], size[1], size[2]}};
  }
  return size;
}

}  // namespace

std::set<uint32_t> SetConstants(Module& module, std::span<const SpecConstant> constants) {
  std::set<uint32_t> set_ids;
  const Index index(module);
  for (const SpecConstant& constant : constants) {
    try {
      const uint32_t spec_id = FindSpecId(module, index, constant);
      Set(module, index, spec_id, constant.value);
      set_ids.insert(spec_id);
    } catch (const Error& error) {
      const auto text = [](const auto& key) { return absl::StrCat(key); };
      Fail(error.code(), "the specialisation constant ", std::visit(text, constant.key), " ",
           error.what());
    }
  }
  return set_ids;
}

std::optional<Axes> OpenWorkgroup(const Module& module, const std::set<uint32_t>& set_ids) {
  const Index index(module);
  const Words ids = SizeConstants(module, index);
  std::set<uint32_t> open_ids;
  Axes size{};
  for (size_t axis = 0; axis < ids.size(); ++axis) {
    const Instruction& constant = index[ids[axis]];
    if ((constant.op != OpConstant && constant.op != OpSpecConstant) || constant[2] == 0) {
      return std::nullopt;
    }
    const std::optional<uint32_t> spec_id = index.Decoration(ids[axis], Decoration::SpecId);
    if (!spec_id || set_ids.contains(*spec_id) || constant[2] != 1) {
      size[axis] = constant[2];
    } else if (!open_ids.insert(*spec_id).second) {
      return std::nullopt;
    }
  }
  return open_ids.empty() ? std::nullopt : std::optional(size);
}

Axes Freeze(Module& module, const Axes& workgroup) {
  const Index index(module);
  const Words ids = workgroup == Axes{} ? Words() : SizeConstants(module, index);
  for (size_t axis = 0; axis < ids.size(); ++axis) {
    if (const std::optional<uint32_t> spec_id = index.Decoration(ids[axis], Decoration::SpecId)) {
      Set(module, index, *spec_id, int64_t{workgroup[axis]});
    }
  }
  if (std::ranges::any_of(module.instructions,
                          [](const Instruction& it) { return it.Decorates(Decoration::SpecId); })) {
    module.Run(spvtools::CreateFreezeSpecConstantValuePass());
    module.Run(spvtools::CreateFoldSpecConstantOpAndCompositePass());
  }
  return SettleWorkgroup(module);
}

}  // namespace sw::native
