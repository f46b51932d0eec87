// A stable argsort on the CPU, as a sort of plain numbers: each key and its position are packed
// into one item of 64 bits, with the position below.
//
// If a key does not fit beside its position, the item holds its highest bits that vary. The few
// runs of items that agree in those are then sorted by the next bits.

#include <bit>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/host.h"
#include "core/compiler/codegen/host_polling.h"

namespace sw {
namespace {

constexpr int64_t kGroupItems = 4096;

enum Binding : uint8_t { kKeys, kLowest, kHighest, kItems, kPositions };

struct Packing {
  int64_t count;
  int64_t length;  // of a row
  int position_bits;
  bool keys_fit;  // if so, the lowest and the highest are not computed
};

template <typename Key>
class Packer {
 public:
  Packer(const Packing& packing, void* const* bindings) : position_bits_(packing.position_bits) {
    if (packing.keys_fit) return;
    lowest_ = *static_cast<const Key*>(bindings[kLowest]);
    const Key range = *static_cast<const Key*>(bindings[kHighest]) - lowest_;
    shift_ = ShiftFor(static_cast<int>(std::bit_width(range)));
  }

  uint64_t Pack(Key key, uint64_t position) const {
    return (uint64_t{static_cast<Key>(key - lowest_)} >> shift_ << position_bits_) | position;
  }
  uint64_t PositionOf(uint64_t item) const { return item & ((uint64_t{1} << position_bits_) - 1); }
  // Whether only bits that the items lack can tell their keys apart.
  bool AreUnsettled(uint64_t a, uint64_t b) const {
    return shift_ != 0 && (a ^ b) >> position_bits_ == 0;
  }

  // Turns some of a row's sorted items into positions, in the order of their whole keys. The two
  // ranges may be the same.
  void Unpack(const Key* row, const uint64_t* items, std::span<uint64_t> positions) const {
    RoutinePoller poller;
    for (size_t i = 0; i < positions.size();) {
      size_t end = i + 1;
      while (end < positions.size() && AreUnsettled(items[i], items[end])) ++end;
      if (end == i + 1) {
        positions[i] = PositionOf(items[i]);
      } else {
        SortRun(row, items + i, positions.subspan(i, end - i));
      }
      poller.Add(static_cast<int64_t>(end - i));
      i = end;
    }
  }

 private:
  // How many of a key's low bits an item has no room for.
  int ShiftFor(int key_bits) const { return std::max(key_bits + position_bits_ - 64, 0); }

  [[gnu::noinline]] void SortRun(const Key* row, const uint64_t* items,
                                 std::span<uint64_t> run) const {
    Packer next = *this;
    next.shift_ = ShiftFor(shift_);
    InStretches(0, std::ssize(run), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        run[i] = next.Pack(row[PositionOf(items[i])], PositionOf(items[i]));
      }
    });
    if (run.size() > 256 || !std::ranges::is_sorted(run)) SortKeys(run);
    next.Unpack(row, run.data(), run);
  }

  int position_bits_;
  Key lowest_ = 0;
  int shift_ = 0;
};

// Calls `visit` with each row that a workgroup's elements meet: the row's first element, and the
// range of those positions in it.
template <typename Visit>
void ForEachRowOfGroup(const Packing& packing, int64_t group, const Visit& visit) {
  const int64_t length = packing.length;
  const int64_t first = group * kGroupItems;
  const int64_t end = std::min(first + kGroupItems, packing.count);
  for (int64_t row = first - (first % length); row < end; row += length) {
    visit(row, std::max<int64_t>(first - row, 0), std::min(end - row, length));
  }
}

template <typename Key>
void PackGroup(const Packing& packing, void* const* bindings, int64_t group) {
  const Packer<Key> packer(packing, bindings);
  const auto* keys = static_cast<const Key*>(bindings[kKeys]);
  auto* items = static_cast<uint64_t*>(bindings[kItems]);
  ForEachRowOfGroup(packing, group, [=](int64_t row, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) items[row + i] = packer.Pack(keys[row + i], i);
  });
}

// A run belongs to the workgroup in which it begins.
template <typename Key>
void UnpackGroup(const Packing& packing, void* const* bindings, int64_t group) {
  const Packer<Key> packer(packing, bindings);
  ForEachRowOfGroup(packing, group, [&](int64_t row, int64_t begin, int64_t end) {
    const uint64_t* items = static_cast<const uint64_t*>(bindings[kItems]) + row;
    const auto continues = [&](int64_t i) { return packer.AreUnsettled(items[i - 1], items[i]); };
    while (begin > 0 && begin < end && continues(begin)) ++begin;
    if (begin == end) return;
    while (end < packing.length && continues(end)) ++end;
    uint64_t* positions = static_cast<uint64_t*>(bindings[kPositions]) + row;
    packer.Unpack(static_cast<const Key*>(bindings[kKeys]) + row, items + begin,
                  {positions + begin, positions + end});
  });
}

}  // namespace

Tensor ArgSortByPacking(Graph& graph, const RowSort& sort) {
  const Tensor& keys = sort.keys;
  const auto position_bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(sort.length - 1)));
  const Packing packing = {keys.layout.count(), sort.length, position_bits,
                           sort.key_bits + position_bits <= 64};
  const auto extreme = [&](ir::Op op) {
    const Tensor flat = keys.WithLayout({{packing.count}, {1}});
    return packing.keys_fit ? keys : graph.Reduce(keys.dtype, {flat, keys.dtype}, 1, {op});
  };
  std::vector<Tensor> reads = {keys, extreme(ir::Op::kMin), extreme(ir::Op::kMax)};
  const bool is_narrow = keys.dtype == DType::kUint32;
  const int64_t groups = CeilDivide(packing.count, kGroupItems);
  const auto cost = static_cast<double>(packing.count);

  const Tensor items = graph.Temporary(DType::kUint64, keys.layout);
  AddHostRoutine(graph, is_narrow ? PackGroup<uint32_t> : PackGroup<uint64_t>, packing, reads,
                 {items}, groups, cost);
  reads.push_back(SortKeysOnHost(graph, {items, sort.length, 64, false, {}}));
  Tensor positions = graph.Temporary(DType::kInt64, keys.layout);
  AddHostRoutine(graph, is_narrow ? UnpackGroup<uint32_t> : UnpackGroup<uint64_t>, packing,
                 std::move(reads), {positions}, groups, cost);
  return positions;
}

}  // namespace sw
