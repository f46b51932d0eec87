// Attention on a GPU. For each block of keys, a workgroup multiplies a tile of scores, passes it
// through local memory for the softmax, and multiplies the weights by the values. A few
// neighbouring work-items share a row's softmax. Where matrix units take all features in one slab,
// the queries stay in registers, and each block's keys are fetched during the block before.

#include <algorithm>
#include <bit>

#include "core/algorithms/attention/blocks.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/generic_kernel.h"
#include "core/compiler/codegen/product/sums.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/vectors.h"
#include "core/compiler/math/symbolic.h"
#include "core/compiler/schedule/vectors.h"
#include "core/device/traits.h"

namespace sw::attention {
namespace {

using ir::Value;
using tiles::Slab;
using tiles::Small;

constexpr int32_t kGroupSize = 128;
constexpr int32_t kBlockKeys = 64;

struct Tiling {
  TileShape scores;
  TileShape sums;
  int32_t holds_queries = 0;

  bool has_fragments() const { return scores.fragments.exists(); }
  int32_t rows() const { return scores.lines[0]; }
  int32_t items_in_row() const { return kGroupSize / rows(); }
  // Scalars multiply the weights where the scores were. Fragments need them as halves.
  SlabShape ScoresSlab() const {
    if (has_fragments()) return {rows(), kBlockKeys, false, kSumRun, kSumRun};
    return {rows(), kBlockKeys, true, items_in_row() == 2 ? 16 : 4};
  }
  // The entries of three local arrays: for the queries unless they are held, and later any halves
  // of the weights; for the keys and later the values; and for the scores.
  std::array<int32_t, 3> ArraySizes(int32_t run) const {
    const int32_t widest =
        std::max(scores.SlabOf(1, false, run).size(), sums.SlabOf(1, true, run).size());
    const SlabShape first = (holds_queries != 0 ? sums : scores).SlabOf(0, false, run);
    return {scores.buffers() * first.size(), scores.buffers() * widest,
            std::max(ScoresSlab().size(), sums.strips_size(kHalfRun))};
  }

  bool Fits(DType dtype, const DeviceTraits& device) const {
    constexpr int32_t kMostSums = 64;  // of a work-item
    const auto [first, second, of_scores] = ArraySizes(1);
    const int64_t size = ItemSize(ComputedAs(dtype));
    const int64_t for_teams = items_in_row() > 1 ? 2 * kGroupSize : 0;
    const int64_t bytes = ((first + second) * (has_fragments() ? ItemSize(dtype) : size)) +
                          (((of_scores * ScoresSlab().run) + rows() + for_teams) * size);
    return scores.DividesEvenly() && sums.DividesEvenly() && scores.group_size() == kGroupSize &&
           rows() * sums.lines[1] <= kMostSums * kGroupSize &&
           kGroupSize <= device.workgroup_budget && bytes <= device.max_local_memory_bytes;
  }
};

// In order of preference. A block is at most twice as tall as the matrix, unless it is the least.
std::vector<Tiling> Tilings(const Attention& given, const DeviceTraits& device) {
  const auto width =
      static_cast<int32_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(given.v.shape().back(), 64)));
  const int64_t features = given.k.shape().back();
  const auto suits = [&](int32_t rows) { return rows == 16 || given.rows() > rows / 2; };
  std::vector<Tiling> tilings;
  const ir::FragmentShape fragments = FragmentsFor(device, given.q.dtype);
  for (const int32_t rows : {64, 16}) {
    if (!fragments.exists() || !suits(rows)) continue;
    const auto add = [&](int32_t depth) {
      tilings.push_back({FragmentTile({rows, kBlockKeys}, depth, kGroupSize, fragments, device),
                         FragmentTile({rows, width}, kBlockKeys, kGroupSize, fragments, device),
                         features <= depth ? 1 : 0});
    };
    if (features > 64 && features <= 128) add(128);
    add(64);
  }
  for (const int32_t rows : {128, 64, 16}) {
    const std::array grid = {rows == 16 ? 8 : 16, rows == 16 ? 16 : 8};
    if (suits(rows)) tilings.push_back({{{rows, kBlockKeys}, grid, 8}, {{rows, width}, grid, 8}});
  }
  return tilings;
}

std::optional<Tiling> ChooseTiling(const Attention& given, const DeviceTraits& device) {
  constexpr int64_t kMostFeatures = 512;
  if (std::max(given.k.shape().back(), given.v.shape().back()) > kMostFeatures) return std::nullopt;
  for (const Tiling& tiling : Tilings(given, device)) {
    if (tiling.Fits(given.q.dtype, device)) return tiling;
  }
  return std::nullopt;
}

// An array as (chunks, batch, batch, heads, positions or keys, group, features or keys).
struct GenericArray {
  int32_t storage = -1;
  DType dtype = DType::kNone;
  Symbol offset = 0;
  std::array<Symbol, 7> strides = {};
};

struct GenericAttention {
  GenericArray q, k, v, mask, result;
  std::array<int32_t, 2> statistics;  // storages, or -1
  Symbol outer, batch, heads, group, rows, row_blocks, keys, chunk_keys, features, width, scale;
  Tiling tiling;
  int32_t run;
  int32_t is_causal;
  DType index_type;
};

// Loads the queries, keys or values.
class ArraySource : public tiles::Source {
 public:
  using Locate = std::function<Value(Value line, Value step)>;

  ArraySource(GenericWriter& writer, const GenericAttention& attention, const GenericArray& array,
              Locate locate)
      : writer_(writer),
        attention_(attention),
        array_(array.storage, array.dtype),
        locate_(std::move(locate)) {}

  std::vector<Value> Fetch(Value line, Value step, Value exists) override {
    if (attention_.run > 1)
      return writer_.LoadPieces(array_, locate_(line, step), attention_.run, exists);
    return {writer_.Load(array_, locate_(line, step), exists)};
  }

  Value Finish(std::span<const Value> fetched) override {
    if (attention_.tiling.has_fragments()) return fetched[0];
    return Convert(Widen(fetched[0], array_.dtype), ComputedAs(attention_.q.dtype));
  }

 private:
  GenericWriter& writer_;
  const GenericAttention& attention_;
  GenericWriter::Array array_;
  Locate locate_;
};

// For an x that is not positive. A NaN stays one. The native exponential errs by more the smaller
// it is, but never by over 3 ULP of the row's largest weight.
Value Weight(Value x) {
  if (x.type() == DType::kFloat32) return ir::NativeExp(x);
  const Value power = TryExp(math::symbolic::Number<double>(x)).value.value();
  const Value lowest = x.Like(LowestExponent(x.type()));
  return Select(x >= lowest, power, Select(x < lowest, x.Like(0), x));
}

class AttentionEmitter {
 public:
  AttentionEmitter(const GenericAttention& attention, std::span<const Storage> storages)
      : a_(attention),
        tiling_(attention.tiling),
        dtype_(ComputedAs(attention.q.dtype)),
        writer_(storages, kGroupSize, attention.index_type),
        b_(writer_.builder()) {}

  Dispatch Emit() && {
    FindBlock();
    AddLocalArrays();
    maximum_ = b_.Variable(Hidden(b_.Number(dtype_, 0)));
    total_ = b_.Variable(b_.Number(dtype_, 0));
    const std::unique_ptr<tiles::Sums> sums = tiles::MakeSums(b_, tiling_.sums, dtype_);
    const Value first = chunk_ * writer_.Size(a_.chunk_keys);
    const Value last_row =
        rows_.first + Min(rows_.count, writer_.Index(tiling_.rows())) - writer_.Index(1);
    const Value end = Min(first + writer_.Size(a_.chunk_keys), EndOfKeys(last_row));
    TakeKeys(first, end, *sums);
    Finish(*sums);
    return std::move(writer_).Finish();
  }

 private:
  // The last rows go first, since they have the most keys if the attention is causal.
  void FindBlock() {
    Value group = writer_.GroupNumber();
    const Value blocks = writer_.Size(a_.row_blocks);
    const Value first =
        (blocks - writer_.Index(1) - TakeDigit(group, blocks)) * writer_.Index(tiling_.rows());
    rows_ = {first, writer_.Size(a_.rows) - first};
    result_matrix_ = group;
    head_ = TakeDigit(group, writer_.Size(a_.heads));
    batch_ = TakeDigit(group, writer_.Size(a_.batch));
    outer_ = a_.outer == 1 ? writer_.Index(0) : TakeDigit(group, writer_.Size(a_.outer));
    chunk_ = group;
    own_row_ = b_.LocalId(DType::kInt32);
    part_ = TakeDigit(own_row_, Small(b_, tiling_.items_in_row()));
    real_row_ = rows_.first + Min(Wide(own_row_), rows_.count - writer_.Index(1));
  }

  void AddLocalArrays() {
    const auto [first, second, of_scores] = tiling_.ArraySizes(a_.run);
    const DType entry = tiles::EntryType(tiling_.scores, dtype_, a_.run);
    const int first_array = b_.AddLocalArray(entry, first);
    keys_ = {tiling_.scores.SlabOf(1, false, a_.run), b_.AddLocalArray(entry, second)};
    queries_ = {tiling_.scores.SlabOf(0, false, a_.run),
                tiling_.holds_queries != 0 ? keys_.array : first_array};
    values_ = {tiling_.sums.SlabOf(1, true, a_.run), keys_.array};
    scores_ = {tiling_.ScoresSlab(),
               b_.AddLocalArray(tiling_.has_fragments() ? ir::kWords4 : dtype_, of_scores)};
    weights_ = tiling_.has_fragments() ? Slab{tiling_.sums.SlabOf(0, false, a_.run), first_array}
                                       : scores_;
    factors_ = b_.AddLocalArray(dtype_, tiling_.rows());
  }

  Value Wide(Value small) const { return Convert(small, a_.index_type); }
  Value PositionOf(Value row) { return UnsignedQuotient(row, writer_.Size(a_.group)); }
  Value EndOfKeys(Value row) {
    const Value keys = writer_.Size(a_.keys);
    return a_.is_causal != 0 ? Min(PositionOf(row) + writer_.Index(1), keys) : keys;
  }

  Value Locate(const GenericArray& array, Value position, Value member, Value last) {
    Value index = writer_.Size(array.offset);
    const std::array indices = {chunk_, outer_, batch_, head_, position, member, last};
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      index = IndexAdd(index, IndexMul(indices[axis], writer_.Size(array.strides[axis])));
    }
    return index;
  }

  Value LocateInRow(const GenericArray& array, Value row, Value last) {
    const Value position = PositionOf(row);
    return Locate(array, position, row - (position * writer_.Size(a_.group)), last);
  }

  void TakeKeys(Value first, Value end, tiles::Sums& sums) {
    const Value zero = writer_.Index(0);
    ArraySource q(writer_, a_, a_.q,
                  [&](Value row, Value step) { return LocateInRow(a_.q, row, step); });
    ArraySource k(writer_, a_, a_.k,
                  [&](Value key, Value step) { return Locate(a_.k, key, zero, step); });
    ArraySource v(writer_, a_, a_.v,
                  [&](Value line, Value key) { return Locate(a_.v, key, zero, line); });
    tiles::Feed queries(tiling_.scores, queries_, q, b_.Constant(DType::kBool, 0));
    tiles::Feed of_keys(tiling_.scores, keys_, k, b_.Constant(DType::kBool, 0));
    tiles::Feed values(tiling_.sums, values_, v, b_.Constant(DType::kBool, 1));
    const tiles::Stretch features{zero, writer_.Size(a_.features)};
    // A block past the end stands for the last key.
    const auto block_at = [&](Value turn) -> tiles::Stretch {
      const Value key =
          Max(Min(first + (turn * turn.Like(kBlockKeys)), end - turn.Like(1)), turn.Like(0));
      return {key, Min(end - key, turn.Like(kBlockKeys))};
    };
    const bool holds_queries = tiling_.holds_queries != 0;
    const auto start = [&](Value turn) {
      queries.Start(rows_, features);
      of_keys.Start(block_at(turn), features);
    };
    if (holds_queries) start(zero);
    const tiles::Factor left =
        holds_queries ? tiles::HoldFragments(b_, tiling_.scores, queries) : queries;
    const Value blocks = (end - first + zero.Like(kBlockKeys - 1)) / zero.Like(kBlockKeys);
    tiles::Repeat(blocks, [&](Value turn) {
      if (!holds_queries) start(turn);
      const std::unique_ptr<tiles::Sums> scores = tiles::MakeSums(b_, tiling_.scores, dtype_);
      b_.Barrier();
      scores->Add(left, of_keys, {.has_one_slab = holds_queries});
      scores->Share(scores_);
      values.Start({zero, writer_.Size(a_.width)}, block_at(turn));
      b_.Barrier();
      Weigh(block_at(turn));
      if (holds_queries) of_keys.Start(block_at(turn + turn.Like(1)), features);
      b_.Barrier();
      sums.ScaleRows(factors_);
      sums.Add(weights_, values, {.has_one_slab = true});
    });
  }

  // A work-item's keys come in runs, so that its row's work-items use different banks.
  int32_t own_keys() const { return kBlockKeys / tiling_.items_in_row(); }
  int32_t key_run() const { return tiling_.has_fragments() ? std::min(own_keys(), 16) : 1; }
  Value FirstKey() { return IndexMul(part_, Small(b_, key_run())); }
  int32_t KeyOffset(int32_t i) const {
    return (i / key_run() * key_run() * tiling_.items_in_row()) + (i % key_run());
  }
  Value PlaceIn(const Slab& slab, int32_t i) {
    return IndexAdd(slab.Place(own_row_, FirstKey()), Small(b_, slab.Distance(0, KeyOffset(i))));
  }

  std::vector<Value> ReadScores(tiles::Stretch keys) {
    std::vector<Value> scores;
    for (int32_t i = 0; i < own_keys(); i += scores_.run) {
      for (const Value score : scores_.LoadEntry(PlaceIn(scores_, i))) {
        scores.push_back(score * writer_.Number(a_.scale, dtype_));
      }
    }
    if (a_.mask.storage >= 0) ApplyMask(keys, scores);
    // Only the last block, and those on the diagonal, have keys that some row does not see.
    for (Value& score : scores) score = b_.Variable(score);
    const Value whole = writer_.Index(kBlockKeys);
    b_.If(Min(EndOfKeys(rows_.first) - keys.first, keys.count) < whole, [&] {
      const Value end = Max(Min(EndOfKeys(real_row_) - keys.first, keys.count), writer_.Index(0));
      const Value seen = Convert(end, DType::kInt32) - FirstKey();
      for (int32_t i = 0; i < own_keys(); ++i) {
        const Value score = b_.Get(scores[i]);
        b_.Set(scores[i], Select(Small(b_, KeyOffset(i)) < seen, score, Hidden(score)));
      }
    });
    for (Value& score : scores) score = b_.Get(score);
    return scores;
  }

  void ApplyMask(tiles::Stretch keys, std::span<Value> scores) {
    for (int32_t i = 0; i < own_keys(); ++i) {
      const Value key = keys.first + Min(Wide(FirstKey() + Small(b_, KeyOffset(i))),
                                         keys.count - writer_.Index(1));
      const Value mask = Widen(
          writer_.Load({a_.mask.storage, a_.mask.dtype}, LocateInRow(a_.mask, real_row_, key)),
          a_.mask.dtype);
      const Value hidden = Hidden(scores[i]);
      scores[i] = a_.mask.dtype == DType::kBool
                      ? Select(mask, scores[i], hidden)
                      : Select(mask != Hidden(mask), scores[i] + Convert(mask, dtype_), hidden);
    }
  }

  Value OfRow(Value own, ir::Op combine) const {
    const auto items = static_cast<uint32_t>(tiling_.items_in_row());
    return items == 1 ? own : TeamReduce(own, {combine, items});
  }

  // Turns the scores into weights, and leaves the factors for the sums so far.
  void Weigh(tiles::Stretch keys) {
    const std::vector<Value> scores = ReadScores(keys);
    const Value earlier = b_.Get(maximum_);
    Value maximum = earlier;
    for (const Value score : scores) maximum = Select(score > maximum, score, maximum);
    maximum = OfRow(maximum, ir::Op::kMax);
    const Value base = Select(maximum == Hidden(maximum), maximum.Like(0), maximum);
    Value total = maximum.Like(0);
    std::vector<Value> run;
    for (int32_t i = 0; i < own_keys(); ++i) {
      const Value weight = Weight(scores[i] - base);
      total = total + weight;
      run.push_back(tiling_.has_fragments() ? ir::NativeHalf(weight, a_.q.dtype) : weight);
      if (std::ssize(run) < a_.run) continue;
      b_.LocalStore(weights_.array, PlaceIn(weights_, i + 1 - a_.run),
                    a_.run > 1 ? ir::Pack(run)[0] : run[0]);
      run.clear();
    }
    const Value factor = Weight(earlier - base);
    b_.Set(maximum_, maximum);
    b_.Set(total_, (b_.Get(total_) * factor) + total);
    b_.If(part_ == part_.Like(0), [&] { b_.LocalStore(factors_, own_row_, factor); });
  }

  void Finish(tiles::Sums& sums) {
    const Value total = OfRow(b_.Get(total_), ir::Op::kAdd);
    b_.If(part_ == part_.Like(0), [&] {
      b_.LocalStore(factors_, own_row_,
                    Select(total == total.Like(0), total, total.Like(1) / total));
      if (a_.statistics[0] < 0) return;
      const Value index = (result_matrix_ * writer_.Size(a_.rows)) + real_row_;
      const Value exists = Wide(own_row_) < rows_.count;
      writer_.Store({a_.statistics[0], dtype_}, index, b_.Get(maximum_), exists);
      writer_.Store({a_.statistics[1], dtype_}, index, total, exists);
    });
    b_.Barrier();
    sums.ScaleRows(factors_);
    sums.Visit(scores_.array, kHalfRun,
               [&](Value row, std::span<const Value> columns, std::span<const Value> run) {
                 // A row that sees no key must not show the NaNs of hidden values.
                 const Value is_blind = b_.LocalLoad(factors_, row) == run[0].Like(0);
                 for (size_t i = 0; i < run.size(); ++i) {
                   writer_.Store(
                       {a_.result.storage, a_.result.dtype},
                       LocateInRow(a_.result, rows_.first + Wide(row), Wide(columns[i])),
                       Cast(Select(is_blind, run[i].Like(0), run[i]), a_.result.dtype),
                       (Wide(row) < rows_.count) & (Wide(columns[i]) < writer_.Size(a_.width)));
                 }
               });
  }

  const GenericAttention& a_;
  const Tiling& tiling_;
  const DType dtype_;
  GenericWriter writer_;
  ir::Builder& b_;
  Value chunk_, outer_, batch_, head_, result_matrix_;
  tiles::Stretch rows_;    // from the block's first to the matrix's last
  Value own_row_;          // within the block, for the softmax
  Value real_row_;         // the same in the matrix, or its last
  Value part_;             // among the row's work-items
  Value maximum_, total_;  // variables. The total is that of the work-item's own keys
  Slab queries_, keys_, values_, scores_, weights_;
  int factors_ = -1;
};

Dispatch EmitAttention(const GenericAttention& attention, std::span<const Storage> storages) {
  return AttentionEmitter(attention, storages).Emit();
}

// An axis that is absent, or seldom longer than 1, costs the kernel nothing.
GenericArray Generalize(Tensor x, KernelArguments& arguments, int32_t run) {
  constexpr size_t kOuter = 1;
  constexpr size_t kGroup = 5;
  const bool has_chunks = x.layout.rank() == 7;
  if (x.layout.rank() == 5) x = WithNewAxis(x, kGroup - 1);
  if (!has_chunks) x = WithNewAxis(x, 0);
  GenericArray array{arguments.Bind(x.storage), x.dtype, arguments.Add(x.layout.offset)};
  for (size_t axis = 0; axis < array.strides.size(); ++axis) {
    const bool is_absent =
        axis == 0 ? !has_chunks : (axis == kOuter || axis == kGroup) && x.shape()[axis] == 1;
    array.strides[axis] = is_absent ? 0 : arguments.Add(x.layout.strides[axis]);
  }
  if (run > 1) array.strides.back() = 1;
  return array;
}

bool HasVectors(const Tensor& x, std::span<const Storage> storages) {
  Access access{x.storage, x.dtype, x.layout.offset, x.layout.strides};
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    if (x.shape()[axis] == 1) access.strides[axis] = 0;
  }
  return x.shape().back() % kHalfRun == 0 &&
         SuitsVectors(access, x.layout.rank() - 1, kHalfRun, storages);
}

}  // namespace

std::optional<int64_t> GpuBlockRows(const Attention& attention, const DeviceTraits& device) {
  const std::optional<Tiling> tiling = ChooseTiling(attention, device);
  return tiling ? std::optional(tiling->rows()) : std::nullopt;
}

Dispatch AttendOnGpu(const Blocks& blocks, const DeviceTraits& device,
                     std::span<const Storage> storages) {
  const Attention& given = blocks.given;
  const std::optional<Tiling> fitting = ChooseTiling(given, device);
  if (!fitting) Fail(SW_INTERNAL, "no block of this attention fits the device");
  const Tiling& tiling = *fitting;
  std::vector<Tensor> arrays = {given.q, given.k, given.v};
  const bool has_vectors =
      tiling.has_fragments() &&
      std::ranges::all_of(arrays, [&](const Tensor& x) { return HasVectors(x, storages); });
  const int32_t run = has_vectors ? kHalfRun : 1;
  arrays.insert(arrays.end(), {blocks.result, given.mask.value_or(given.q)});
  KernelArguments arguments(storages);
  const bool has_group = given.group() > 1;
  const auto statistic = [&](size_t i) {
    return blocks.statistics ? arguments.Bind((*blocks.statistics)[i].storage) : -1;
  };
  const GenericAttention generic{
      .q = Generalize(given.q, arguments, run),
      .k = Generalize(given.k, arguments, run),
      .v = Generalize(given.v, arguments, run),
      .mask = given.mask ? Generalize(*given.mask, arguments, 1) : GenericArray(),
      .result = Generalize(blocks.result, arguments, 1),
      .statistics = {statistic(0), statistic(1)},
      .outer = given.q.shape()[0] > 1 ? arguments.Add(given.q.shape()[0]) : 1,
      .batch = arguments.Add(given.q.shape()[1]),
      .heads = arguments.Add(given.q.shape()[2]),
      .group = has_group ? arguments.Add(given.group()) : 1,
      .rows = arguments.Add(given.rows()),
      .row_blocks = arguments.Add(blocks.row_blocks()),
      .keys = arguments.Add(given.keys()),
      .chunk_keys = arguments.Add(blocks.chunk_keys),
      .features = arguments.Add(given.k.shape().back()),
      .width = arguments.Add(given.v.shape().back()),
      .scale = arguments.Add(given.scale),
      .tiling = tiling,
      .run = run,
      .is_causal = given.is_causal ? 1 : 0,
      .index_type = IndexTypeFor(storages, arrays, 2 * std::max(given.keys(), blocks.count()))};
  Dispatch dispatch = GenericDispatch(device, generic, EmitAttention, arguments);
  dispatch.group_count = blocks.count();
  dispatch.cost = blocks.cost();
  return dispatch;
}

}  // namespace sw::attention
