// The passes of a scan on a GPU, where a workgroup takes one tile, or several whole rows if they
// fit in one.
//
// The tile is loaded in memory order into local memory. Each work-item scans a few consecutive
// elements of one column, and their totals take a Hillis-Steele scan. It is a segmented scan, with
// flags at the starts of rows and of segments. So it needs no identity element, which would spoil a
// -0 or a complex infinity.

#include <vector>

#include "core/algorithms/scan/pass.h"
#include "core/algorithms/scan/totals.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/conversion.h"

namespace sw {
namespace {

using ir::Value;
using Total = ScanTotals::Total;

constexpr DType kLocal = DType::kInt32;
// Local memory has a slot of padding after every 2^kBankShift, to avoid bank conflicts.
constexpr int kBankShift = 5;

int PaddedLength(int length) { return length + (length >> kBankShift); }

int64_t RowsPerGroup(const ScanExtents& extents, const ScanTiling& tiling) {
  return std::max<int64_t>(tiling.length / extents.length, 1);
}

int64_t GroupCount(const ScanExtents& extents, const ScanTiling& tiling, int64_t tiles) {
  return CeilDivide(extents.outer, RowsPerGroup(extents, tiling)) * tiles *
         CeilDivide(extents.inner, tiling.columns);
}

// A partial total, and whether it reaches back to the start of its row or segment.
struct Partial {
  Total total;
  Value is_complete;
};

// Totals in local memory, with an array for each of their parts.
class LocalTotals {
 public:
  LocalTotals(ir::Builder& builder, const ScanTotals& totals, int length) {
    for (int i = 0; i < totals.part_count(); ++i) {
      arrays_.push_back(builder.AddLocalArray(totals.part_type(), length));
    }
  }

  Total Load(Value index) const {
    Total total;
    for (const int array : arrays_) total.push_back(index.builder().LocalLoad(array, index));
    return total;
  }

  void Store(Value index, const Total& total) const {
    for (size_t i = 0; i < total.size(); ++i) {
      index.builder().LocalStore(arrays_[i], index, total[i]);
    }
  }

 private:
  std::vector<int> arrays_;
};

template <typename Function>
Total ForEachPart(Total total, const Function& function) {
  for (Value& part : total) part = function(part);
  return total;
}

class ScanWriter {
 public:
  ScanWriter(const ScanPass& pass, std::span<const Storage> storages, DType index_type)
      : pass_(pass),
        group_size_(pass.tiling.group_size),
        item_length_(pass.tiling.item_length),
        is_one_run_(pass.extents.inner == 1 && pass.tiles() > 1),
        totals_(pass.combine, pass.dtype),
        index_type_(index_type),
        writer_(storages, group_size_, index_type),
        b_(writer_.builder()),
        tile_array_(b_, totals_, PaddedLength(group_size_ * item_length_)),
        totals_array_(b_, totals_, 2 * group_size_),
        item_(b_.LocalId(kLocal)),
        column_shift_(is_one_run_ ? Local(0)
                                  : writer_.Param(kLocal, CeilLog2(pass.tiling.columns))),
        columns_(Local(1) << column_shift_),
        column_(item_ & (columns_ - Local(1))),
        slot_(item_ >> column_shift_),
        inner_(is_one_run_ ? writer_.Index(1) : writer_.Size(pass.extents.inner)) {}

  Dispatch Write() && {
    FindTile();
    LoadTile();
    const std::vector<Partial> own = ScanOwnElements();
    const auto [through, before] = ScanAcrossItems(own.back());
    if (pass_.gives_totals) {
      StoreTotal(total_index_, through, has_column_ & (item_ >= Local(group_size_) - columns_));
    } else {
      for (int i = 0; i < item_length_; ++i) {
        tile_array_.Store(OwnSlot(i), Extend(before, own[i]));
      }
      StoreTile();
    }
    const auto [outer, length, inner] = pass_.extents;
    return std::move(writer_).Finish(GroupCount(pass_.extents, pass_.tiling, pass_.visited_tiles()),
                                     static_cast<double>(outer * length * inner));
  }

 private:
  Value Local(int number) { return b_.Number(kLocal, number); }
  Value Wide(Value local) const { return Convert(local, index_type_); }
  Value Padded(Value slot) { return slot + (slot >> Local(kBankShift)); }
  Value OwnPosition(int i) { return (slot_ * Local(item_length_)) + Local(i); }
  Value OwnSlot(int i) { return Padded((OwnPosition(i) << column_shift_) + column_); }

  Total Extend(const Total& before, const Partial& partial) const {
    Total total = totals_.Combine(before, partial.total);
    for (size_t i = 0; i < total.size(); ++i) {
      total[i] = Select(partial.is_complete, partial.total[i], total[i]);
    }
    return total;
  }

  Value PartIndex(Value index, int part) {
    return IndexAdd(IndexMul(index, writer_.Index(totals_.part_count())), writer_.Index(part));
  }

  Total LoadTotal(const Tensor& totals, Value index, Value exists) {
    Total total;
    for (int i = 0; i < totals_.part_count(); ++i) {
      total.push_back(writer_.Load(totals, PartIndex(index, i), exists));
    }
    return total;
  }

  void StoreTotal(Value index, const Total& total, Value exists) {
    for (int i = 0; i < totals_.part_count(); ++i) {
      writer_.Store(pass_.result, PartIndex(index, i), total[i], exists);
    }
  }

  Total TotalOf(Value element) const {
    const DType given = pass_.x.dtype;
    return totals_.Of(given == pass_.dtype ? element : Cast(Widen(element, given), pass_.dtype));
  }

  void FindTile() {
    const auto [outer, length, inner] = pass_.extents;
    const Value blocks = writer_.Size(CeilDivide(inner, pass_.tiling.columns));
    const Value tiles = writer_.Size(pass_.visited_tiles());
    const Value tile_length = writer_.Size(pass_.tiling.length);
    const Value span = writer_.Size(RowsPerGroup(pass_.extents, pass_.tiling) * length);

    const Value group = writer_.GroupNumber();
    const Value column = ((group % blocks) * Wide(columns_)) + Wide(column_);
    const Value row = group / blocks / tiles;
    tile_ = group / blocks % tiles;
    first_position_ = (row * span) + (tile_ * tile_length);
    const Value left =
        Min(span - (tile_ * tile_length), writer_.Size(outer * length) - first_position_);
    positions_ = Convert(Min(tile_length, left), kLocal);
    has_column_ = column < inner_;
    first_index_ = ((first_position_ + Wide(slot_)) * inner_) + column;
    total_index_ = (((row * writer_.Size(pass_.tiles() - 1)) + tile_) * inner_) + column;
  }

  // Visits the work-item's share of the tile, in an order that makes global accesses coalesce.
  void InMemoryOrder(const std::function<void(Value slot, Value index, Value exists)>& visit) {
    const Value step = Local(group_size_) >> column_shift_;
    Value position = slot_;
    Value index = first_index_;
    for (int i = 0; i < item_length_; ++i) {
      visit(Padded(item_ + Local(i * group_size_)), index, has_column_ & (position < positions_));
      position = position + step;
      index = index + (Wide(step) * inner_);
    }
  }

  void LoadTile() {
    const Value offset = writer_.Size(pass_.x.layout.offset);
    std::vector<std::pair<Value, Total>> loaded;
    InMemoryOrder([&](Value slot, Value index, Value exists) {
      loaded.emplace_back(slot, pass_.holds_totals
                                    ? LoadTotal(pass_.x, index, exists)
                                    : Total{writer_.Load(pass_.x, offset + index, exists)});
    });
    for (const auto& [slot, parts] : loaded) {
      tile_array_.Store(slot, pass_.holds_totals ? parts : TotalOf(parts[0]));
    }
    b_.Barrier();
  }

  void StoreTile() {
    b_.Barrier();
    InMemoryOrder([&](Value slot, Value index, Value exists) {
      const Total total = tile_array_.Load(slot);
      if (pass_.holds_totals) return StoreTotal(index, total, exists);
      writer_.Store(pass_.result, index, totals_.ToElement(total), exists);
    });
  }

  // Whether a segment starts at each of the work-item's own elements.
  std::vector<Value> LoadStarts() {
    std::vector<Value> flags(item_length_, b_.Constant(DType::kBool, 0));
    if (!pass_.starts) return flags;
    const Tensor& starts = *pass_.starts;
    const Value offset = writer_.Size(starts.layout.offset);
    const Value stride = writer_.Size(starts.layout.strides[0]);
    for (int i = 0; i < item_length_; ++i) {
      const Value index = offset + ((first_position_ + Wide(OwnPosition(i))) * stride);
      flags[i] = writer_.Load(starts, index, OwnPosition(i) < positions_);
    }
    return flags;
  }

  // The carry goes into the tile's first element, which then counts as a start.
  Total WithCarry(const Total& element, Value is_start) {
    if (!pass_.carries) return element;
    const Value takes = has_column_ & (slot_ == Local(0)) & (tile_ > writer_.Index(0)) & ~is_start;
    return Extend(LoadTotal(*pass_.carries, total_index_ - inner_, takes), {element, ~takes});
  }

  // Whether each of the work-item's own elements is the first of its row within the tile.
  std::vector<Value> FindRowStarts() {
    std::vector<Value> flags(item_length_, b_.Constant(DType::kBool, 0));
    if (is_one_run_) {
      flags[0] = slot_ == Local(0);
      return flags;
    }
    const Value period = writer_.Param(kLocal, std::min(pass_.extents.length, pass_.tiling.length));
    Value phase = OwnPosition(0) % period;
    for (Value& flag : flags) {
      flag = phase == Local(0);
      phase = Select(phase + Local(1) == period, Local(0), phase + Local(1));
    }
    return flags;
  }

  std::vector<Partial> ScanOwnElements() {
    const std::vector<Value> starts = LoadStarts();
    const std::vector<Value> row_starts = FindRowStarts();
    std::vector<Partial> own;
    own.reserve(item_length_);
    for (int i = 0; i < item_length_; ++i) {
      const Partial next = {tile_array_.Load(OwnSlot(i)), starts[i] | row_starts[i]};
      if (i == 0) {
        own.push_back({WithCarry(next.total, starts[0]), next.is_complete});
      } else {
        own.push_back({Extend(own.back().total, next), own.back().is_complete | next.is_complete});
      }
    }
    return own;
  }

  // Returns the column's inclusive and exclusive totals at this work-item. The local arrays are
  // double-buffered, which saves a barrier in each step.
  std::pair<Total, Total> ScanAcrossItems(const Partial& own) {
    const int flags_array = b_.AddLocalArray(kLocal, 2 * group_size_);
    const Total variables = ForEachPart(own.total, [&](Value part) { return b_.Variable(part); });
    const auto total = [&] {
      return ForEachPart(variables, [&](Value variable) { return b_.Get(variable); });
    };
    const Value flag = b_.Variable(Select(own.is_complete, Local(1), Local(0)));
    const Value half = b_.Variable(Local(0));
    const auto earlier = [&](Value distance) {
      return b_.Get(half) + Max(item_ - distance, Local(0));
    };
    ForDoubling(columns_, Local(group_size_), [&](Value distance) {
      totals_array_.Store(b_.Get(half) + item_, total());
      b_.LocalStore(flags_array, b_.Get(half) + item_, b_.Get(flag));
      b_.Barrier();
      const Value other = earlier(distance);
      const Total extended = Extend(totals_array_.Load(other), {total(), b_.Get(flag) != Local(0)});
      for (size_t i = 0; i < variables.size(); ++i) b_.Set(variables[i], extended[i]);
      b_.Set(flag, b_.Get(flag) | b_.LocalLoad(flags_array, other));
      b_.Set(half, Local(group_size_) - b_.Get(half));
    });
    if (pass_.gives_totals) return {total(), {}};
    totals_array_.Store(b_.Get(half) + item_, total());
    b_.Barrier();
    return {total(), totals_array_.Load(earlier(columns_))};
  }

  const ScanPass& pass_;
  const int group_size_;
  const int item_length_;
  // Whether a tile is consecutive elements of one row, which spares most of the index arithmetic.
  const bool is_one_run_;
  const ScanTotals totals_;
  const DType index_type_;
  DispatchWriter writer_;
  ir::Builder& b_;
  const LocalTotals tile_array_;
  const LocalTotals totals_array_;
  const Value item_;
  const Value column_shift_;
  const Value columns_;
  const Value column_;  // within the tile
  const Value slot_;    // among the work-items of that column
  const Value inner_;

  Value tile_;
  Value first_position_;  // counting through all rows
  Value positions_;
  Value has_column_;
  Value first_index_;
  Value total_index_;
};

}  // namespace

ScanTiling KernelScanTiling(const ScanExtents& extents, int64_t total_bytes,
                            const DeviceTraits& device) {
  int group_size = GroupSizeFor(device);
  const auto local_bytes = [&](int item_length) {
    const int totals = PaddedLength(group_size * item_length) + (2 * group_size);
    return (totals * total_bytes) + (int64_t{2} * group_size * ItemSize(kLocal));
  };
  int item_length = 8;
  while (item_length > 2 && local_bytes(item_length) > device.max_local_memory_bytes) {
    item_length /= 2;
  }
  while (group_size > 1 && local_bytes(item_length) > device.max_local_memory_bytes) {
    group_size /= 2;
  }
  // On a long row, half the work-items with twice the elements spend less time on their totals.
  const int tile_length = group_size * item_length;
  if (extents.inner == 1 && extents.length > tile_length && group_size > 1) {
    return {tile_length, 1, group_size / 2, 2 * item_length};
  }
  const auto with_columns = [&](int64_t columns) {
    return ScanTiling{group_size / columns * item_length, columns, group_size, item_length};
  };
  const auto groups = [&](const ScanTiling& tiling) {
    const int64_t tiles = CeilDivide(extents.length, tiling.length);
    return GroupCount(extents, tiling, (2 * tiles) - 1);
  };
  // Wide enough for whole lines of the cache, and wider where fewer work-items then idle.
  ScanTiling best = with_columns(
      int64_t{1} << CeilLog2(std::min({extents.inner, int64_t{16}, int64_t{group_size}})));
  for (int64_t columns = 2 * best.columns; columns <= group_size; columns *= 2) {
    if (groups(with_columns(columns)) < groups(best)) best = with_columns(columns);
  }
  return best;
}

Dispatch ScanKernel(const ScanPass& pass, std::span<const Storage> storages) {
  const std::array tensors = {pass.x, pass.result, pass.starts.value_or(pass.x)};
  return ScanWriter(pass, storages, IndexTypeFor(storages, tensors, pass.extents.length)).Write();
}

}  // namespace sw
