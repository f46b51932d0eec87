// An LSD radix sort of long rows on a GPU, with one byte of the keys as a digit.
//
// For each digit, one kernel builds a histogram of every tile, and scans of the histograms say
// where a tile's keys of each value belong. A second kernel sorts each tile by the digit in local
// memory, four bits at a time, so that it can write those keys as one coalesced run.

#include <vector>

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/sort/rows.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {
namespace {

using ir::Value;

constexpr DType kLocal = DType::kInt32;
// More local memory for each workgroup would lower occupancy too far.
constexpr int64_t kLocalBytes = 40 << 10;
constexpr int kDigitBits = 8;
constexpr int kGroupSize = 1 << kDigitBits;  // a work-item for each value of a digit
constexpr int kHalfBits = kDigitBits / 2;
// Each work-item counts the values of a half digit in 16-bit counters, packed two to a word. Word w
// counts the values w and w + kWords. All work-items' words 0 come first, and so on.
constexpr int kWords = (1 << kHalfBits) / 2;
// The spare word avoids bank conflicts in the scan of the words.
constexpr int kPaddedWords = kWords + 1;

struct Tiling {
  int64_t rows;
  int64_t length;
  Ties ties;
  DType key_type;
  DType index_type;  // also of positions and counts
  bool has_positions;
  int item_length;  // keys for each work-item; odd, to avoid bank conflicts

  int tile_length() const { return kGroupSize * item_length; }
  int64_t tiles() const { return CeilDivide(length, tile_length()); }
  int64_t local_bytes() const {
    const int item_bytes = ItemSize(key_type) + (has_positions ? ItemSize(index_type) : 0);
    return (tile_length() * item_bytes) + (kGroupSize * ItemSize(index_type)) +
           ((kPaddedWords + 2) * kGroupSize * ItemSize(kLocal));
  }
};

Tiling TilingFor(const RowSort& sort, const DeviceTraits& device) {
  Tiling tiling{.rows = sort.rows(),
                .length = sort.length,
                .ties = sort.ties,
                .key_type = sort.keys.dtype,
                .index_type = IndexTypeFor(sort.keys.layout.count()),
                .has_positions = sort.gives_positions,
                .item_length = 17};
  const int64_t limit = std::min(kLocalBytes, device.max_local_memory_bytes);
  while (tiling.item_length > 3 && tiling.local_bytes() > limit) tiling.item_length -= 2;
  return tiling;
}

// One digit's pass. Arrays are keys, and then their positions if those are wanted.
struct Pass {
  int shift;
  std::vector<Tensor> from;  // the first pass has no positions yet
  std::vector<Tensor> to;
  Tensor tile_ends;   // (rows, tiles, values): the keys of a value in this tile and those before
  Tensor value_ends;  // (rows, 1, values): the row's keys of this value and those below
};

class DigitWriter {
 public:
  DigitWriter(const Tiling& tiling, int shift, std::span<const Storage> storages)
      : tiling_(tiling),
        writer_(storages, kGroupSize, tiling.index_type),
        b_(writer_.builder()),
        item_(b_.LocalId(kLocal)),
        shift_(writer_.Param(tiling.key_type, shift)),
        twin_(writer_.Param(tiling.key_type, tiling.ties.twin)),
        twin_rank_(writer_.Param(tiling.key_type, tiling.ties.twin_rank)),
        highest_rank_(writer_.Param(tiling.key_type, tiling.ties.highest_rank)),
        tiles_(writer_.Size(tiling.tiles())),
        row_(writer_.GroupNumber() / tiles_) {
    const Value length = writer_.Size(tiling.length);
    const Value tile_length = writer_.Index(tiling.tile_length());
    row_start_ = row_ * length;
    position_ = writer_.GroupNumber() % tiles_ * tile_length;
    count_ = Convert(Min(length - position_, tile_length), kLocal);
  }

  Dispatch Count(const Tensor& keys, const Tensor& counts) && {
    const int array = b_.AddLocalArray(kLocal, kGroupSize);
    const std::vector<Value> loaded = LoadShared(keys);
    b_.LocalStore(array, item_, Local(0));
    b_.Barrier();
    for (int i = 0; i < tiling_.item_length; ++i) {
      b_.If(SharedSlot(i) < count_, [&] {
        b_.AtomicUpdate({ir::Atomic::Kind::kAdd, true, static_cast<uint32_t>(array)},
                        BitsOf(loaded[i], 0, kDigitBits), Local(1));
      });
    }
    b_.Barrier();
    writer_.Store(counts, writer_.ItemNumber(), Wide(b_.LocalLoad(array, item_)));
    return std::move(*this).Finish(1);
  }

  Dispatch Move(const Pass& pass) && {
    words_ = b_.AddLocalArray(kLocal, kPaddedWords * kGroupSize);
    sums_ = b_.AddLocalArray(kLocal, 2 * kGroupSize);
    for (size_t j = 0; j < pass.to.size(); ++j) {
      locals_.push_back(b_.AddLocalArray(pass.to[j].dtype, tiling_.tile_length()));
      const std::vector<Value> loaded =
          j < pass.from.size() ? LoadShared(pass.from[j]) : FirstPositions();
      for (int i = 0; i < tiling_.item_length; ++i) {
        b_.LocalStore(locals_[j], SharedSlot(i), loaded[i]);
      }
    }
    const int offsets = FindOffsets(pass);
    for (const int low_bit : {0, kHalfBits}) SortByHalf(low_bit);
    for (int i = 0; i < tiling_.item_length; ++i) {
      const Value slot = SharedSlot(i);
      const Value digit = BitsOf(b_.LocalLoad(locals_[0], slot), 0, kDigitBits);
      const Value index = b_.LocalLoad(offsets, digit) + Wide(slot);
      for (size_t j = 0; j < locals_.size(); ++j) {
        writer_.Store(pass.to[j], index, b_.LocalLoad(locals_[j], slot), slot < count_);
      }
    }
    return std::move(*this).Finish(10);
  }

 private:
  Dispatch Finish(double cost_of_key) && {
    return std::move(writer_).Finish(
        tiling_.rows * tiling_.tiles(),
        cost_of_key * static_cast<double>(tiling_.rows * tiling_.length));
  }

  Value Local(int number) { return b_.Number(kLocal, number); }
  Value Wide(Value local) const { return Convert(local, tiling_.index_type); }
  // Neighbouring work-items take neighbouring slots, so that global accesses coalesce.
  Value SharedSlot(int i) { return item_ + Local(i * kGroupSize); }

  // Part of the digit of a key's rank.
  Value BitsOf(Value key, int low_bit, int bits) {
    if (!tiling_.has_positions) key = Min(Select(key == twin_, twin_rank_, key), highest_rank_);
    return Convert(key >> (shift_ + shift_.Like(low_bit)), kLocal) & Local((1 << bits) - 1);
  }

  // Slots past the end repeat the last, so that loads need no condition.
  std::vector<Value> LoadShared(const Tensor& array) {
    std::vector<Value> loaded(tiling_.item_length);
    for (int i = 0; i < tiling_.item_length; ++i) {
      const Value slot = Min(SharedSlot(i), count_ - Local(1));
      loaded[i] = writer_.Load(array, row_start_ + position_ + Wide(slot));
    }
    return loaded;
  }

  std::vector<Value> FirstPositions() {
    std::vector<Value> positions(tiling_.item_length);
    for (int i = 0; i < tiling_.item_length; ++i) positions[i] = position_ + Wide(SharedSlot(i));
    return positions;
  }

  // Returns the exclusive prefix sum over the workgroup, and the total. Each step combines four
  // partial sums, and the array is double-buffered. A barrier must come between two calls.
  std::pair<Value, Value> SumAcrossItems(Value own) {
    Value sum = own;
    Value before = Local(0);
    int half = 0;
    for (int distance = 1; distance < kGroupSize; distance *= 4, half = kGroupSize - half) {
      b_.LocalStore(sums_, Local(half) + item_, sum);
      b_.Barrier();
      const Value place = item_ & Local(3 * distance);
      const Value first = Local(half) + (item_ - place);
      sum = Local(0);
      for (int i = 0; i < 4; ++i) {
        const Value other = b_.LocalLoad(sums_, first + Local(i * distance));
        if (i < 3) before = before + Select(Local(i * distance) < place, other, Local(0));
        sum = sum + other;
      }
    }
    return {before, sum};
  }

  // Returns a local array that has, for each value of the digit, the offset from a key's slot in
  // the sorted tile to its index in the output.
  int FindOffsets(const Pass& pass) {
    const Value values = writer_.Index(kGroupSize);
    const Value value = Wide(item_);
    const Value here = writer_.ItemNumber();
    const Value earlier = writer_.Load(pass.tile_ends, here - values, position_ > writer_.Index(0));
    const Value count = Convert(writer_.Load(pass.tile_ends, here) - earlier, kLocal);
    const Value lower =
        writer_.Load(pass.value_ends, (row_ * values) + value - value.Like(1), item_ > Local(0));
    const int offsets = b_.AddLocalArray(tiling_.index_type, kGroupSize);
    b_.LocalStore(offsets, item_, row_start_ + lower + earlier - Wide(SumAcrossItems(count).first));
    return offsets;
  }

  // Turns each count into the slot where that work-item's keys of that value begin.
  void ScanWords() {
    b_.Barrier();
    const Value first = item_ * Local(kPaddedWords);
    std::array<Value, kPaddedWords + 1> sums = {Local(0)};
    for (int i = 0; i < kPaddedWords; ++i) {
      sums[i + 1] = sums[i] + b_.LocalLoad(words_, first + Local(i));
    }
    const auto [before, all] = SumAcrossItems(sums.back());
    const Value start = before + (all << Local(16));  // the high fields follow all the low ones
    for (int i = 0; i < kPaddedWords; ++i) {
      b_.LocalStore(words_, first + Local(i), start + sums[i]);
    }
    b_.Barrier();
  }

  // Sorts the tile by half a digit. Each work-item ranks consecutive slots, which keeps the sort
  // stable. Slots past the end count as the highest value, and so stay at the end.
  void SortByHalf(int low_bit) {
    struct Item {
      std::vector<Value> values;  // as locals_
      Value word;
      Value field;  // its lowest bit
      Value earlier;
    };
    const Value own = item_ * Local(tiling_.item_length);
    for (int i = 0; i < kPaddedWords; ++i) b_.LocalStore(words_, SharedSlot(i), Local(0));
    std::vector<Item> items(tiling_.item_length);
    for (int i = 0; i < tiling_.item_length; ++i) {
      for (const int array : locals_)
        items[i].values.push_back(b_.LocalLoad(array, own + Local(i)));
    }
    for (int i = 0; i < tiling_.item_length; ++i) {
      Item& item = items[i];
      const Value value =
          Select(Local(i) < count_ - own, BitsOf(item.values[0], low_bit, kHalfBits),
                 Local((2 * kWords) - 1));
      item.word = item_ + ((value & Local(kWords - 1)) * Local(kGroupSize));
      item.field = (value & Local(kWords)) * Local(16 / kWords);
      item.earlier = b_.LocalLoad(words_, item.word);
      b_.LocalStore(words_, item.word, item.earlier + (Local(1) << item.field));
    }
    ScanWords();
    for (const Item& item : items) {
      const Value fields = b_.LocalLoad(words_, item.word) + item.earlier;
      const Value slot = (fields >> item.field) & Local(0xFFFF);
      for (size_t j = 0; j < locals_.size(); ++j) b_.LocalStore(locals_[j], slot, item.values[j]);
    }
    b_.Barrier();
  }

  const Tiling& tiling_;
  DispatchWriter writer_;
  ir::Builder& b_;
  const Value item_;
  const Value shift_;
  const Value twin_;
  const Value twin_rank_;
  const Value highest_rank_;
  const Value tiles_;
  const Value row_;
  Value row_start_;
  Value position_;  // of the tile in its row
  Value count_;     // of its keys
  int words_ = -1;
  int sums_ = -1;
  std::vector<int> locals_;  // as Pass::to
};

}  // namespace

bool CanSortByDigits(const RowSort& sort, const DeviceTraits& device) {
  return device.workgroup_budget >= kGroupSize &&
         TilingFor(sort, device).local_bytes() <= device.max_local_memory_bytes;
}

bool SuitsSortByDigits(const RowSort& sort, const DeviceTraits& device) {
  // Merging takes a pass for each doubling of the tiles, but with fewer and cheaper kernels.
  constexpr int kExtraMerges = 4;
  const Tiling tiling = TilingFor(sort, device);
  return CeilLog2(tiling.tiles()) > (sort.key_bits / kDigitBits) + kExtraMerges &&
         CanSortByDigits(sort, device);
}

Tensor SortRowsByDigits(Graph& graph, const RowSort& sort) {
  using Storages = std::span<const Storage>;
  const Tiling tiling = TilingFor(sort, graph.device());
  const DType index_type = tiling.index_type;
  const int64_t tiles = tiling.tiles();
  std::vector<Tensor> arrays = {sort.keys};
  for (int shift = 0; shift < sort.key_bits; shift += kDigitBits) {
    const Tensor counts =
        graph.Temporary(index_type, Layout::RowMajor(Dims{tiling.rows, tiles, kGroupSize}));
    graph.Add(Routine{{arrays[0]}, {counts}, [=](Storages storages) {
                        return DigitWriter(tiling, shift, storages).Count(arrays[0], counts);
                      }});
    Pass pass{.shift = shift, .from = arrays};
    pass.tile_ends = Scan(graph, counts, 1, ir::Op::kAdd, index_type);
    pass.value_ends =
        Scan(graph, Sliced(pass.tile_ends, 1, tiles - 1, tiles), 2, ir::Op::kAdd, index_type);
    pass.to = {graph.Temporary(tiling.key_type, sort.keys.layout)};
    if (tiling.has_positions) pass.to.push_back(graph.Temporary(index_type, sort.keys.layout));
    arrays.insert(arrays.end(), {pass.tile_ends, pass.value_ends});
    graph.Add(Routine{arrays, pass.to, [=](Storages storages) {
                        return DigitWriter(tiling, pass.shift, storages).Move(pass);
                      }});
    arrays = pass.to;
  }
  return arrays.back();
}

}  // namespace sw
