// Sorts on a GPU by merging, with three kernels.
//
// The first sorts a tile of a long row, or several short rows, in local memory. Then, while a row
// has several sorted runs, pairs of them are merged: the second kernel finds which part of each run
// belongs in each tile of the result, and the third merges those parts in local memory. Within a
// tile each work-item finds its share in the same way, by a binary search along the "merge path".

#include <vector>

#include "core/algorithms/sort/rows.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {
namespace {

using ir::Value;

constexpr DType kLocal = DType::kInt32;
// More local memory for each workgroup would lower occupancy too far.
constexpr int64_t kLocalBytes = 28 << 10;

struct Tiling {
  int64_t rows;
  int64_t length;
  Ties ties;
  DType key_type;
  DType index_type;  // also of positions
  bool has_positions;
  int group_size;
  int item_length;  // keys for each work-item; odd, to avoid bank conflicts

  int tile_length() const { return group_size * item_length; }
  int64_t tiles() const { return CeilDivide(length, tile_length()); }
  // Merging reads a little past the end.
  int local_length() const { return tile_length() + item_length + 1; }
  double cost() const { return 10 * static_cast<double>(rows * length); }
};

Tiling TilingFor(const RowSort& sort, const DeviceTraits& device) {
  Tiling tiling{.rows = sort.rows(),
                .length = sort.length,
                .ties = sort.ties,
                .key_type = sort.keys.dtype,
                .index_type = IndexTypeFor(std::max(sort.keys.layout.count(), 3 * sort.length)),
                .has_positions = sort.gives_positions,
                .group_size = GroupSizeFor(device),
                .item_length = 17};
  const int64_t bytes =
      ItemSize(tiling.key_type) + (tiling.has_positions ? ItemSize(tiling.index_type) : 0);
  const int64_t limit = std::min(kLocalBytes, device.max_local_memory_bytes);
  while (tiling.item_length > 3 && tiling.local_length() * bytes > limit) {
    tiling.item_length = (tiling.item_length / 2) + 1;
  }
  return tiling;
}

// Keys, and then their positions if those are wanted.
using Arrays = std::vector<Tensor>;
using Item = std::vector<Value>;

// Two sorted runs that lie one after the other.
struct Runs {
  Value begin;
  Value middle;
  Value end;
};

class SortWriter {
 public:
  SortWriter(const Tiling& tiling, std::span<const Storage> storages)
      : tiling_(tiling),
        writer_(storages, tiling.group_size, tiling.index_type),
        b_(writer_.builder()),
        item_(b_.LocalId(kLocal)),
        length_(writer_.Size(tiling.length)),
        tiles_(writer_.Size(tiling.tiles())),
        tile_length_(writer_.Index(tiling.tile_length())),
        twin_(writer_.Param(tiling.key_type, tiling.ties.twin)),
        twin_rank_(writer_.Param(tiling.key_type, tiling.ties.twin_rank)),
        highest_rank_(writer_.Param(tiling.key_type, tiling.ties.highest_rank)) {}

  Dispatch SortTiles(const Tensor& keys, const Arrays& to) && {
    // A team of work-items sorts each row, or the one tile.
    const int team_shift = CeilLog2(
        CeilDivide(std::min<int64_t>(tiling_.length, tiling_.tile_length()), tiling_.item_length));
    const int64_t teams = tiling_.group_size >> team_shift;
    const Value group_rows = writer_.Size(teams);
    const Value row = writer_.GroupNumber() / tiles_ * group_rows;
    const Value position = writer_.GroupNumber() % tiles_ * tile_length_;
    const Value first = (row * length_) + position;
    const Value length = Narrow(Min(length_ - position, tile_length_));
    const Value count = Narrow(Min(writer_.Size(tiling_.rows) - row, group_rows)) * length;
    AddLocalArrays();
    LoadTile({keys}, count, [&](Value slot) { return first + Wide(slot); });

    const Value shift = writer_.Param(kLocal, team_shift);
    const Value team_size = Local(1) << shift;
    const Value lane = item_ & (team_size - Local(1));
    const Value base = (item_ >> shift) * length;
    const auto start_of = [&](Value a_lane) {
      return base + Min(a_lane * Local(tiling_.item_length), length);
    };
    const Value own = start_of(lane);
    const Value own_count = start_of(lane + Local(1)) - own;
    StoreOwn(SortOwn(own, own_count, position + Wide(own - base)), own, own_count);
    ForDoubling(Local(1), team_size, [&](Value lanes) {
      const Value leader = lane & -(lanes + lanes);
      const Runs runs = {start_of(leader), start_of(leader + lanes),
                         start_of(leader + lanes + lanes)};
      StoreOwn(MergeOwn(runs, own), own, own_count);
    });
    StoreTile(to, first, count);
    return std::move(writer_).Finish(CeilDivide(tiling_.rows, teams) * tiling_.tiles(),
                                     tiling_.cost());
  }

  // Finds, for each tile of the result, the position in its row at which it starts to read the
  // first run.
  Dispatch FindSplits(const Tensor& keys, int64_t run_tiles, const Tensor& splits) && {
    const int64_t count = tiling_.rows * tiling_.tiles();
    const Value number = writer_.ItemNumber();
    const Value run = writer_.Size(run_tiles);
    b_.If(number < writer_.Size(count), [&] {
      const Value row = number / tiles_ * length_;
      const Value tile = number % tiles_;
      const Value split = Split(RunsOf(tile, run), tile * tile_length_,
                                [&](Value index) { return writer_.Load(keys, row + index); });
      writer_.Store(splits, number, split);
    });
    return std::move(writer_).Finish(CeilDivide(count, tiling_.group_size),
                                     100 * static_cast<double>(count));
  }

  Dispatch MergeTiles(const Arrays& from, int64_t run_tiles, const Tensor& splits,
                      const Arrays& to) && {
    const Value number = writer_.GroupNumber();
    const Value row = number / tiles_ * length_;
    const Runs runs = RunsOf(number % tiles_, writer_.Size(run_tiles));
    const Value position = number % tiles_ * tile_length_;
    const Value has_next = position + tile_length_ < runs.end;
    const Value a = writer_.Load(splits, number);
    const Value a_end =
        Select(has_next, writer_.Load(splits, number + writer_.Index(1), has_next), runs.middle);
    const Value b = runs.middle + (position - a);
    const Value a_count = Narrow(a_end - a);
    const Value count = Narrow(Min(runs.end - position, tile_length_));
    AddLocalArrays();
    LoadTile(from, count, [&](Value slot) {
      return Select(slot < a_count, row + a, row + b - Wide(a_count)) + Wide(slot);
    });
    const Value own = item_ * Local(tiling_.item_length);
    StoreOwn(MergeOwn({Local(0), a_count, count}, Min(own, count)), own, {});
    StoreTile(to, row + position, count);
    return std::move(writer_).Finish(tiling_.rows * tiling_.tiles(), tiling_.cost());
  }

 private:
  Value Local(int number) { return b_.Number(kLocal, number); }
  Value Wide(Value local) const { return Convert(local, tiling_.index_type); }
  static Value Narrow(Value index) { return Convert(index, kLocal); }
  Value Rank(Value key) const {
    if (tiling_.has_positions) return key;
    return Min(Select(key == twin_, twin_rank_, key), highest_rank_);
  }

  void AddLocalArrays() {
    locals_ = {b_.AddLocalArray(tiling_.key_type, tiling_.local_length())};
    if (tiling_.has_positions) {
      locals_.push_back(b_.AddLocalArray(tiling_.index_type, tiling_.local_length()));
    }
  }

  // The pair of runs, of `run_tiles` tiles each, that a tile of a row lies in.
  Runs RunsOf(Value tile, Value run_tiles) const {
    const Value begin = (tile & -(run_tiles + run_tiles)) * tile_length_;
    const Value middle = Min(begin + (run_tiles * tile_length_), length_);
    return {begin, middle, Min(middle + (run_tiles * tile_length_), length_)};
  }

  // The merge-path search: returns the position in the first run when the merged output has reached
  // `place`. The second run is then at middle + place - result. Ties go to the first run, which
  // keeps the merge stable.
  Value Split(const Runs& runs, Value place, const std::function<Value(Value)>& key_at) {
    const Value one = place.Like(1);
    const Value low = b_.Variable(Max(runs.begin, place - (runs.end - runs.middle)));
    const Value high = b_.Variable(Min(place, runs.middle));
    const Value mirror = runs.middle + place - one;
    b_.While([&] { return b_.Get(low) < b_.Get(high); },
             [&] {
               const Value a = (b_.Get(low) + b_.Get(high)) >> one;
               const Value a_rank = Rank(key_at(a));
               const Value is_taken = a_rank <= Rank(key_at(mirror - a));
               b_.Set(low, Select(is_taken, a + one, b_.Get(low)));
               b_.Set(high, Select(is_taken, b_.Get(high), a));
             });
    return b_.Get(low);
  }

  // The work-item's share of the merge of two runs in local memory, from `place` on. What it gives
  // past their end is meaningless.
  std::vector<Item> MergeOwn(const Runs& runs, Value place) {
    const auto key_at = [&](Value slot) { return b_.LocalLoad(locals_[0], slot); };
    Value a = Split(runs, place, key_at);
    Value b = runs.middle + place - a;
    Value a_key = key_at(a);
    Value b_key = key_at(b);
    Value a_rank = Rank(a_key);
    Value b_rank = Rank(b_key);
    std::vector<Item> items(tiling_.item_length);
    for (Item& item : items) {
      const Value takes_b = (b < runs.end) & ((a >= runs.middle) | (b_rank < a_rank));
      const Value taken = Select(takes_b, b, a);
      item = {Select(takes_b, b_key, a_key)};
      if (tiling_.has_positions) item.push_back(b_.LocalLoad(locals_[1], taken));
      const auto advance = [&](Value& of_a, Value& of_b, Value next) {
        of_a = Select(takes_b, of_a, next);
        of_b = Select(takes_b, next, of_b);
      };
      const Value key = key_at(taken + Local(1));
      advance(a, b, taken + Local(1));
      advance(a_key, b_key, key);
      advance(a_rank, b_rank, Rank(key));
    }
    return items;
  }

  // Sorts the work-item's own keys in registers by odd-even transposition, which is stable.
  std::vector<Item> SortOwn(Value own, Value count, Value first_position) {
    std::vector<Item> variables(tiling_.item_length);
    for (int i = 0; i < tiling_.item_length; ++i) {
      const Value key = Select(Local(i) < count, b_.LocalLoad(locals_[0], own + Local(i)),
                               b_.Constant(tiling_.key_type, ~uint64_t{0}));
      const Value other = tiling_.has_positions ? first_position + writer_.Index(i) : key;
      variables[i] = {b_.Variable(Rank(key)), b_.Variable(other)};
    }
    const auto read = [&] {
      std::vector<Item> items = variables;
      for (Item& item : items) item = {b_.Get(item[0]), b_.Get(item[1])};
      return items;
    };
    const Value round = b_.Variable(Local(0));
    b_.While([&] { return b_.Get(round) < Local(tiling_.item_length); },
             [&] {
               const std::vector<Item> items = ExchangeNeighbours(read());
               for (size_t i = 0; i < items.size(); ++i) {
                 for (size_t j = 0; j < 2; ++j) b_.Set(variables[i][j], items[i][j]);
               }
               b_.Set(round, b_.Get(round) + Local(2));
             });
    std::vector<Item> items = read();
    if (!tiling_.has_positions) {
      for (Item& item : items) item = {item[1]};
    }
    return items;
  }

  // An even round and an odd one, on pairs of a rank and what goes with it.
  static std::vector<Item> ExchangeNeighbours(std::vector<Item> items) {
    for (const size_t first : {0, 1}) {
      for (size_t i = first; i + 1 < items.size(); i += 2) {
        const Item a = items[i];
        const Item b = items[i + 1];
        items[i] = {Min(a[0], b[0]), Select(b[0] < a[0], b[1], a[1])};
        items[i + 1] = {Max(a[0], b[0]), Select(b[0] < a[0], a[1], b[1])};
      }
    }
    return items;
  }

  // Writes the work-item's items back to local memory, between barriers since others may still be
  // reading there. Without a count, it stores all the items.
  void StoreOwn(const std::vector<Item>& items, Value own, Value count) {
    b_.Barrier();
    for (int i = 0; i < tiling_.item_length; ++i) {
      const auto store = [&] {
        for (size_t j = 0; j < locals_.size(); ++j) {
          b_.LocalStore(locals_[j], own + Local(i), items[i][j]);
        }
      };
      count.exists() ? b_.If(Local(i) < count, store) : store();
    }
    b_.Barrier();
  }

  // Neighbouring work-items take neighbouring slots, so that global accesses coalesce.
  Value SharedSlot(int i) { return item_ + Local(i * tiling_.group_size); }

  void LoadTile(const Arrays& from, Value count, const std::function<Value(Value)>& index_of) {
    for (size_t j = 0; j < from.size(); ++j) {
      std::vector<Value> loaded(tiling_.item_length);
      for (int i = 0; i < tiling_.item_length; ++i) {
        loaded[i] = writer_.Load(from[j], index_of(SharedSlot(i)), SharedSlot(i) < count);
      }
      for (int i = 0; i < tiling_.item_length; ++i) {
        b_.LocalStore(locals_[j], SharedSlot(i), loaded[i]);
      }
    }
    b_.Barrier();
  }

  void StoreTile(const Arrays& to, Value first, Value count) {
    for (size_t j = 0; j < to.size(); ++j) {
      for (int i = 0; i < tiling_.item_length; ++i) {
        const Value slot = SharedSlot(i);
        writer_.Store(to[j], first + Wide(slot), b_.LocalLoad(locals_[j], slot), slot < count);
      }
    }
  }

  const Tiling& tiling_;
  DispatchWriter writer_;
  ir::Builder& b_;
  const Value item_;
  const Value length_;
  const Value tiles_;
  const Value tile_length_;
  const Value twin_;
  const Value twin_rank_;
  const Value highest_rank_;
  std::vector<int> locals_;  // as Arrays
};

}  // namespace

int64_t LongestRowOfOneTile(const RowSort& sort, const DeviceTraits& device) {
  return TilingFor(sort, device).tile_length();
}

Tensor SortRowsByMerging(Graph& graph, const RowSort& sort) {
  using Storages = std::span<const Storage>;
  const Tiling tiling = TilingFor(sort, graph.device());
  const auto new_arrays = [&] {
    Arrays arrays = {graph.Temporary(tiling.key_type, sort.keys.layout)};
    if (tiling.has_positions)
      arrays.push_back(graph.Temporary(tiling.index_type, sort.keys.layout));
    return arrays;
  };
  Arrays runs = new_arrays();
  graph.Add(Routine{{sort.keys}, runs, [=](Storages storages) {
                      return SortWriter(tiling, storages).SortTiles(sort.keys, runs);
                    }});
  for (int64_t run_tiles = 1; run_tiles < tiling.tiles(); run_tiles *= 2) {
    const Tensor splits =
        graph.Temporary(tiling.index_type, Layout::RowMajor(Dims{tiling.rows, tiling.tiles()}));
    graph.Add(Routine{{runs[0]}, {splits}, [=](Storages storages) {
                        return SortWriter(tiling, storages).FindSplits(runs[0], run_tiles, splits);
                      }});
    const Arrays merged = new_arrays();
    Arrays reads = runs;
    reads.push_back(splits);
    graph.Add(Routine{reads, merged, [=](Storages storages) {
                        SortWriter writer(tiling, storages);
                        return std::move(writer).MergeTiles(runs, run_tiles, splits, merged);
                      }});
    runs = merged;
  }
  return runs.back();
}

}  // namespace sw
