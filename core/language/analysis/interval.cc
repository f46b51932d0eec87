#include "core/language/analysis/interval.h"

namespace sw::language {
namespace {

using absl::int128;
using Result = std::optional<Interval>;

int128 Magnitude(const Interval& a) { return std::max(-a.lowest, a.highest); }

// For a function that is monotonic in each operand.
template <typename Function>
Interval AtCorners(const Interval& a, const Interval& b, const Function& function) {
  const auto [lowest, highest] =
      std::minmax({function(a.lowest, b.lowest), function(a.lowest, b.highest),
                   function(a.highest, b.lowest), function(a.highest, b.highest)});
  return {lowest, highest};
}

int128 FloorQuotient(int128 a, int128 b) {
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Result Product(const Interval& a, const Interval& b) {
  if (std::min(Magnitude(a), Magnitude(b)) > int128{1} << 62) return std::nullopt;
  return AtCorners(a, b, [](int128 x, int128 y) { return x * y; });
}

Interval Quotient(const Interval& a, const Interval& b) {
  if (b.lowest > 0 || b.highest < 0) return AtCorners(a, b, FloorQuotient);
  if (b.is_point()) return {};
  return {a.lowest >= 0 && b.lowest >= 0 ? 0 : -Magnitude(a), Magnitude(a)};
}

Interval Remainder(const Interval& a, const Interval& b) {
  if (a.is_point() && b.is_point() && b.lowest != 0) {
    const int128 rest = a.lowest - (FloorQuotient(a.lowest, b.lowest) * b.lowest);
    return {rest, rest};
  }
  return {std::min<int128>(b.lowest + 1, 0), std::max<int128>(b.highest - 1, 0)};
}

Result Power(const Interval& base, const Interval& exponent) {
  if (!exponent.is_point() || !Interval{0, 64}.Contains(exponent)) return std::nullopt;
  Result power = Interval{1, 1};
  for (int i = 0; power && i < exponent.lowest; ++i) {
    if (Magnitude(*power) > MaxOf(DType::kUint64)) return std::nullopt;
    power = Product(*power, base);
  }
  return power;
}

Interval Bitwise(Arithmetic op, const Interval& a, const Interval& b) {
  if (a.is_point() && b.is_point()) {
    const int128 bits = op == Arithmetic::kAnd  ? a.lowest & b.lowest
                        : op == Arithmetic::kOr ? a.lowest | b.lowest
                                                : a.lowest ^ b.lowest;
    return {bits, bits};
  }
  if (op == Arithmetic::kAnd && (a.lowest >= 0 || b.lowest >= 0)) {
    return {0,
            std::min(a.lowest >= 0 ? a.highest : b.highest, b.lowest >= 0 ? b.highest : a.highest)};
  }
  const Interval both = a.Including(b);
  int128 past = 1;
  while (!Interval{-past, past - 1}.Contains(both)) past *= 2;
  return {both.lowest < 0 ? -past : 0, past - 1};
}

Result Shift(bool is_left, const Interval& a, const Interval& count) {
  if (!Interval{0, 63}.Contains(count)) {
    return is_left ? std::nullopt : Result(a.Including({}));
  }
  return AtCorners(a, count, [&](int128 x, int128 n) {
    const int128 factor = int128{1} << static_cast<int>(n);
    return is_left ? x * factor : FloorQuotient(x, factor);
  });
}

Interval Least(const Interval& a, const Interval& b) {
  return {std::min(a.lowest, b.lowest), std::min(a.highest, b.highest)};
}
Interval Greatest(const Interval& a, const Interval& b) {
  return {std::max(a.lowest, b.lowest), std::max(a.highest, b.highest)};
}

Result Unary(Arithmetic op, const Interval& a) {
  if (op == Arithmetic::kNegate) return Interval{-a.highest, -a.lowest};
  if (op == Arithmetic::kInvert) return Interval{-a.highest - 1, -a.lowest - 1};
  if (op == Arithmetic::kAbsolute)
    return Interval{std::max<int128>({a.lowest, -a.highest, 0}), Magnitude(a)};
  if (op == Arithmetic::kSquare) return Product(a, a);
  if (op == Arithmetic::kKeepsIntegers) return a;
  return std::nullopt;
}

Result Binary(Arithmetic op, const Interval& a, const Interval& b) {
  if (op == Arithmetic::kAdd) return Interval{a.lowest + b.lowest, a.highest + b.highest};
  if (op == Arithmetic::kSubtract) return Interval{a.lowest - b.highest, a.highest - b.lowest};
  if (op == Arithmetic::kMultiply) return Product(a, b);
  if (op == Arithmetic::kFloorDivide) return Quotient(a, b);
  if (op == Arithmetic::kRemainder) return Remainder(a, b);
  if (op == Arithmetic::kPower) return Power(a, b);
  if (op == Arithmetic::kMinimum) return Least(a, b);
  if (op == Arithmetic::kMaximum) return Greatest(a, b);
  if (op == Arithmetic::kShiftLeft) return Shift(true, a, b);
  if (op == Arithmetic::kShiftRight) return Shift(false, a, b);
  if (op == Arithmetic::kAnd || op == Arithmetic::kOr || op == Arithmetic::kXor)
    return Bitwise(op, a, b);
  return std::nullopt;
}

}  // namespace

Result ResultInterval(Arithmetic op, std::span<const Interval> operands) {
  if (operands.size() == 1) return Unary(op, operands[0]);
  if (operands.size() == 2) return Binary(op, operands[0], operands[1]);
  return op == Arithmetic::kClip ? Result(Least(Greatest(operands[0], operands[1]), operands[2]))
                                 : std::nullopt;
}

Interval Widened(const Interval& interval, const Interval& to_include, DType type) {
  const Interval limits = Interval::Of(type);
  const Interval narrow = Interval::Of(DType::kInt32).Within(limits);
  Interval wide = interval;
  if (to_include.highest > wide.highest) {
    wide.highest = to_include.highest <= narrow.highest ? narrow.highest : limits.highest;
  }
  for (const int128 step : {int128{0}, int128{-1}, narrow.lowest, limits.lowest}) {
    if (to_include.lowest < wide.lowest && step <= to_include.lowest) wide.lowest = step;
  }
  return wide;
}

}  // namespace sw::language
