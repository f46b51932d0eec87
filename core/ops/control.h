// The ops that have regions. Only programs hold them: callers use core/function/control.h.
//
//   while_loop(state)              regions: keep_going(state...) -> flag, body(state...) -> state
//   fori_loop(start, stop, state)  regions: body(i, state...) -> state
//   cond(flag)                     regions: if_true() -> results, if_false() -> results
#pragma once

#include "core/ops/op.h"

namespace sw {

std::span<const Op> ControlOps();

// The checks that calls outside a trace share with these ops.

struct ArrayType {
  DType dtype;
  Dims shape;
};
using ArrayTypes = std::vector<ArrayType>;

// Fails unless the body of a loop has returned what it was given.
void CheckState(const ArrayTypes& given, const ArrayTypes& returned);
// Fails unless it has one element.
void CheckFlag(DimSpan shape);
// Fails unless it is an integer of rank 0.
void CheckBound(const ArrayType& type);

}  // namespace sw
