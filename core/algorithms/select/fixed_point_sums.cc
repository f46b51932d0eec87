// Reproducible sums by key without a sort. Integer addition is exact in any order, so floats are
// added as fixed-point numbers, by atomics on 32-bit words.
//
// Each key has two accumulators, for the magnitudes of its positive and of its negative weights. A
// first pass finds the greatest magnitude in each. The second adds the weights with 63 bits after
// the leading bit of the greater of those, which is more than a float64 sum keeps. The accumulators
// are subtracted word by word, so neither their rounding nor their overflow shows. An infinity or a
// NaN is the greatest magnitude, and then stands for its accumulator's sum.

#include "core/algorithms/select/bins.h"
#include "core/algorithms/select/tally.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

constexpr DType kWord = DType::kUint32;

// The leading word of a float's magnitude. Those of NaNs exceed an infinity's.
Value LeadingWord(Value x) {
  const Value bits = Bitcast(x, UnsignedOfBits(Bits(x.type())));
  const Value word = Convert(bits >> bits.Like(Bits(x.type()) - 32), kWord);
  return Select(IsNan(x), word.Like(INT32_MAX), word & word.Like(INT32_MAX));
}

Value FromLeadingWord(Value word, DType type) {
  const Value bits = Convert(word, UnsignedOfBits(Bits(type)));
  return Bitcast(bits << bits.Like(Bits(type) - 32), type);
}

// The exponent field within a leading word.
Value ExponentMask(Value word, DType type) {
  return word.Like(type == DType::kFloat32 ? 0x7F800000 : 0x7FF00000);
}

// The leading word of the normal power of two that a magnitude is less than twice of.
Value UnitOf(Value word, DType type) {
  const Value mask = ExponentMask(word, type);
  return Max(word & mask, mask & (word.Like(0) - mask));
}

// The weight's magnitude in 2^-63 of the unit, as two words.
std::vector<Value> ToFixedPoint(Value weight, Value greatest) {
  const DType type = weight.type();
  const Value twice_inverse =
      FromLeadingWord(ExponentMask(greatest, type) - UnitOf(greatest, type), type);
  const Value scaled = Abs(weight) * twice_inverse * weight.Like(0x1p30);
  const Value finite = Select(IsNan(scaled), weight.Like(0), scaled);
  const Value high = Floor(finite);
  return {Convert((finite - high) * weight.Like(0x1p32), kWord), Convert(high, kWord)};
}

// From the total as a float, the greatest magnitude, and any number of the weights' type.
Value FromFixedPoint(E x) {
  const auto& [total, greatest, weight] = x;
  const Value unit = FromLeadingWord(UnitOf(greatest, weight.type()), weight.type());
  return Select(greatest < ExponentMask(greatest, weight.type()),
                total * total.Like(0x1p-63) * Convert(unit, total.type()), total.Like(0));
}

// From the greatest magnitudes of both signs, and any number of the weights' type: the sum of the
// infinities and NaNs.
Value SumOfSpecials(E x) {
  const auto special = [type = x[2].type()](Value greatest) {
    const Value is_finite = greatest < ExponentMask(greatest, type);
    return FromLeadingWord(Select(is_finite, greatest.Like(0), greatest), type);
  };
  return special(x[0]) - special(x[1]);
}

// `words_of` takes the weight and its accumulator, of which a key has two if weights are floats.
using WordsOf = std::function<std::vector<Value>(DispatchWriter&, Value, Value)>;

Tally TallyOf(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& weights,
              const Tensor& table, const WordsOf& words_of) {
  const auto begin = [=](DispatchWriter& writer, Value /*row*/) -> TallyEntryOf {
    const Value limit = writer.Size(key_count);
    return [=, &writer](std::span<const Value> elements) -> TallyEntry {
      const Value key = Convert(elements[0], limit.type());
      const Value weight = elements[1];
      Value bin = Min(key, limit - writer.Index(1));
      if (IsFloat(weight.type())) bin = bin + bin + Convert(weight < weight.Like(0), bin.type());
      return {bin, key < limit, words_of(writer, weight, bin)};
    };
  };
  const Dims row = {1, keys.shape()[0]};
  return {{Reshaped(graph, keys, row), Reshaped(graph, weights, row)}, table, begin};
}

Tensor IntegerSums(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& weights) {
  const DType type = graph.device().DefaultInteger();
  const Tensor table = Filled(graph, {1, key_count}, type, false);
  const auto words_of = [type](DispatchWriter& /*writer*/, Value weight, Value /*bin*/) {
    const Value wide = Convert(weight, type);
    std::vector words = {Convert(wide, kWord)};
    if (Bits(type) == 64) words.push_back(Convert(wide >> wide.Like(32), kWord));
    return words;
  };
  AddTally(graph, TallyOf(graph, keys, key_count, weights, table, words_of));
  return Flattened(graph, table);
}

// The table is (1, accumulators, words).
Tensor ReadSums(Graph& graph, const Tensor& table, const Tensor& greatest, DType of_weights) {
  const DType type = graph.device().DefaultFloat();
  const int64_t key_count = table.shape()[1] / 2;
  const int64_t words = table.shape()[2];
  Tensor total = Filled(graph, {}, type, false);
  for (int64_t word = words - 1; word >= 0; --word) {
    const auto digits = [&](int64_t sign) {
      return table.WithLayout({{key_count}, {2 * words}, (sign * words) + word});
    };
    total = Compute(graph, type, type, {total, digits(0), digits(1)},
                    [](E x) { return (x[0] * x[0].Like(0x1p32)) + (x[1] - x[2]); });
  }
  const Input positive = {greatest.WithLayout({{key_count}, {2}, 0}), kWord};
  const Input negative = {greatest.WithLayout({{key_count}, {2}, 1}), kWord};
  const Input any_weight = {Scalar(false), of_weights};
  const Tensor most =
      Compute(graph, kWord, {positive, negative}, [](E x) { return Max(x[0], x[1]); });
  return Compute(
      graph, type, type,
      {Compute(graph, type, {{total, type}, {most, kWord}, any_weight}, FromFixedPoint, 8),
       Compute(graph, of_weights, {positive, negative, any_weight}, SumOfSpecials, 6)},
      [](E x) { return x[0] + x[1]; });
}

}  // namespace

Tensor FixedPointSums(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& weights) {
  if (!IsFloat(weights.dtype)) return IntegerSums(graph, keys, key_count, weights);
  const int64_t accumulators = 2 * key_count;
  const Tensor greatest = Filled(graph, {1, accumulators}, kWord, false);
  Tally maxima = TallyOf(graph, keys, key_count, weights, greatest,
                         [](DispatchWriter& /*writer*/, Value weight, Value /*bin*/) {
                           return std::vector{LeadingWord(weight)};
                         });
  maxima.kind = ir::Atomic::Kind::kMax;
  AddTally(graph, maxima);

  const int64_t words = 2 + (ItemSize(IndexTypeFor(keys.shape()[0])) / ItemSize(kWord));
  const Tensor table = Filled(graph, {1, accumulators, words}, kWord, false);
  Tally sums = TallyOf(graph, keys, key_count, weights, table,
                       [greatest](DispatchWriter& writer, Value weight, Value bin) {
                         const Value other = writer.Load(greatest, bin ^ bin.Like(1));
                         return ToFixedPoint(weight, Max(writer.Load(greatest, bin), other));
                       });
  sums.reads = {greatest};
  AddTally(graph, sums);

  return ReadSums(graph, table, greatest, ComputedAs(weights.dtype));
}

int64_t FixedPointBytes(DType weights) { return IsFloat(weights) ? 40 : 8; }

Tensor FixedPointSumsOfRows(Graph& graph, const Tensor& keys, int64_t key_count,
                            const Tensor& rows) {
  Dims shape = rows.shape();
  const int64_t width = rows.layout.count() / std::exchange(shape[0], key_count);
  const DType type = IndexTypeFor(key_count * width);
  const Tensor places = Compute(
      graph, type, type, {WithNewAxis(keys, 1), width, graph.Iota(width)},
      [](E x) { return (x[0] * x[1]) + x[2]; }, 2);
  const Tensor sums =
      FixedPointSums(graph, Flattened(graph, places), key_count * width, Flattened(graph, rows));
  return Reshaped(graph, sums, shape);
}

}  // namespace sw
