#include <bit>

#include "core/algorithms/sort/keys.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

Value IsBefore(Value a, Value b) {
  if (IsInteger(a.type())) return a < b;
  if (IsFloat(a.type())) return (a < b) | (IsNan(b) & ~IsNan(a));
  // Those with a NaN come last: first if it is the imaginary part, then the real one, then both.
  const auto nans = [](Value z) {
    const Value real = Convert(IsNan(z.real()), DType::kInt32);
    return real + real + Convert(IsNan(z.imaginary()), DType::kInt32);
  };
  const Value by_parts = IsBefore(a.real(), b.real()) |
                         (~IsBefore(b.real(), a.real()) & IsBefore(a.imaginary(), b.imaginary()));
  return (nans(a) < nans(b)) | ((nans(a) == nans(b)) & by_parts);
}

// A bool becomes 0 or 1 by arithmetic. Given a comparison, the vectoriser of Intel's CPU runtime
// takes the first work-item's outcome for that of all throughout the search.
Value LoadElement(DispatchWriter& writer, const Tensor& vector, Value index) {
  const int64_t stride = vector.layout.strides[0];
  const Value address = IndexAdd(writer.Size(vector.layout.offset),
                                 stride == 1 ? index : IndexMul(index, writer.Size(stride)));
  if (vector.dtype != DType::kBool) return Widen(writer.Load(vector, address), vector.dtype);
  const Value byte = Convert(writer.Load({vector.storage, DType::kUint8}, address), DType::kUint32);
  return (byte + byte.Like(255)) >> byte.Like(8);
}

// Every work-item takes the same number of steps, so none waits for another.
Value Search(DispatchWriter& writer, const Tensor& sorted, Value value, bool counts_equal) {
  ir::Builder& b = writer.builder();
  const auto is_counted = [&](Value index) {
    const Value element = LoadElement(writer, sorted, index);
    return counts_equal ? ~IsBefore(value, element) : IsBefore(element, value);
  };
  const Value one = writer.Index(1);
  const Value first = b.Variable(writer.Index(0));
  const Value length = b.Variable(writer.Size(sorted.shape()[0]));
  b.While([&] { return b.Get(length) > one; },
          [&] {
            const Value half = b.Get(length) >> one;
            const Value middle = b.Get(first) + half;
            b.Set(first, Select(is_counted(middle - one), middle, b.Get(first)));
            b.Set(length, b.Get(length) - half);
          });
  const Value last = b.Get(first);
  return Select(is_counted(last), last + one, last);
}

// The CPU's search takes keys, and making them must be worth its few kernels.
bool SuitsSearchOnHost(const DeviceTraits& device, const Tensor& sorted, int64_t count) {
  const int64_t length = sorted.shape()[0];
  return device.is_host() && !IsComplex(sorted.dtype) && count >= std::max<int64_t>(length, 512) &&
         length <= INT32_MAX && device.Supports(KeyType(sorted.dtype));
}

// To count the keys up to k is to count those below k + 1. That would wrap, so it counts instead
// those above k, as the keys below ~k in the reversed and inverted vector.
Tensor SearchOnHost(Graph& graph, const Tensor& sorted, const Tensor& values, bool counts_equal) {
  const DType type = KeyType(values.dtype);
  const DType integer = graph.device().DefaultInteger();
  const int64_t length = sorted.shape()[0];
  const auto keys_of = [&](const Tensor& x) {
    Tensor keys = ToRanks(graph, x);
    if (counts_equal) keys = Compute(graph, type, type, {keys}, [](E k) { return ~k[0]; });
    return graph.Copy(keys, Layout::RowMajor(x.shape()));
  };
  const Tensor places = keys_of(values);
  SearchKeysOnHost(graph, keys_of(Oriented(sorted, 0, counts_equal)), places);
  if (!counts_equal) return Compute(graph, integer, integer, {places}, nullptr);
  return Compute(graph, integer, integer, {length, places}, [](E x) { return x[0] - x[1]; });
}

}  // namespace

Tensor SearchSorted(Graph& graph, const Tensor& sorted, const Tensor& values, bool counts_equal) {
  const DeviceTraits& device = graph.device();
  if (sorted.layout.count() == 0)
    return Filled(graph, values.shape(), device.DefaultInteger(), false);
  const Tensor flat = Flattened(graph, values);
  if (SuitsSearchOnHost(device, sorted, flat.shape()[0])) {
    return Reshaped(graph, SearchOnHost(graph, sorted, flat, counts_equal), values.shape());
  }
  const Tensor result = graph.Temporary(device.DefaultInteger(), Layout::RowMajor(flat.shape()));
  const int group_size = GroupSizeFor(device);
  const auto make = [=](std::span<const Storage> storages) {
    const int64_t count = flat.shape()[0];
    const int64_t length = sorted.shape()[0];
    DispatchWriter writer(storages, group_size,
                          IndexTypeFor(storages, std::array{sorted, flat, result}, length));
    const Value i = writer.ItemNumber();
    writer.builder().If(i < writer.Size(count), [&] {
      const Value value = LoadElement(writer, flat, i);
      writer.Store(result, i, Search(writer, sorted, value, counts_equal));
    });
    const auto steps = static_cast<double>(std::bit_width(static_cast<uint64_t>(length)));
    return std::move(writer).Finish(CeilDivide(count, group_size),
                                    2 * steps * static_cast<double>(count));
  };
  graph.Add(Routine{{sorted, flat}, {result}, make});
  return Reshaped(graph, result, values.shape());
}

}  // namespace sw
