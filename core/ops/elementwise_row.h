// What a row of the table of elementwise ops holds, and how it becomes a node of a graph.
#pragma once

#include <complex>

#include "core/ops/op.h"

namespace sw::elementwise {

// How the dtypes that an op computes in and gives follow from its operands' common dtype.
enum class Rule : uint8_t {
  kAny,
  kNumeric,     // refuses bool
  kBoolAsInt8,  // as NumPy, which has no loop for bool
  kIntegral,    // refuses floats
  kShift,       // both of the last two
  kQuotient,    // integers become the default float
  kInexact,     // integers become the smallest float that holds them
  kMagnitude,   // a complex operand gives a real result
  kComparison,  // the result is bool, as with the next two
  kPredicate,
  kLogical,  // operands become bool
};

// How one element is computed. An op without a function for complex numbers refuses them.
struct Element {
  ElementFunction real;
  ElementFunction complex = nullptr;
};

// What Python's operator does with numbers alone, for the ops that it has one for.
struct Operator {
  double (*on_floats)(double, double) = nullptr;
  Complex (*on_complex)(Complex, Complex) = nullptr;
};

// From a lambda that takes two doubles, or two of std::complex.
template <typename Lambda>
constexpr Operator OnBoth(Lambda lambda) {
  return {lambda, [](Complex a, Complex b) {
            const std::complex<double> result =
                Lambda()(std::complex(a.real, a.imaginary), std::complex(b.real, b.imaginary));
            return Complex{result.real(), result.imag()};
          }};
}

struct Variant {
  ElementFunction function;
  int cost;
};

// An op's name, and what it computes if the kernel language reasons about that.
struct Identity {
  constexpr Identity(const char* name, Arithmetic arithmetic = Arithmetic::kOther)
      : name(name), arithmetic(arithmetic) {}

  const char* name;
  Arithmetic arithmetic;
};

struct Row {
  Identity id;
  const char* summary;
  int arity;
  Rule rule;
  int cost;  // roughly the instructions for a real element
  Element element;
  Operator on_numbers = {};
  // May give another function, from the dtype that the op computes in and its last operand.
  std::optional<Variant> (*choose_variant)(DType, const Operand&) = nullptr;
};

Operand Build(const Row& row, const OpCall& call);

// The ops that no row can describe.
Operand BuildWhere(const OpCall& call);
Operand BuildClip(const OpCall& call);
Operand BuildLdexp(const OpCall& call);
Operand BuildReal(const OpCall& call);
Operand BuildImag(const OpCall& call);

}  // namespace sw::elementwise
