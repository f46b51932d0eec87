// Each subgroup multiplies its part of the tile on the device's matrix units.

#include <algorithm>

#include "core/compiler/codegen/product/sums.h"
#include "core/compiler/graph/indexes.h"

namespace sw::tiles {
namespace {

using ir::Op;
using ir::Value;

// Where a subgroup's part of the tile lies.
class SubgroupPart {
 public:
  SubgroupPart(ir::Builder& builder, const TileShape& tile)
      : b_(builder), tile_(tile), subgroup_(b_.LocalId(DType::kInt32)) {
    b_.UseFragments(tile.fragments);
    lane_ = TakeDigit(subgroup_, Small(b_, tile.owner_size));
    Value row = subgroup_;
    const Value column = TakeDigit(row, Small(b_, tile.grid[1]));
    first_ = {IndexMul(row, Small(b_, tile.own_lines(0))),
              IndexMul(column, Small(b_, tile.own_lines(1)))};
  }

  // Loads its fragments of one factor for a step.
  std::vector<Value> Read(size_t side, const Slab& slab, int32_t step) {
    const ir::FragmentPlace place{static_cast<uint32_t>(slab.array),
                                  static_cast<uint32_t>(slab.pitch()),
                                  (side == 0) == slab.lies_across};
    const Value first = slab.Place(first_[side], Small(b_, 0));
    std::vector<Value> fragments(Count(side));
    for (int32_t i = 0; i < Count(side); ++i) {
      const Value distance = Small(b_, slab.Distance(i * tile_.fragment_lines(side), step));
      fragments[i] = b_.Emit(Op::kFragmentLoad, side == 0 ? ir::kLeftFragment : ir::kRightFragment,
                             IndexAdd(first, distance), {}, {}, place.Encode());
    }
    return fragments;
  }

 protected:
  int32_t Count(size_t side) const { return tile_.own_lines(side) / tile_.fragment_lines(side); }

  ir::Builder& b_;
  const TileShape tile_;
  Value subgroup_;
  Value lane_;
  std::array<Value, 2> first_;  // row and column
};

class FragmentSums : public Sums, private SubgroupPart {
 public:
  FragmentSums(ir::Builder& builder, const TileShape& tile) : SubgroupPart(builder, tile) {
    sums_.resize(static_cast<size_t>(Count(0)) * Count(1));
    for (Value& sum : sums_) sum = b_.Variable(b_.Constant(ir::kSumFragment, 0));
  }

  void Add(const Factor& left, Feed& right, LoopHints hints) override {
    std::vector<Feed*> feeds = {&right};
    if (left.feed != nullptr) feeds.insert(feeds.begin(), left.feed);
    const auto share = [&] {
      for (Feed* feed : feeds) feed->Share(Small(b_, 0));
      b_.Barrier();
    };
    const auto read = [&](int32_t step) {
      return Fragments{left.fragments.empty() ? Read(0, left.slab, step)
                                              : left.fragments[step / tile_.fragments.depth],
                       Read(1, right.slab(), step)};
    };
    share();
    if (!hints.has_one_slab) return AddPipelined(feeds, share, read);
    for (int32_t step = 0; step < tile_.slab_depth; step += tile_.fragments.depth)
      Multiply(read(step));
  }

  void ScaleRows(int factors) override {
    const ir::FragmentPlace repeated{static_cast<uint32_t>(factors), 0, /*is_column_major=*/true};
    for (int32_t i = 0; i < Count(0); ++i) {
      const Value first = IndexAdd(first_[0], Small(b_, i * tile_.fragments.rows));
      const Value factor =
          b_.Emit(Op::kFragmentLoad, ir::kSumFragment, first, {}, {}, repeated.Encode());
      for (int32_t j = 0; j < Count(1); ++j) b_.Set(Sum(i, j), b_.Get(Sum(i, j)) * factor);
    }
  }

  void Share(const Slab& slab) override {
    for (int32_t i = 0; i < Count(0); ++i) {
      for (int32_t j = 0; j < Count(1); ++j) {
        const int32_t distance =
            slab.Distance(i * tile_.fragments.rows, j * tile_.fragments.columns);
        Store(slab, IndexAdd(slab.Place(first_[0], first_[1]), Small(b_, distance)), Sum(i, j));
      }
    }
  }

  void Visit(int strips, int32_t run, const Visitor& visit) override {
    const Slab strip{tile_.strip(run), strips};
    const Value start = IndexMul(subgroup_, Small(b_, strip.size()));
    const int32_t width = strip.depth / tile_.fragments.columns;
    Repeat(Small(b_, std::ssize(sums_) / width), [&](Value turn) {
      b_.Barrier();
      // Fragments cannot be indexed.
      for (int32_t first = 0; first < std::ssize(sums_); first += width) {
        b_.If(turn == Small(b_, first / width), [&] {
          for (int32_t j = 0; j < width; ++j) {
            const Value distance = Small(b_, strip.Distance(0, j * tile_.fragments.columns));
            Store(strip, IndexAdd(start, distance), sums_[first + j]);
          }
        });
      }
      b_.Barrier();
      const Value column =
          first_[1] + (TakeDigit(turn, Small(b_, Count(1) / width)) * Small(b_, strip.depth));
      VisitStrip(strip, start, {first_[0] + (turn * Small(b_, strip.lines)), column}, run, visit);
    });
  }

 private:
  using Fragments = std::array<std::vector<Value>, 2>;

  Value Sum(int32_t i, int32_t j) const { return sums_[(i * Count(1)) + j]; }

  void Store(const Slab& slab, Value first, Value sum) {
    const ir::FragmentPlace place{static_cast<uint32_t>(slab.array),
                                  static_cast<uint32_t>(slab.pitch()), slab.lies_across};
    b_.Emit(Op::kFragmentStore, DType::kNone, first, b_.Get(sum), {}, place.Encode());
  }

  void Multiply(const Fragments& fragments) {
    for (int32_t i = 0; i < Count(0); ++i) {
      for (int32_t j = 0; j < Count(1); ++j) {
        b_.Set(Sum(i, j), b_.Emit(Op::kFragmentMulAdd, ir::kSumFragment, fragments[0][i],
                                  fragments[1][j], b_.Get(Sum(i, j))));
      }
    }
  }

  // Each step's fragments are read before those of the step before are multiplied, across slabs
  // too.
  void AddPipelined(std::span<Feed* const> feeds, const ir::Builder::Block& share,
                    const std::function<Fragments(int32_t step)>& read) {
    const Value last = feeds[0]->last_slab();
    for (Feed* feed : feeds) feed->FetchAfter(last.Like(0));
    Fragments held = read(0);
    for (std::vector<Value>& side : held) {
      for (Value& fragment : side) fragment = b_.Variable(fragment);
    }
    Repeat(last + last.Like(1), [&](Value turn) {
      Fragments now = held;
      for (std::vector<Value>& side : now) {
        for (Value& fragment : side) fragment = b_.Get(fragment);
      }
      const int32_t depth = tile_.fragments.depth;
      for (int32_t step = depth; step <= tile_.slab_depth; step += depth) {
        if (step == tile_.slab_depth) {
          b_.Barrier();
          share();
          for (Feed* feed : feeds) feed->FetchAfter(turn + turn.Like(1));
        }
        Multiply(std::exchange(now, read(step % tile_.slab_depth)));
      }
      for (const size_t side : {0, 1}) {
        for (size_t i = 0; i < now[side].size(); ++i) b_.Set(held[side][i], now[side][i]);
      }
    });
  }

  void VisitStrip(const Slab& strip, Value start, std::array<Value, 2> corner, int32_t run,
                  const Visitor& visit) {
    Repeat(Small(b_, strip.lines * strip.depth / run / tile_.owner_size), [&](Value turn) {
      Value row = (turn * Small(b_, tile_.owner_size)) + lane_;
      const Value column = TakeDigit(row, Small(b_, strip.depth / run)) * Small(b_, run);
      std::vector<Value> columns(run);
      for (int32_t j = 0; j < run; ++j) columns[j] = IndexAdd(corner[1] + column, Small(b_, j));
      std::vector<Value> sums;
      for (int32_t j = 0; j < run / strip.run; ++j) {
        const Value place = IndexAdd(start + strip.Place(row, column), Small(b_, j));
        std::ranges::copy(strip.LoadEntry(place), std::back_inserter(sums));
      }
      visit(corner[0] + row, columns, sums);
    });
  }

  std::vector<Value> sums_;  // variables
};

}  // namespace

Factor HoldFragments(ir::Builder& builder, const TileShape& tile, Feed& left) {
  SubgroupPart part(builder, tile);
  left.Share(Small(builder, 0));
  builder.Barrier();
  Factor held(left.slab());
  for (int32_t step = 0; step < tile.slab_depth; step += tile.fragments.depth) {
    held.fragments.push_back(part.Read(0, left.slab(), step));
  }
  return held;
}

std::unique_ptr<Sums> MakeFragmentSums(ir::Builder& builder, const TileShape& tile) {
  return std::make_unique<FragmentSums>(builder, tile);
}

}  // namespace sw::tiles
