// An elementwise op as the language of user kernels sees it.
//
// User kernels compute with the library's own ops, so that they have the same types, errors and
// bits. The op table depends on the language, since ops may be written in it. To avoid a cycle,
// whoever lowers a user kernel passes in a function that finds ops.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/compiler/graph/graph.h"

namespace sw {

// What an op computes, for the ops that the language reasons about in interval analysis, constant
// folding and index arithmetic. Each op's row in the op table states it.
enum class Arithmetic : uint8_t {
  kOther,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kRemainder,
  kPower,
  kNegate,
  kAbsolute,
  kSquare,
  kKeepsIntegers,  // the identity on integers, such as floor
  kMinimum,
  kMaximum,
  kClip,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kEqual,
  kNotEqual,
  kLogical,
  kAnd,
  kOr,
  kXor,
  kInvert,
  kShiftLeft,
  kShiftRight,
};

struct ElementwiseOp {
  const char* name;
  size_t arity;
  Arithmetic arithmetic;
  // For `keeps_scalars`, see OpCall.
  std::function<Operand(Graph&, std::span<const Operand>, bool keeps_scalars)> build;
};

// Gives null unless there is an elementwise op of that name that takes only numbers.
using FindElementwiseOp = const ElementwiseOp* (*)(std::string_view name);

}  // namespace sw
