// Lowers the operators and math functions of a user kernel.
//
// Python's numbers are weakly typed: as in NumPy, they adapt to the dtypes that they meet, and
// arithmetic among them gives Python's types. Constants are folded, and each integer result carries
// its interval (analysis/interval.h).
#pragma once

#include <initializer_list>
#include <span>

#include "core/language/lowering/number.h"

namespace sw::language {

// Applies the elementwise op of that name.
Number Apply(Context& context, std::string_view name, std::span<const Number> operands);
inline Number Apply(Context& context, std::string_view op, std::initializer_list<Number> operands) {
  return Apply(context, op, std::span(operands.begin(), operands.size()));
}

// `op` is the name of one of the six comparisons.
Condition Compare(Context& context, std::string_view op, const Number& a, const Number& b);
Condition IsNonzero(Context& context, const Number& number);
Number ToNumber(const Context& context, const Condition& condition);

// `a` where the condition holds and `b` elsewhere, in the type that a + b would have.
Number Choose(Context& context, const Condition& condition, const Number& a, const Number& b);

}  // namespace sw::language
