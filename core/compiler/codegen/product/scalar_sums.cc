// Each work-item multiplies a small part of the tile in its own registers.

#include <algorithm>

#include "core/compiler/codegen/product/sums.h"
#include "core/compiler/graph/indexes.h"
#include "core/compiler/ir/vectors.h"

namespace sw::tiles {
namespace {

using ir::Value;

class ScalarSums : public Sums {
 public:
  ScalarSums(ir::Builder& builder, const TileShape& tile, DType dtype)
      : b_(builder),
        tile_(tile),
        rows_(tile.own_lines(0)),
        columns_(tile.own_lines(1)),
        longest_run_(ir::kVectorBytes / ItemSize(dtype)) {
    // Pairs of neighbours share their columns, and pairs of pairs their rows. NVIDIA's local memory
    // serves such vector loads at twice the rate.
    Value item = b_.LocalId(DType::kInt32);
    const Value two = Small(b_, 2);
    const Value odd = TakeDigit(item, two);
    const Value column = TakeDigit(item, Small(b_, tile.grid[1]));
    first_ = {IndexMul(IndexAdd(IndexMul(item, two), odd), Small(b_, Run(0))),
              IndexMul(column, Small(b_, Run(1)))};
    sums_.resize(static_cast<size_t>(rows_) * columns_);
    for (Value& sum : sums_) sum = b_.Variable(b_.Constant(dtype, 0));
  }

  void Add(const Factor& left, Feed& right, LoopHints hints) override {
    std::vector<Feed*> feeds = {&right};
    if (left.feed != nullptr) feeds.insert(feeds.begin(), left.feed);
    const Value last = right.last_slab();
    Repeat(last + last.Like(1), [&](Value turn) {
      // A work-item that is still in the previous turn reads the other buffer.
      const Value parity = Convert(turn, DType::kInt32) & Small(b_, 1);
      const auto buffer = [&](const Slab& slab) {
        return IndexMul(parity, Small(b_, slab.size()));
      };
      for (Feed* feed : feeds) feed->Share(buffer(feed->slab()));
      if (!hints.fetches_before_barrier) b_.Barrier();
      for (Feed* feed : feeds) feed->FetchAfter(turn);
      if (hints.fetches_before_barrier) b_.Barrier();
      const Value number =
          Convert(Select(turn == turn.Like(0), last, turn - turn.Like(1)), DType::kInt32);
      const Value in_whole = IndexMul(number, Small(b_, left.slab.Distance(0, tile_.slab_depth)));
      AddSlabs({&left.slab, &right.slab()},
               {left.feed != nullptr ? buffer(left.slab) : in_whole, buffer(right.slab())});
    });
  }

  void ScaleRows(int factors) override {
    for (int32_t i = 0; i < rows_; ++i) {
      const Value factor = b_.LocalLoad(factors, Line(0, i));
      for (int32_t j = 0; j < columns_; ++j) b_.Set(Sum(i, j), b_.Get(Sum(i, j)) * factor);
    }
  }

  void Share(const Slab& slab) override {
    const Value first = slab.Place(first_[0], first_[1]);
    for (int32_t j = 0; j < columns_; ++j) {
      for (int32_t i = 0; i < rows_; ++i) {
        const Value distance = Small(b_, slab.Distance(Offset(0, i), Offset(1, j)));
        b_.LocalStore(slab.array, IndexAdd(first, distance), b_.Get(Sum(i, j)));
      }
    }
  }

  // Each turn takes the first row and moves the others up, since registers cannot be indexed.
  void Visit(int /*strips*/, int32_t /*run*/, const Visitor& visit) override {
    std::vector<Value> columns(columns_);
    for (int32_t j = 0; j < columns_; ++j) columns[j] = Line(1, j);
    Repeat(Small(b_, rows_), [&](Value turn) {
      const Value in_run = TakeDigit(turn, Small(b_, Run(0)));
      std::vector<Value> sums(columns_);
      for (int32_t j = 0; j < columns_; ++j) sums[j] = b_.Get(Sum(0, j));
      visit(first_[0] + (turn * Small(b_, Offset(0, Run(0)))) + in_run, columns, sums);
      for (size_t i = columns_; i < sums_.size(); ++i)
        b_.Set(sums_[i - columns_], b_.Get(sums_[i]));
    });
  }

 private:
  // A work-item's lines come in runs, which compilers load from local memory as one vector.
  int32_t Run(size_t side) const { return std::min(tile_.own_lines(side), longest_run_); }
  // How far one of them lies from the first.
  int32_t Offset(size_t side, int32_t i) const {
    return (i / Run(side) * Run(side) * tile_.grid[side]) + (i % Run(side));
  }
  Value Line(size_t side, int32_t i) const {
    return IndexAdd(first_[side], Small(b_, Offset(side, i)));
  }
  Value Sum(int32_t i, int32_t j) const { return sums_[(i * columns_) + j]; }

  std::vector<Value> ReadStep(size_t side, const Slab& slab, Value start, int32_t step) {
    std::vector<Value> elements(tile_.own_lines(side));
    for (int32_t i = 0; i < std::ssize(elements); ++i) {
      const Value distance = Small(b_, slab.Distance(Offset(side, i), step));
      elements[i] = b_.LocalLoad(slab.array, IndexAdd(IndexAdd(start, first_[side]), distance));
    }
    return elements;
  }

  void AddSlabs(std::array<const Slab*, 2> slabs, std::array<Value, 2> starts) {
    std::vector<Value> sums = sums_;
    for (Value& sum : sums) sum = b_.Get(sum);
    for (int32_t step = 0; step < tile_.slab_depth; ++step) {
      const std::vector<Value> a = ReadStep(0, *slabs[0], starts[0], step);
      const std::vector<Value> b = ReadStep(1, *slabs[1], starts[1], step);
      // In a zigzag, each product shares a factor with the one before, which spares a register
      // read.
      for (int32_t j = 0; j < columns_; ++j) {
        for (int32_t turn = 0; turn < rows_; ++turn) {
          const int32_t i = j % 2 == 0 ? turn : rows_ - 1 - turn;
          Value& sum = sums[(i * columns_) + j];
          sum = IsFloat(sum.type()) ? Fma(a[i], b[j], sum) : (a[i] * b[j]) + sum;
        }
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) b_.Set(sums_[i], sums[i]);
  }

  ir::Builder& b_;
  const TileShape tile_;
  const int32_t rows_;
  const int32_t columns_;
  const int32_t longest_run_;
  std::array<Value, 2> first_;  // row and column
  std::vector<Value> sums_;     // variables
};

}  // namespace

std::unique_ptr<Sums> MakeScalarSums(ir::Builder& builder, const TileShape& tile, DType dtype) {
  return std::make_unique<ScalarSums>(builder, tile, dtype);
}

}  // namespace sw::tiles
