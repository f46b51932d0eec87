// Writes the IR of a kernel over a graph's storages, and gathers its bindings and constants.
//
//   DispatchWriter writer(storages, 256, IndexTypeFor(storages, {x, y}, count));
//   const ir::Value i = writer.ItemNumber();
//   writer.builder().If(i < writer.Size(count), [&] { writer.Store(y, i, writer.Load(x, i)); });
//   return std::move(writer).Finish(CeilDivide(count, 256), cost);
//
// Sizes, offsets and strides belong in the constants (Size), not in the IR (Index), so that a new
// size compiles nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "core/compiler/codegen/dispatch.h"

namespace sw {

// Arrays of this size and more are taken not to fit the CPU's caches.
inline constexpr uint64_t kStreamingBytes = uint64_t{16} << 20;

class DispatchWriter {
 public:
  // A storage, and the dtype of the elements that indexes into it count.
  struct Array {
    Array(int storage, DType dtype) : storage(storage), dtype(dtype) {}
    // The tensor's own offset and strides are the caller's to add.
    Array(const Tensor& tensor) : Array(tensor.storage, tensor.dtype) {}

    int storage;
    DType dtype;
  };

  // `streams_large_arrays` marks the bindings of large storages as ir::Binding::streaming.
  DispatchWriter(std::span<const Storage> storages, uint32_t group_size, DType index_type,
                 bool streams_large_arrays = false);

  ir::Builder& builder() { return builder_; }
  DType index_type() const { return dispatch_.index_type; }
  ir::Value Index(int64_t constant) { return builder_.Constant(dispatch_.index_type, constant); }
  // Size and Param each add a field to the dispatch's constants, and return its value.
  ir::Value Size(int64_t value) { return Param(dispatch_.index_type, value); }
  ir::Value Param(DType type, uint64_t bits);
  // Passes a scalar in the constants. The value is in scope throughout the kernel, and a Cast to
  // `dtype` gives the element.
  ir::Value ScalarParam(const Scalar& scalar, DType dtype);

  ir::Value GroupNumber();
  // The work-item's global index, across all workgroups.
  ir::Value ItemNumber();

  // Values have the type HeldAs(dtype) (conversion.h), and the storage may be misaligned. Where the
  // optional condition is false, memory is untouched and a load gives 0.
  ir::Value Load(Array array, ir::Value index, ir::Value condition = {});
  void Store(Array array, ir::Value index, ir::Value value, ir::Value condition = {});
  // These move a run of `count` neighbours that suits vectors (schedule/vectors.h). The first gives
  // the pieces of ir/vectors.h, which UnpackRun turns into elements.
  std::vector<ir::Value> LoadPieces(Array array, ir::Value first, int count,
                                    ir::Value condition = {});
  void StoreRun(Array array, ir::Value first, std::vector<ir::Value> run, ir::Value condition = {});
  int Binding(int storage);

  // `cost` is as in Dispatch.
  Dispatch Finish(int64_t group_count, double cost) &&;

 private:
  ir::Value LoadBytes(DType dtype, int binding, ir::Value first, ir::Value condition);
  void StoreBytes(int binding, ir::Value first, ir::Value value, ir::Value condition);

  std::span<const Storage> storages_;
  const uint32_t group_size_;
  const bool streams_large_arrays_;
  ir::Builder builder_;
  Dispatch dispatch_;
  uint32_t constant_bytes_ = 0;
  ir::Value first_group_;
  std::map<int, int> bindings_;
};

std::vector<ir::Value> UnpackRun(std::span<const ir::Value> pieces, DType dtype);

// GPUs have no integer division instruction, so a division of a 32-bit index becomes a
// multiplication and a shift. These are Granlund and Montgomery's, for numbers of 31 bits.
struct Reciprocal {
  explicit Reciprocal(int64_t divisor)
      : shift(31 + std::min<uint64_t>(std::bit_width(static_cast<uint64_t>(divisor) - 1), 31)),
        factor(((uint64_t{1} << shift) / divisor) + 1) {}

  uint64_t shift;
  uint64_t factor;
};

// Two ways to divide an index that is not negative. The first needs int64.
inline ir::Value TimesReciprocal(ir::Value number, ir::Value factor, ir::Value shift) {
  const auto wide = [](ir::Value narrow) { return Convert(narrow, DType::kUint64); };
  const ir::Value product = wide(Convert(number, DType::kUint32)) * wide(factor);
  return Convert(product >> wide(shift), number.type());
}
inline ir::Value UnsignedQuotient(ir::Value number, ir::Value divisor) {
  const DType natural = UnsignedOfBits(Bits(number.type()));
  return Convert(Convert(number, natural) / Convert(divisor, natural), number.type());
}

// Divides an index by a size that is known when the dispatch is made. `size` is the field of the
// constants that holds `divisor`. With `multiplies`, two more fields may hold its Reciprocal.
inline ir::Value Quotient(DispatchWriter& writer, ir::Value number, ir::Value size, int64_t divisor,
                          bool multiplies) {
  if (!multiplies || Bits(number.type()) != 32) return UnsignedQuotient(number, size);
  const Reciprocal reciprocal(divisor);
  const ir::Value factor = writer.Param(DType::kUint32, reciprocal.factor);
  return TimesReciprocal(number, factor, writer.Param(DType::kUint32, reciprocal.shift));
}

}  // namespace sw
