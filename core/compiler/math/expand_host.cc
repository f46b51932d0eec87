#include "core/compiler/ir/hints.h"
#include "core/compiler/math/expand.h"
#include "core/compiler/math/functions.h"
#include "core/compiler/math/power.h"

namespace sw::math {
namespace {

using ir::Op;
using ir::Value;

// While the quotient's whole part fits the significand, one fused multiply-add gives the remainder
// exactly. It is negative if the quotient was rounded up to a whole number.
template <typename R>
symbolic::Attempt<R> TryRemainder(R a, R b) {
  const R quotient = Floor(Abs(a) / Abs(b));
  const R rest = Fnma(quotient, Abs(b), Abs(a));
  const R magnitude = Select(rest < 0, rest + Abs(b), rest);
  return {WithSign(Abs(magnitude), a),
          (quotient < TwoTo(R::Format::kFractionBits)) & (magnitude >= 0)};
}

template <typename T>
Expansion ExpandExactly(Op op, Value a, Value b) {
  using R = symbolic::Number<T, symbolic::Division::kExact>;
  if (op == Op::kRem) return Tried(TryRemainder<R>(a, b));
  // The arguments that underflow are too common for a call, and cost only a few more instructions.
  return ExpandFunction<R>(op, a, b, op == Op::kExp ? Path::kWhole : Path::kShort);
}

}  // namespace

ir::Kernel ExpandForHost(const ir::Kernel& kernel, bool inlines_functions) {
  return Rewrite(kernel, [&](ir::Builder& b, const ir::Instruction& old, const auto& in) {
    if (old.op == Op::kPow && IsInteger(old.type)) return symbolic::IntegerPower(in[0], in[1]);
    if (!IsFloat(old.type) || !inlines_functions) return Value();
    const auto [value, valid] = old.type == DType::kFloat32
                                    ? ExpandExactly<float>(old.op, in[0], in[1])
                                    : ExpandExactly<double>(old.op, in[0], in[1]);
    if (!valid.exists()) return value;
    const Value result = b.Variable(value);
    ir::IfRarely(~valid, [&] { b.Set(result, b.Emit(old.op, old.type, in[0], in[1])); });
    return b.Get(result);
  });
}

}  // namespace sw::math
