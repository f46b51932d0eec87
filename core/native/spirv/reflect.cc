#include <algorithm>

#include "core/base/error.h"
#include "core/native/spirv/extents.h"
#include "core/native/spirv/link.h"

namespace sw::native {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kReadWrite = SW_ACCESS_READ | SW_ACCESS_WRITE;

// Two variables may have one descriptor, as when a kernel and its library both declare it.
void Merge(Parameter& first, const Parameter& second) {
  if (first.kind != second.kind) {
    Fail(SW_INVALID_ARGUMENT, "set ", first.set, ", binding ", first.binding,
         " is both a storage buffer and a uniform buffer");
  }
  if (first.type != second.type) first.type = {};
  if (first.element_bytes != second.element_bytes || first.fixed_bytes != second.fixed_bytes) {
    first.element_bytes = 0;
  }
  if (first.padded_bytes != second.padded_bytes) first.padded_bytes = 0;
  first.fixed_bytes = std::max(first.fixed_bytes, second.fixed_bytes);
  first.access |= second.access;
}

class Reflection {
 public:
  explicit Reflection(const Module& module)
      : module_(module),
        index_(module),
        extents_(MeasureTypes(module, index_)),
        used_(module.UsedGlobals()) {
    for (const Id global : used_) {
      if (index_[global][2] != Word(StorageClass::Workgroup)) continue;
      const Extent& extent = extents_[Pointee(index_[global])];
      program_.local_memory_bytes =
          RoundUp(program_.local_memory_bytes, extent.alignment) + extent.bytes;
    }
  }

  // Buffers by set and binding, and then each number of the push constants.
  Program OfShader(int64_t max_argument_bytes) && {
    std::map<std::pair<uint32_t, uint32_t>, Parameter> buffers;
    Id pushed = 0;
    for (const Instruction& it : module_.instructions) {
      if (!it.IsGlobal()) continue;
      if (it[2] == Word(StorageClass::PushConstant)) {
        if (pushed == 0 || used_.contains(it.result)) pushed = Pointee(it);
      } else if (index_.Decoration(it.result, Decoration::Binding)) {
        const Parameter buffer = Buffer(it);
        const auto [entry, is_new] = buffers.try_emplace({buffer.set, buffer.binding}, buffer);
        if (!is_new) Merge(entry->second, buffer);
      }
    }
    for (const auto& [place, buffer] : buffers) program_.Append(buffer);
    if (pushed == 0) return std::move(program_);
    const uint64_t bytes = extents_[pushed].bytes;
    if (std::cmp_greater(bytes, max_argument_bytes)) {
      Fail(SW_UNSUPPORTED, "the module has ", bytes,
           " bytes of push constants, but the device allows ", max_argument_bytes);
    }
    program_.constant_bytes = static_cast<uint32_t>((bytes + 7) / 8 * 8);
    AddPushConstants(index_[pushed], 0, "", 0);
    return std::move(program_);
  }

  Program OfKernel() && {
    std::set<Id> unwritten;
    for (const Instruction& it : module_.instructions) {
      if (it.Decorates(Decoration::FuncParamAttr) &&
          (it[2] == Word(spv::FunctionParameterAttribute::NoWrite) ||
           it[2] == Word(spv::FunctionParameterAttribute::NoReadWrite))) {
        unwritten.insert(it[0]);
      }
    }
    const Id entry = module_.First(OpEntryPoint)[1];
    Id function = 0;
    for (const Instruction& it : module_.instructions) {
      if (it.op == OpFunction) function = it.result;
      if (it.op != OpFunctionParameter || function != entry) continue;
      program_.Append(KernelParameter(it, unwritten.contains(it.result)));
    }
    return std::move(program_);
  }

 private:
  Id Pointee(const Instruction& pointer) const { return index_[pointer[0]][2]; }

  bool IsWritable(const Instruction& variable, const Instruction& block) const {
    if (index_.Decoration(variable.result, Decoration::NonWritable)) return false;
    for (uint32_t member = 0; member + 1 < block.operands.size(); ++member) {
      if (!index_.Decoration(block.result, Decoration::NonWritable, member)) return true;
    }
    return false;
  }

  Parameter Buffer(const Instruction& variable) {
    const Instruction& block = index_[Pointee(variable)];
    const uint32_t set = index_.Decoration(variable.result, Decoration::DescriptorSet).value_or(0);
    const uint32_t binding = index_.Decoration(variable.result, Decoration::Binding).value_or(0);
    if (block.op != OpTypeStruct) {
      Fail(SW_UNSUPPORTED, "set ", set, ", binding ", binding,
           " is an image, a sampler or an array of descriptors; only buffers can be passed");
    }
    const bool is_storage = variable[2] == Word(StorageClass::StorageBuffer) ||
                            index_.Decoration(block.result, Decoration::BufferBlock);
    // GLSL's blocks often have no name of their own.
    std::string name = index_.Name(variable.result);
    if (name.empty())
      name = index_.Name(block.result, block.operands.size() == 2 ? 0 : Index::kWhole);
    const Extent& extent = extents_[block.result];
    return {.name = name,
            .kind = is_storage ? SW_ARGUMENT_BUFFER : SW_ARGUMENT_UNIFORM_BUFFER,
            .type = extent.type,
            .access = is_storage && IsWritable(variable, block) ? kReadWrite : SW_ACCESS_READ,
            .fixed_bytes = extent.bytes,
            .element_bytes = extent.element_bytes,
            .padded_bytes = extent.padded_bytes,
            .set = set,
            .binding = binding};
  }

  void AddPushConstants(const Instruction& type, uint64_t offset, const std::string& name,
                        int depth) {
    constexpr int kDeepest = 16;
    const Extent& extent = extents_[type.result];
    const bool is_array = type.op == OpTypeArray;
    if ((type.op == OpTypeInt || type.op == OpTypeFloat) && extent.type.dtype != DType::kNone) {
      program_.parameters.push_back({.name = name,
                                     .kind = SW_ARGUMENT_VALUE,
                                     .type = extent.type,
                                     .offset = static_cast<uint32_t>(offset)});
    } else if (type.op == OpTypeStruct && depth < kDeepest) {
      for (uint32_t i = 0; i + 1 < type.operands.size(); ++i) {
        AddPushConstants(index_[type[i + 1]],
                         offset + index_.Decoration(type.result, Decoration::Offset, i).value_or(0),
                         name + (name.empty() ? "" : ".") + index_.Name(type.result, i), depth + 1);
      }
    } else if ((is_array || type.op == OpTypeVector) && extent.bytes > 0 && depth < kDeepest) {
      const uint64_t count = is_array ? index_.Constant(type[2]).value_or(0) : type[2];
      const uint64_t stride =
          index_.Decoration(type.result, Decoration::ArrayStride).value_or(extents_[type[1]].bytes);
      for (uint64_t i = 0; i < count; ++i) {
        AddPushConstants(index_[type[1]], offset + (i * stride), absl::StrCat(name, "[", i, "]"),
                         depth + 1);
      }
    } else {
      Fail(SW_UNSUPPORTED, "the push constant '", name,
           "' is not a number, or a vector, array or struct of numbers");
    }
  }

  Parameter KernelParameter(const Instruction& declared, bool is_unwritten) {
    const Instruction& type = index_[declared[0]];
    Parameter parameter{index_.Name(declared.result), SW_ARGUMENT_VALUE, ScalarType(type, true)};
    if (IsInteger(parameter.type.dtype) || IsFloat(parameter.type.dtype)) return parameter;
    const auto points_to = [&](StorageClass storage) {
      return type.op == OpTypePointer && type[1] == Word(storage);
    };
    if (points_to(StorageClass::Workgroup)) return {parameter.name, SW_ARGUMENT_LOCAL};
    const bool is_constant = points_to(StorageClass::UniformConstant);
    if (!is_constant && !points_to(StorageClass::CrossWorkgroup)) {
      Fail(SW_UNSUPPORTED, "argument ", program_.parameters.size(),
           " of the entry point is neither a pointer to memory nor a scalar, so cannot be passed");
    }
    const Extent& element = extents_[type[2]];
    // Compilers write a pointer to bytes for void*, and for a pointer that is only passed on.
    return {.name = parameter.name,
            .kind = is_constant ? SW_ARGUMENT_UNIFORM_BUFFER : SW_ARGUMENT_BUFFER,
            .type = element.bytes == 1 ? NumberType() : element.type,
            .access = is_constant || is_unwritten ? SW_ACCESS_READ : kReadWrite,
            .element_bytes = element.bytes,
            .padded_bytes = element.payload < element.bytes ? element.bytes : 0,
            .alignment = element.alignment};
  }

  const Module& module_;
  const Index index_;
  std::map<Id, Extent> extents_;
  const std::set<Id> used_;
  Program program_;
};

}  // namespace

Program Reflect(const Module& module, bool is_shader, int64_t max_argument_bytes) {
  return is_shader ? Reflection(module).OfShader(max_argument_bytes)
                   : Reflection(module).OfKernel();
}

}  // namespace sw::native
