// An elementwise op as the kernel language sees it.
//
// Kernels compute with the library's own ops, so that they have the same types, errors and bits.
// The op table lies above the language, since ops may be written in it, so whoever lowers a kernel
// passes in the way to find an op.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "core/compiler/graph/graph.h"

namespace sw {

// What an op computes, where the language reasons about that: to bound an integer, fold constants
// or keep an index cheap. Each op's row states it.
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
  kKeepsIntegers,  // such as floor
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
