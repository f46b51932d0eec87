#include "core/algorithms/select/rows_host.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/row_copy.h"
#include "core/algorithms/tensors.h"
#include "core/base/hash_tables.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/device/traits.h"

namespace sw {
namespace {

enum Binding : uint8_t { kCondition, kIndices, kValues, kTarget };

struct Turns {
  int64_t count;   // of indices
  int64_t extent;  // the rows of the target
  // These count bytes.
  int64_t offset;
  int64_t stride;
  int64_t row_bytes;
  // A position's slot is its low bits, so there are not many more slots than indices. Each
  // workgroup owns a range of them.
  uint64_t slot_mask;
  uint64_t slots_per_group;
  bool is_shared;

  uint64_t PositionOf(int64_t index) const { return PositionWithin(extent, index); }
  // It is below slots_per_group only if the group owns the position.
  uint64_t SlotIn(int64_t group, uint64_t position) const {
    return (position & slot_mask) - (group * slots_per_group);
  }
  std::byte* RowAt(void* target, uint64_t position) const {
    return static_cast<std::byte*>(target) + offset + (static_cast<int64_t>(position) * stride);
  }
};

// Calls `visit` in turn with the values and the position of each index that the group owns.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachOwned(const Turns turns, void* const* bindings,
                                                int64_t group, Visit visit) {
  constexpr int64_t kBatch = 512;
  if (*static_cast<const uint8_t*>(bindings[kCondition]) == 0) return;
  const auto* indices = static_cast<const int64_t*>(bindings[kIndices]);
  const auto* values = static_cast<const std::byte*>(bindings[kValues]);
  const auto take = [&](int64_t i, uint64_t position) {
    visit(values + (i * turns.row_bytes), position);
  };
  RoutinePoller poller;
  for (int64_t first = 0; first < turns.count; first += kBatch) {
    const int64_t end = std::min(first + kBatch, turns.count);
    poller.Add(kBatch * (1 + (turns.row_bytes / 8)));
    if (!turns.is_shared) {
      for (int64_t i = first; i < end; ++i) take(i, turns.PositionOf(indices[i]));
      continue;
    }
    // Listing the group's own first avoids a branch that cannot be predicted.
    std::array<int64_t, kBatch> owned;
    std::array<uint64_t, kBatch> positions;
    size_t count = 0;
    for (int64_t i = first; i < end; ++i) {
      const uint64_t position = turns.PositionOf(indices[i]);
      owned[count] = i;
      positions[count] = position;
      count += turns.SlotIn(group, position) < turns.slots_per_group ? 1 : 0;
    }
    for (size_t k = 0; k < count; ++k) take(owned[k], positions[k]);
  }
}

void WriteOwned(const Turns& turns, void* const* bindings, int64_t group) {
  WithRowCopy(turns.row_bytes, [&, turns, target = bindings[kTarget]](auto copy) {
    ForEachOwned(turns, bindings, group, [=](const std::byte* row, uint64_t position) {
      copy(turns.RowAt(target, position), row);
    });
  });
}

template <typename Sum, typename T>
[[gnu::always_inline]] inline void AddRow(Sum* __restrict sums, const T* __restrict row,
                                          int64_t length) {
  for (int64_t i = 0; i < length; ++i) sums[i] += row[i];
}

// Single elements get a loop of their own, which is twice as fast.
template <typename T, bool kIsSingle>
void AddOwned(const Turns& turns, void* const* bindings, int64_t group) {
  const int64_t length = turns.row_bytes / int64_t{sizeof(T)};
  ForEachOwned(turns, bindings, group,
               [=, target = bindings[kTarget]](const std::byte* row, uint64_t position) {
                 AddRow(reinterpret_cast<T*>(turns.RowAt(target, position)),
                        reinterpret_cast<const T*>(row), kIsSingle ? 1 : length);
               });
}

// Sums in float64 for the rows whose position repeats often.
class WideSums {
 public:
  explicit WideSums(int64_t length) : length_(length) {}

  [[gnu::noinline]] void Add(uint64_t position, const float* row) {
    const auto [entry, is_new] = starts_.try_emplace(position, sums_.size());
    if (is_new) sums_.resize(sums_.size() + length_);
    AddRow(&sums_[entry->second], row, length_);
  }

  void AddTo(const Turns& turns, void* target) const {
    RoutinePoller poller;
    for (const auto& [position, start] : starts_) {
      AddRow(reinterpret_cast<float*>(turns.RowAt(target, position)), &sums_[start], length_);
      poller.Add(length_);
    }
  }

 private:
  const int64_t length_;
  HashMap<uint64_t, size_t> starts_;
  std::vector<double> sums_;
};

// Only the first few rows of a slot are added in float32, which bounds the rounding errors.
template <bool kIsSingle>
void AddOwnedFloats(const Turns& turns, void* const* bindings, int64_t group) {
  constexpr uint8_t kMostNarrowSums = 12;
  const int64_t length = turns.row_bytes / int64_t{sizeof(float)};
  std::vector<uint8_t> counts(turns.slots_per_group);
  WideSums wide(length);
  ForEachOwned(turns, bindings, group,
               [=, &wide, counts = counts.data(), target = bindings[kTarget]](
                   const std::byte* bytes, uint64_t position) {
                 const auto* row = reinterpret_cast<const float*>(bytes);
                 uint8_t& count = counts[turns.SlotIn(group, position)];
                 if (count == kMostNarrowSums) [[unlikely]]
                   return wide.Add(position, row);
                 ++count;
                 AddRow(reinterpret_cast<float*>(turns.RowAt(target, position)), row,
                        kIsSingle ? 1 : length);
               });
  wide.AddTo(turns, bindings[kTarget]);
}

template <bool kIsSingle>
HostFunction<Turns> AdderFor(DType dtype) {
  if (IsInexact(dtype)) {
    return PartOf(dtype) == DType::kFloat32 ? AddOwnedFloats<kIsSingle>
                                            : AddOwned<double, kIsSingle>;
  }
  constexpr std::array kBySize = {AddOwned<uint8_t, kIsSingle>, AddOwned<uint16_t, kIsSingle>,
                                  AddOwned<uint32_t, kIsSingle>, AddOwned<uint64_t, kIsSingle>};
  return kBySize[std::countr_zero(static_cast<unsigned>(ItemSize(dtype)))];
}

void AddTurns(Graph& graph, HostFunction<Turns> function, const IndexedRows& target,
              const Tensor& values, const Tensor& condition) {
  const Tensor& matrix = target.matrix;
  const int64_t size = ItemSize(matrix.dtype);
  const int64_t count = target.indices.layout.count();
  const int64_t extent = matrix.shape()[0];
  const int64_t row_bytes = matrix.shape()[1] * size;

  // Each group spends about a nanosecond on every index, which must be small beside its rows' time.
  constexpr int64_t kCachedBytes = 2 << 20;
  constexpr double kLeastGroupCost = 4000;
  const int64_t row_cost = (extent * row_bytes > kCachedBytes ? 4 : 1) + (row_bytes / 16);
  const double cost = static_cast<double>(count) * static_cast<double>(row_cost);
  const int64_t groups =
      std::max<int64_t>(1, std::min({graph.device().compute_units, row_cost, extent,
                                     static_cast<int64_t>(cost / kLeastGroupCost)}));

  const uint64_t slot_mask = std::bit_ceil(static_cast<uint64_t>(std::min(extent, 2 * count))) - 1;
  const int64_t slots = std::min(extent, static_cast<int64_t>(slot_mask) + 1);
  const Turns turns = {.count = count,
                       .extent = extent,
                       .offset = matrix.layout.offset * size,
                       .stride = extent > 1 ? matrix.layout.strides[0] * size : 0,
                       .row_bytes = row_bytes,
                       .slot_mask = slot_mask,
                       .slots_per_group = static_cast<uint64_t>(CeilDivide(slots, groups)),
                       .is_shared = groups > 1};
  AddHostRoutine(graph, function, turns,
                 {AsPlainArray(graph, condition, DType::kBool, &matrix),
                  AsPlainArray(graph, target.indices, DType::kInt64, &matrix),
                  AsPlainArray(graph, WithPlainBools(graph, values), matrix.dtype, &matrix)},
                 {matrix}, groups, cost);
}

}  // namespace

void WriteRowsInTurn(Graph& graph, const IndexedRows& target, const Tensor& values,
                     const Tensor& condition) {
  AddTurns(graph, WriteOwned, target, values, condition);
}

void AddRowsInTurn(Graph& graph, const IndexedRows& target, const Tensor& values,
                   const Tensor& condition) {
  const DType dtype = target.matrix.dtype;
  const bool is_single = target.matrix.shape()[1] == 1 && !IsComplex(dtype);
  AddTurns(graph, (is_single ? AdderFor<true> : AdderFor<false>)(dtype), target, values, condition);
}

}  // namespace sw
