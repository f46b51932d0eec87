#include "core/native/spirv/extents.h"

#include <algorithm>
#include <bit>

namespace sw::native {
namespace {

using enum spv::Op;
using spv::Decoration;

constexpr uint64_t kHuge = uint64_t{1} << 48;

uint64_t Times(uint64_t a, uint64_t b) { return b != 0 && a > kHuge / b ? kHuge : a * b; }

Extent Repeat(Extent part, uint64_t count, uint64_t stride) {
  if (part.padded_bytes == 0 && count > 1 && part.payload < stride) part.padded_bytes = stride;
  part.bytes = count == 0 ? 0 : std::min(Times(count - 1, stride) + part.bytes, kHuge);
  part.payload = Times(count, part.payload);
  return part;
}

class Measurer {
 public:
  Measurer(const Module& module, const Index& index)
      : index_(index), is_kernel_(module.Declares(spv::Capability::Kernel)) {}

  // Types are declared before their uses, but for pointers, whose targets do not matter.
  void Add(const Instruction& it) {
    switch (it.op) {
      case OpTypeBool:
      case OpTypeInt:
      case OpTypeFloat: {
        const uint64_t bool_bytes = is_kernel_ ? 1 : 4;
        const uint64_t bytes = it.op == OpTypeBool ? bool_bytes : std::max(it[1] / 8, 1U);
        extents[it.result] = {ScalarType(it, is_kernel_), bytes, bytes, bytes};
        break;
      }
      case OpTypeForwardPointer:
      case OpTypePointer: extents[it[0]] = {{}, 8, 8, 8}; break;
      case OpTypeVector: extents[it.result] = Vector(extents[it[1]], it[2]); break;
      case OpTypeMatrix:
        extents[it.result] = Array(it, it[2]);
        extents[it.result].padded_bytes = 0;  // which only a member's decorations tell
        break;
      case OpTypeArray: extents[it.result] = Array(it, index_.Constant(it[2]).value_or(0)); break;
      case OpTypeRuntimeArray:
        extents[it.result] = {.type = extents[it[1]].type,
                              .element_bytes = Stride(it),
                              .padded_bytes = extents[it[1]].payload < Stride(it) ? Stride(it) : 0};
        break;
      case OpTypeStruct: extents[it.result] = Struct(it); break;
      default: break;
    }
  }

  std::map<Id, Extent> extents;

 private:
  uint64_t Stride(const Instruction& array) {
    const std::optional<uint32_t> stride = index_.Decoration(array.result, Decoration::ArrayStride);
    return stride ? *stride : RoundUp(extents[array[1]].bytes, extents[array[1]].alignment);
  }

  // With a stated stride, it ends where its last element does.
  Extent Array(const Instruction& type, uint64_t count) {
    Extent array = Repeat(extents[type[1]], count, Stride(type));
    if (!index_.Decoration(type.result, Decoration::ArrayStride)) {
      array.bytes = Times(count, Stride(type));
    }
    return array;
  }

  Extent Vector(const Extent& lane, uint32_t count) const {
    Extent vector = Repeat(lane, count, lane.bytes);
    vector.alignment = std::bit_ceil(vector.bytes);
    if (is_kernel_) vector.bytes = vector.alignment;
    return vector;
  }

  // The member's decorations give the layout of a matrix, even within arrays.
  Extent Member(const Instruction& type, uint32_t member) {
    Id inner = type[member + 1];
    Extent extent = extents[inner];
    while (index_[inner].op == OpTypeArray) inner = index_[inner][1];
    const Instruction& matrix = index_[inner];
    const auto stride = index_.Decoration(type.result, Decoration::MatrixStride, member);
    const Extent& plain = extents[inner];
    if (matrix.op != OpTypeMatrix || !stride || extent.bytes < plain.bytes) return extent;
    const bool by_rows = index_.Decoration(type.result, Decoration::RowMajor, member).has_value();
    const uint64_t vectors = by_rows ? index_[matrix[1]][2] : matrix[2];
    const uint64_t vector_bytes = plain.payload / vectors;
    extent.bytes = extent.bytes - plain.bytes + ((vectors - 1) * *stride) + vector_bytes;
    if (vector_bytes < *stride) extent.padded_bytes = *stride;
    return extent;
  }

  Extent Struct(const Instruction& type) {
    const bool is_packed = index_.Decoration(type.result, Decoration::CPacked).has_value();
    Extent whole;
    for (uint32_t i = 0; i + 1 < type.operands.size(); ++i) {
      const Extent member = Member(type, i);
      const uint64_t alignment = is_packed ? 1 : member.alignment;
      const std::optional<uint32_t> stated = index_.Decoration(type.result, Decoration::Offset, i);
      const uint64_t offset = stated ? *stated : RoundUp(whole.bytes, alignment);
      // Rows of that size must be able to make up the whole, whose end a last array decides.
      const bool has_rows = member.padded_bytes != 0 && offset % member.padded_bytes == 0;
      const uint64_t earlier_rows = member.element_bytes == 0 ? whole.padded_bytes : 0;
      whole = {.type = i == 0 || whole.type == member.type ? member.type : NumberType(),
               .bytes = std::clamp(offset + member.bytes, whole.bytes, kHuge),
               .payload = std::min(whole.payload + member.payload, kHuge),
               .alignment = std::max(whole.alignment, alignment),
               .element_bytes = member.element_bytes,
               .padded_bytes = has_rows ? member.padded_bytes : earlier_rows};
    }
    if (is_kernel_ || !index_.Decoration(type.result, Decoration::Offset, 0)) {
      whole.bytes = RoundUp(whole.bytes, whole.alignment);
    }
    return whole;
  }

  const Index& index_;
  const bool is_kernel_;
};

}  // namespace

NumberType ScalarType(const Instruction& type, bool is_kernel_flavour) {
  if (type.op == OpTypeBool) return {DType::kBool};
  if (type.op != OpTypeInt && type.op != OpTypeFloat) return {};
  const auto bits = static_cast<int>(type[1]);
  if (bits != 8 && bits != 16 && bits != 32 && bits != 64) return {};
  if (type.op == OpTypeInt) {
    return {type[2] != 0 ? SignedOfBits(bits) : UnsignedOfBits(bits), is_kernel_flavour};
  }
  // A third operand is an encoding other than IEEE's.
  if (bits == 8 || type.operands.size() > 2) return {};
  return {static_cast<DType>(SW_DTYPE(Code(DType::kFloat32), bits))};
}

std::map<Id, Extent> MeasureTypes(const Module& module, const Index& index) {
  Measurer measurer(module, index);
  for (const Instruction& instruction : module.instructions) measurer.Add(instruction);
  return std::move(measurer.extents);
}

}  // namespace sw::native
