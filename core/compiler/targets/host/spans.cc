#include "core/compiler/targets/host/spans.h"

#include <algorithm>

namespace sw::host {
namespace {

using ir::Op;

// The first lane in which base + lane exceeds `limit`, or `lanes` if there is none.
int64_t FirstAbove(int64_t base, int64_t limit, int64_t lanes) {
  return limit < base ? 0 : PrefixLength(base, limit, lanes - 1) + 1;
}

std::optional<Lanes> SpanOf(Writer& writer, const Value& condition) {
  if (!condition.is_prefix()) return condition.span;
  return Lanes{CountWhere(writer, condition, writer.all_lanes())};
}

// An empty result still has its first lane at its end.
Lanes Intersection(Writer& writer, const Lanes& a, const Lanes& b) {
  const auto apply = [&](Op op, Slot x, Slot y) {
    return writer.Apply(FindScalarOp(op, DType::kInt64), x, y);
  };
  const Slot end = b.end == writer.all_lanes() ? a.end : apply(Op::kMin, a.end, b.end);
  const Slot first = b.first == kZeroSlot ? a.first : apply(Op::kMax, a.first, b.first);
  return {.end = end, .first = first == kZeroSlot ? first : apply(Op::kMin, first, end)};
}

}  // namespace

std::optional<Lanes> FindSpan(Writer& writer, Op op, DType type, const Value& a, const Value& b) {
  if (op == Op::kAnd && type == DType::kBool && (a.span || b.span)) {
    const std::optional<Lanes> left = SpanOf(writer, a);
    const std::optional<Lanes> right = SpanOf(writer, b);
    if (left && right) return Intersection(writer, *left, *right);
  }
  const bool is_index = type == DType::kInt32 || type == DType::kInt64;
  if (op != Op::kLess || !is_index || !a.is_uniform() || b.kind != Value::Kind::kAffine ||
      b.stride != writer.Constant(1)) {
    return std::nullopt;
  }
  const Slot all = writer.all_lanes();
  return Lanes{.end = all, .first = writer.Apply(FirstAbove, b.slot, ToScalar(writer, a), all)};
}

Value Splice(Writer& writer, const Lanes& span, const Place& inside, const Place& outside) {
  const Lanes& active = writer.active();
  const Lanes taken = Intersection(writer, span, active);
  const Place out = writer.NewRegister(inside.width, Place::Kind::kVariable);
  if (taken.first != kZeroSlot) writer.Copy(out, outside, {.end = taken.first});
  writer.Copy(out, inside, taken);
  if (span.end != writer.all_lanes()) {
    writer.Copy(out, outside, {.end = active.end, .first = taken.end});
  }
  return CopyOf(writer, out);
}

Value WriteSpanSelect(Writer& writer, int width, const std::array<Value, 3>& operands) {
  const auto& [condition, inside, outside] = operands;
  if (condition.is_uniform() || writer.active().is_masked()) return {};
  const std::optional<Lanes> span = SpanOf(writer, condition);
  // A mask that is hoisted out of a loop leaves only one pass within it.
  if (!span ||
      std::max(writer.LevelOf(span->first), writer.LevelOf(span->end)) < writer.current_level()) {
    return {};
  }
  return Splice(writer, *span, ToLanes(writer, inside, width), ToLanes(writer, outside, width));
}

}  // namespace sw::host
