// The elementwise ops. Each is a row of kRows: a type rule, and how one element is computed.

#include <algorithm>
#include <cmath>
#include <map>

#include "core/compiler/math/complex.h"
#include "core/compiler/math/exact.h"
#include "core/compiler/math/log_add_exp.h"
#include "core/compiler/math/special.h"
#include "core/ops/elementwise_functions.h"
#include "core/ops/elementwise_row.h"
#include "core/ops/random.h"

namespace sw {
namespace elementwise {
namespace {

namespace complex = math::complex;
namespace exact = math::exact;

using enum Arithmetic;

// One function for real and complex numbers.
constexpr Element Both(ElementFunction function) { return {function, function}; }

// clang-format off
constexpr auto kRows = std::to_array<Row>({
    {{"add", kAdd},
     "The sum x1 + x2.", 2, Rule::kAny, 1,
     Both([](E x) { return IsBool(x[0]) ? x[0] | x[1] : x[0] + x[1]; }),
     OnBoth([](auto a, auto b) { return a + b; })},
    {{"subtract", kSubtract},
     "The difference x1 - x2.", 2, Rule::kNumeric, 1,
     Both([](E x) { return x[0] - x[1]; }),
     OnBoth([](auto a, auto b) { return a - b; })},
    {{"multiply", kMultiply},
     "The product x1 * x2.", 2, Rule::kAny, 1,
     Both([](E x) { return IsBool(x[0]) ? x[0] & x[1] : x[0] * x[1]; }),
     OnBoth([](auto a, auto b) { return a * b; })},
    {{"divide", kDivide},
     "The true quotient x1 / x2.", 2, Rule::kQuotient, 6,
     {[](E x) { return x[0] / x[1]; }, Of<complex::Divide>},
     OnBoth([](auto a, auto b) { return a / b; })},
    {{"floor_divide", kFloorDivide},
     "The quotient x1 / x2, rounded down; 0 for an integer divided by 0.", 2,
     Rule::kBoolAsInt8, 120, {Of<FloorDivide>}, {FloatFloorDivide}},
    {{"remainder", kRemainder},
     "What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0.", 2,
     Rule::kBoolAsInt8, 100, {Of<Remainder>}, {FloatRemainder}},
    {"gcd", "The greatest common divisor of the integers abs(x1) and abs(x2).", 2, Rule::kShift,
     200, {Of<math::Gcd>}},
    {{"pow", kPower},
     "x1 to the power x2.", 2, Rule::kBoolAsInt8, 120, {Of<ir::Pow>, Of<complex::Pow>},
     OnBoth([](auto a, auto b) { return std::pow(a, b); }), PowerVariant},
    {{"negative", kNegate},
     "The negation -x.", 1, Rule::kNumeric, 1, Both([](E x) { return -x[0]; }),
     OnBoth([](auto a, auto) { return -a; })},
    {{"positive", kKeepsIntegers},
     "A copy of x.", 1, Rule::kNumeric, 0, Both([](E x) { return x[0]; }),
     OnBoth([](auto a, auto) { return a; })},
    {{"abs", kAbsolute},
     "The absolute value of x, which is real for a complex x.", 1, Rule::kMagnitude, 2,
     {[](E x) { return IsBool(x[0]) || IsUnsigned(x[0].type()) ? x[0] : Abs(x[0]); },
      Of<complex::Modulus>},
     {[](double a, double) { return std::abs(a); }}},
    {{"square", kSquare},
     "The product x * x.", 1, Rule::kBoolAsInt8, 1, Both([](E x) { return x[0] * x[0]; })},
    {"reciprocal", "1 / x. For integers it is rounded towards zero, and is 0 for 0.", 1,
     Rule::kBoolAsInt8, 6, Both(Of<Reciprocal>)},
    {"conj", "The complex conjugate of x.", 1, Rule::kBoolAsInt8, 1,
     {[](E x) { return x[0]; }, Of<complex::Conjugate>}},
    {{"maximum", kMaximum},
     "The larger of x1 and x2; NaN if either is.", 2, Rule::kAny, 2, {Of<Maximum>}},
    {{"minimum", kMinimum},
     "The smaller of x1 and x2; NaN if either is.", 2, Rule::kAny, 2, {Of<Minimum>}},

    {{"floor", kKeepsIntegers},
     "The largest whole number that does not exceed x.", 1, Rule::kAny, 1,
     {OfFloat<ir::Floor>}},
    {{"ceil", kKeepsIntegers},
     "The smallest whole number that is not below x.", 1, Rule::kAny, 3,
     {OfFloat<exact::Ceil>}},
    {{"trunc", kKeepsIntegers},
     "x without its fraction.", 1, Rule::kAny, 4, {OfFloat<exact::Trunc>}},
    {{"round", kKeepsIntegers},
     "The whole number nearest to x, or to each of its parts; the even one in a tie.", 1,
     Rule::kAny, 6, {OfFloat<exact::Round>, Of<complex::Round>}},
    {"sign", "x / abs(x), and 0 for 0.", 1, Rule::kNumeric, 6, {Of<Sign>, Of<complex::Sign>}},
    {"copysign", "The magnitude of x1 with the sign of x2.", 2, Rule::kInexact, 4,
     {Of<exact::CopySign>}},
    {"nextafter", "The float next to x1 in the direction of x2.", 2, Rule::kInexact, 20,
     {Of<NextAfter>}, {}, NextAfterVariant},

    {"sqrt", "The square root of x.", 1, Rule::kInexact, 6, {Of<ir::Sqrt>, Of<complex::Sqrt>}},
    {"cbrt", "The real cube root of x.", 1, Rule::kInexact, 70, {Of<math::Cbrt>}},
    {"hypot", "sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way.", 2,
     Rule::kInexact, 20, {Of<ir::Hypot>}},
    {"exp", "e to the power x.", 1, Rule::kInexact, 15, {Of<ir::Exp>, Of<complex::Exp>}},
    {"expm1", "exp(x) - 1, accurate near 0 too.", 1, Rule::kInexact, 25,
     {Of<ir::Expm1>, Of<complex::Expm1>}},
    {"log", "The natural logarithm of x.", 1, Rule::kInexact, 20, {Of<ir::Log>, Of<complex::Log>}},
    {"log1p", "log(1 + x), accurate near 0 too.", 1, Rule::kInexact, 30,
     {Of<ir::Log1p>, Of<complex::Log1p>}},
    {"log2", "The logarithm of x to base 2.", 1, Rule::kInexact, 25,
     {Of<ir::Log2>, Of<complex::Log2>}},
    {"log10", "The logarithm of x to base 10.", 1, Rule::kInexact, 25,
     {Of<ir::Log10>, Of<complex::Log10>}},
    {"logaddexp", "log(exp(x1) + exp(x2)), without overflow or underflow on the way.", 2,
     Rule::kInexact, 120, {Of<math::LogAddExp>}},
    {"erf", "The error function of x.", 1, Rule::kInexact, 40, {Of<ir::Erf>}},
    {"i0", "The modified Bessel function of the first kind and of order 0.", 1, Rule::kQuotient,
     150, {Of<math::BesselI0>}},

    {"sin", "The sine of x radians.", 1, Rule::kInexact, 40, {Of<ir::Sin>, Of<complex::Sin>}},
    {"cos", "The cosine of x radians.", 1, Rule::kInexact, 40, {Of<ir::Cos>, Of<complex::Cos>}},
    {"tan", "The tangent of x radians.", 1, Rule::kInexact, 50, {Of<ir::Tan>, Of<complex::Tan>}},
    {"asin", "The inverse sine of x, in radians.", 1, Rule::kInexact, 35,
     {Of<ir::Asin>, Of<complex::Asin>}},
    {"acos", "The inverse cosine of x, in radians.", 1, Rule::kInexact, 35,
     {Of<ir::Acos>, Of<complex::Acos>}},
    {"atan", "The inverse tangent of x, in radians.", 1, Rule::kInexact, 35,
     {Of<ir::Atan>, Of<complex::Atan>}},
    {"atan2", "The angle of the point (x2, x1), from -pi to pi.", 2, Rule::kInexact, 50,
     {Of<ir::Atan2>}},
    {"sinh", "The hyperbolic sine of x.", 1, Rule::kInexact, 35, {Of<ir::Sinh>, Of<complex::Sinh>}},
    {"cosh", "The hyperbolic cosine of x.", 1, Rule::kInexact, 30,
     {Of<ir::Cosh>, Of<complex::Cosh>}},
    {"tanh", "The hyperbolic tangent of x.", 1, Rule::kInexact, 25,
     {Of<ir::Tanh>, Of<complex::Tanh>}},
    {"asinh", "The inverse hyperbolic sine of x.", 1, Rule::kInexact, 50,
     {Of<ir::Asinh>, Of<complex::Asinh>}},
    {"acosh", "The inverse hyperbolic cosine of x.", 1, Rule::kInexact, 50,
     {Of<ir::Acosh>, Of<complex::Acosh>}},
    {"atanh", "The inverse hyperbolic tangent of x.", 1, Rule::kInexact, 45,
     {Of<ir::Atanh>, Of<complex::Atanh>}},

    {{"equal", kEqual},
     "Whether x1 == x2.", 2, Rule::kComparison, 1,
     Both([](E x) { return CompareValues(ir::Op::kEqual, x[0], x[1]); })},
    {{"not_equal", kNotEqual},
     "Whether x1 != x2.", 2, Rule::kComparison, 1,
     Both([](E x) { return CompareValues(ir::Op::kNotEqual, x[0], x[1]); })},
    {{"less", kLess},
     "Whether x1 < x2.", 2, Rule::kComparison, 1,
     {[](E x) { return CompareValues(ir::Op::kLess, x[0], x[1]); }}},
    {{"less_equal", kLessEqual},
     "Whether x1 <= x2.", 2, Rule::kComparison, 1,
     {[](E x) { return CompareValues(ir::Op::kLessEqual, x[0], x[1]); }}},
    {{"greater", kGreater},
     "Whether x1 > x2.", 2, Rule::kComparison, 1,
     {[](E x) { return CompareValues(ir::Op::kLess, x[1], x[0]); }}},
    {{"greater_equal", kGreaterEqual},
     "Whether x1 >= x2.", 2, Rule::kComparison, 1,
     {[](E x) { return CompareValues(ir::Op::kLessEqual, x[1], x[0]); }}},
    {"isnan", "Whether x, or either of its parts, is NaN.", 1, Rule::kPredicate, 1,
     Both([](E x) { return CompareValues(ir::Op::kNotEqual, x[0], x[0]); })},
    {"isinf", "Whether x, or either of its parts, is infinite.", 1, Rule::kPredicate, 2,
     Both(Of<IsInf>)},
    {"isfinite", "Whether x is neither infinite nor NaN.", 1, Rule::kPredicate, 2,
     Both(Of<IsFinite>)},
    {"signbit", "Whether the sign bit of x is set, as it is in -0.0.", 1, Rule::kPredicate, 1,
     {Of<SignBit>}},

    {{"logical_and", kLogical},
     "Whether both are nonzero.", 2, Rule::kLogical, 1,
     {[](E x) { return x[0] & x[1]; }}},
    {{"logical_or", kLogical},
     "Whether either is nonzero.", 2, Rule::kLogical, 1,
     {[](E x) { return x[0] | x[1]; }}},
    {{"logical_xor", kLogical},
     "Whether exactly one is nonzero.", 2, Rule::kLogical, 1,
     {[](E x) { return x[0] ^ x[1]; }}},
    {{"logical_not", kLogical},
     "Whether x is zero.", 1, Rule::kLogical, 1, {[](E x) { return ~x[0]; }}},

    {{"bitwise_and", kAnd},
     "The bits of x1 & x2.", 2, Rule::kIntegral, 1,
     {[](E x) { return x[0] & x[1]; }}},
    {{"bitwise_or", kOr},
     "The bits of x1 | x2.", 2, Rule::kIntegral, 1, {[](E x) { return x[0] | x[1]; }}},
    {{"bitwise_xor", kXor},
     "The bits of x1 ^ x2.", 2, Rule::kIntegral, 1,
     {[](E x) { return x[0] ^ x[1]; }}},
    {{"bitwise_invert", kInvert},
     "The bits of ~x.", 1, Rule::kIntegral, 1, {[](E x) { return ~x[0]; }}},
    {{"bitwise_left_shift", kShiftLeft},
     "x1 << x2; 0 if x2 is negative or past the width.", 2, Rule::kShift, 4,
     {[](E x) { return Shift(ir::Op::kShiftLeft, x[0], x[1]); }}},
    {{"bitwise_right_shift", kShiftRight},
     "x1 >> x2; 0 or -1 if x2 is negative or past the width.", 2,
     Rule::kShift, 4, {[](E x) { return Shift(ir::Op::kShiftRight, x[0], x[1]); }}},
});
// clang-format on

}  // namespace
}  // namespace elementwise

void AddElementwiseOps(std::vector<Op>& ops) {
  constexpr sw_parameter_type kOperand = SW_PARAMETER_OPERAND;
  constexpr Op::Kind kKind = Op::Kind::kElementwise;
  const std::vector<Parameter> unary = {{"x", kOperand}};
  const std::vector<Parameter> binary = {{"x1", kOperand}, {"x2", kOperand}};
  for (const elementwise::Row& row : elementwise::kRows) {
    ops.push_back({row.id.name, row.summary, row.arity == 1 ? unary : binary,
                   [&row](const OpCall& call) { return Build(row, call); }, kKind});
    ops.back().arithmetic = row.id.arithmetic;
  }
  ops.push_back(Moving({"where",
                        "x1 where the condition is nonzero, and x2 elsewhere.",
                        {{"condition", kOperand}, {"x1", kOperand}, {"x2", kOperand}},
                        elementwise::BuildWhere,
                        kKind}));
  ops.push_back({"clip",
                 "x, raised to min and then lowered to max where those are given; NaN if any is.",
                 {{"x", kOperand}, {"min", kOperand, "None"}, {"max", kOperand, "None"}},
                 elementwise::BuildClip,
                 kKind});
  ops.back().arithmetic = Arithmetic::kClip;
  ops.push_back({"ldexp", "x1 * 2 ** x2 for an integer x2, rounded once.", binary,
                 elementwise::BuildLdexp, kKind});
  ops.push_back({"real", "A view of the real parts of x.", unary, elementwise::BuildReal, kKind});
  ops.push_back({"imag", "A view of the imaginary parts of x; read-only zeros if it is real.",
                 unary, elementwise::BuildImag, kKind});
}

const ElementwiseOp* FindKernelOp(std::string_view name) {
  static const auto* const table = [] {
    auto ops = std::make_unique<std::map<std::string_view, ElementwiseOp>>();
    const auto is_number = [](const Parameter& each) { return each.type == SW_PARAMETER_OPERAND; };
    for (const Op& op : AllOps()) {
      if (op.kind != Op::Kind::kElementwise || !std::ranges::all_of(op.parameters, is_number))
        continue;
      const auto build = [&op](Graph& graph, std::span<const Operand> operands,
                               bool keeps_scalars) {
        const std::vector<Argument> arguments(operands.begin(), operands.end());
        return op.build({.graph = graph, .arguments = arguments, .keeps_scalars = keeps_scalars})
            .front();
      };
      ops->emplace(op.name, ElementwiseOp{op.name, op.parameters.size(), op.arithmetic, build});
    }
    for (const ElementwiseOp& op : RandomKernelOps()) ops->emplace(op.name, op);
    return ops.release();
  }();
  const auto found = table->find(name);
  return found == table->end() ? nullptr : &found->second;
}

}  // namespace sw
