#include "core/algorithms/fft/roots.h"

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>

#include "core/algorithms/tensors.h"

namespace sw::fft {
namespace {

using ir::Value;

constexpr long double kRightAngle = std::numbers::pi_v<long double> / 2;

// The sum of (-square)^k / (first + 2k)! for k from 1 on, which is what the Taylor series of the
// cosine or of sin(x) / x adds to 1. It is exact to rounding for angles of up to pi / 4.
Value TaylorTail(Value square, int first) {
  const int terms = square.type() == DType::kFloat32 ? 5 - first : 8;
  const auto coefficient = [&](int k) {
    double product = 1;
    for (int factor = 2; factor <= first + (2 * k); ++factor) product *= factor;
    return square.Like((k % 2 == 0 ? 1 : -1) / product);
  };
  Value sum = coefficient(terms);
  for (int k = terms - 1; k > 0; --k) sum = Fma(sum, square, coefficient(k));
  return sum * square;
}

// The elements are the turn, the period, and a right angle over the period as the sum of a complex
// number's parts. The integers may wrap, since the difference that is left is small.
Value RootOfElements(E x) {
  const auto& [turn, period, step] = x;
  const Value estimate = Convert(turn, PartOf(step.type())) * step.real();
  const Value nearest =
      Floor(Fma(estimate, estimate.Like(8 / std::numbers::pi), estimate.Like(0.5)));
  const Value quadrant = Convert(nearest, turn.type());
  const Value rest = Convert((turn * turn.Like(4)) - (quadrant * period), estimate.type());
  const Value angle = Fma(rest, step.real(), rest * step.imaginary());
  const Value cosine = angle.Like(1) + TaylorTail(angle * angle, 0);
  const Value sine = Fma(angle, TaylorTail(angle * angle, 1), angle);
  const auto has = [&](int bit) { return (quadrant & turn.Like(bit)) != turn.Like(0); };
  const Value turned = Select(has(1), Value(-sine, cosine), Value(cosine, sine));
  return Select(has(2), -turned, turned);
}

// The square of a position, less about as many periods as it holds. The third element's real part
// is the period's reciprocal.
Value ReducedSquare(E x) {
  const auto& [position, period, reciprocal] = x;
  const Value rounded = Convert(position, PartOf(reciprocal.type()));
  const Value periods = Convert(rounded * reciprocal.real() * rounded, position.type());
  return (position * position) - (periods * period);
}

// A right angle over the period, as the sum of the result's parts in the dtype.
Complex StepOf(int64_t period, DType dtype) {
  const long double step = kRightAngle / period;
  const double high =
      dtype == DType::kComplex64 ? static_cast<float>(step) : static_cast<double>(step);
  return {high, static_cast<double>(step - high)};
}

}  // namespace

Complex Root(int64_t turn, int64_t period) {
  const int64_t whole = std::abs(period);
  const int64_t quadrant = ((4 * turn) + (whole / 2)) / whole;
  const long double angle = kRightAngle * ((4 * turn) - (quadrant * whole)) / whole;
  auto cosine = static_cast<double>(std::cos(angle));
  auto sine = static_cast<double>(std::sin(angle));
  for (int64_t i = 0; i < quadrant; ++i) cosine = -std::exchange(sine, cosine);
  return {cosine, period < 0 ? -sine : sine};
}

Tensor Roots(Graph& graph, const Tensor& turns, int64_t period, DType dtype) {
  constexpr int kCost = 40;
  const DType type = TurnType(period);
  return Compute(graph, dtype, {{turns, type}, {period, type}, {StepOf(period, dtype), dtype}},
                 RootOfElements, kCost);
}

Value RootOfTurn(Value turn, int64_t period, DType dtype) {
  const auto [high, low] = StepOf(period, dtype);
  const auto part = [&](double number) { return turn.builder().Number(PartOf(dtype), number); };
  return RootOfElements(
      {turn, turn.Like(static_cast<double>(period)), Value(part(high), part(low))});
}

Tensor Chirp(Graph& graph, const Tensor& positions, int64_t period, DType dtype) {
  const int64_t whole = 2 * period;
  const DType type = TurnType(whole);
  const Complex reciprocal = {1 / static_cast<double>(whole), 0};
  const Tensor turns = Compute(graph, type, {{positions, type}, {whole, type}, {reciprocal, dtype}},
                               ReducedSquare, 7);
  return Roots(graph, turns, whole, dtype);
}

// Below this limit, what ReducedSquare leaves in float32 fits 31 bits.
DType TurnType(int64_t period) {
  return std::abs(period) < int64_t{1} << 27 ? DType::kInt32 : DType::kInt64;
}

}  // namespace sw::fft
