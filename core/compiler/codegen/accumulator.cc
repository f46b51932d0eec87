#include "core/compiler/codegen/accumulator.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/inner_loops.h"

namespace sw {

using ir::Op;
using ir::Value;

namespace {

bool IsIntegral(DType dtype) { return dtype == DType::kBool || IsInteger(dtype); }

// Looks through a cast between integers that changes no value.
int NarrowSource(const LoopNest& nest, int term) {
  const Term& cast = nest.terms[term];
  if (cast.kind != Term::Kind::kCast || !IsInteger(cast.dtype)) return term;
  const Term& source = nest.terms[cast.inputs[0]];
  // A position has the type of indexes, whatever its dtype.
  const bool widens = source.kind != Term::Kind::kPosition && IsIntegral(source.dtype) &&
                      Bits(source.dtype) < Bits(cast.dtype) &&
                      (IsSigned(cast.dtype) || !IsSigned(source.dtype));
  return widens ? cast.inputs[0] : term;
}

// The narrowest type of at least `fewest_bits` that combines `count` elements exactly, if that is
// narrower than `usual`.
DType ExactType(DType element, Op combine, int64_t count, int fewest_bits, DType usual) {
  if (!IsIntegral(element) || combine == Op::kMul) return usual;
  unsigned needed = element == DType::kBool ? 1 : Bits(element);
  if (combine == Op::kAdd) needed += std::bit_width(static_cast<uint64_t>(count - 1));
  const int bits = std::max(static_cast<int>(std::bit_ceil(needed)), fewest_bits);
  if (bits >= Bits(usual)) return usual;
  return IsSigned(element) ? SignedOfBits(bits) : UnsignedOfBits(bits);
}

}  // namespace

Reducer::Reducer(NestWriter& writer, int term, int64_t in_turn)
    : writer_(&writer),
      term_(&writer.generic().nest.terms[term]),
      keys_(writer.generic().nest, term_->inputs[0], term_->reduction, writer.generic().schedule),
      source_(NarrowSource(writer.generic().nest, term_->inputs[0])) {
  const Schedule& schedule = writer.generic().schedule;
  const DType element = writer.generic().nest.terms[source_].dtype;
  const Op combine = reduction().combine;
  type_ =
      ExactType(element, combine, in_turn, schedule.narrows_accumulators ? 8 : 32, keys_.type());
  team_type_ = ExactType(element, combine, in_turn * schedule.team_size, 32, keys_.type());
}

Reducer Reducer::Inner(NestWriter& writer, int term) {
  const GenericNest& generic = writer.generic();
  int64_t count = 1;
  for (size_t loop = 0; loop < generic.nest.inner_loops.size(); ++loop) {
    if ((generic.nest.terms[term].inner_axes & InnerAxis(loop)) == 0) continue;
    const InnerSchedule& inner = generic.schedule.inner_loops[loop];
    count = std::min(count * (inner.is_complete ? inner.unroll : kMostInnerIterations),
                     kMostInnerIterations);
  }
  return {writer, term, count};
}

Value Reducer::Identity() const {
  ir::Builder& builder = writer_->builder();
  if (reduction().combine == Op::kAdd) return builder.Constant(type_, 0);
  if (reduction().combine == Op::kMul) return builder.Number(type_, 1);
  const bool is_min = reduction().combine == Op::kMin;
  if (!IsFloat(type_)) return builder.Constant(type_, is_min ? MaxOf(type_) : MinOf(type_));
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return builder.Number(type_, is_min ? kInfinity : -kInfinity);
}

Value Reducer::Element(std::span<const Value> terms) const {
  const DType dtype = writer_->generic().nest.terms[source_].dtype;
  const Value value = Widen(terms[source_], dtype);
  return IsIntegral(dtype) ? Convert(value, type_) : keys_.Encode(value);
}

Value Reducer::Decode(Value total) const { return keys_.Decode(Convert(total, keys_.type())); }

Value Reducer::Result(Value total) const {
  total = Decode(total);
  if (reduction().combine == Op::kAdd && IsInexact(total.type())) {
    total = total + total.Like(0);  // Any sum starts from +0.
  }
  if (reduction().averages) {
    const Value count = writer_->Number(term_->count, PartOf(total.type()));
    const Value real = total.real() / count;
    total = IsComplex(total.type()) ? Value(real, total.imaginary() / count) : real;
  }
  return Cast(total, term_->dtype);
}

Accumulator::Accumulator(const Reducer& reducer)
    : reducer_(reducer), builder_(reducer.writer().builder()) {
  variables_.value = builder_.Variable(reducer.Identity());
  // The position starts at 0, and an item that equals the identity never replaces it. That is
  // correct: if such an item is the extreme, then all items equal it and position 0 is the answer.
  if (reducer.reduction().finds_position) {
    variables_.position = builder_.Variable(reducer.writer().Index(0));
  }
}

void Accumulator::Take(Item item, Value exists, bool comes_later) {
  const Item best = Get();
  if (!best.position.exists()) {
    if (exists.exists()) item.value = Select(exists, item.value, reducer_.Identity());
    builder_.Set(variables_.value, reducer_.Combine(best.value, item.value));
    return;
  }
  item.position = Convert(item.position, best.position.type());
  Value is_better = IsBetter(item, best, comes_later);
  if (exists.exists()) is_better = is_better & exists;
  builder_.Set(variables_.value, Select(is_better, item.value, best.value));
  builder_.Set(variables_.position, Select(is_better, item.position, best.position));
}

Accumulator::Item Accumulator::Get() const {
  return {builder_.Get(variables_.value),
          variables_.position.exists() ? builder_.Get(variables_.position) : Value()};
}

Accumulator::Item Accumulator::CombineTeam(uint32_t team_size) const {
  Item own = Get();
  if (team_size == 1) return own;
  own.value = reducer_.ForTeam(own.value);
  const Value best = TeamReduce(own.value, {reducer_.reduction().combine, team_size});
  if (!own.position.exists()) return {best};
  Value is_best = own.value == best;
  if (IsFloat(best.type())) is_best = is_best | IsNan(own.value);
  const Value none = builder_.Constant(own.position.type(), MaxOf(own.position.type()));
  return {best, TeamReduce(Select(is_best, own.position, none), {Op::kMin, team_size})};
}

// As in NumPy, a NaN beats every number, and the first of equals wins.
Value Accumulator::IsBetter(const Item& item, const Item& best, bool comes_later) const {
  const auto beats = [&](Value a, Value b) {
    const bool is_min = reducer_.reduction().combine == Op::kMin;
    if (!IsFloat(a.type())) return is_min ? a < b : a > b;
    return ~((is_min ? a >= b : a <= b) | IsNan(b));
  };
  const Value wins = beats(item.value, best.value);
  if (comes_later) return wins;
  return wins | (~beats(best.value, item.value) & (item.position < best.position));
}

}  // namespace sw
