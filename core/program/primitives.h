// The ops that only programs have: those behind the C interface's view functions, and the steps
// that a trace adds by itself.
#pragma once

#include "core/ops/op.h"

namespace sw::program {

// One of the view functions, with its arguments.
struct ViewChange {
  enum class Kind : uint8_t { kSlice, kTranspose, kReshape, kBroadcast };

  Layout Apply(const Layout& layout) const;
  // It takes an array and `numbers`.
  const Op& op() const;

  Kind kind;
  Dims numbers;  // the axis, start, stop and step; the axes; or the shape
};

// Whether a view repeats elements of the array that it was made of, and so is read-only.
inline bool AddsElements(const Layout& before, const Layout& after) {
  return after.count() > before.count();
}

// allocate(shape, dtype): a row-major array with unspecified contents.
const Op& AllocateOp();
// snapshot(x): a copy of an array, or a number itself.
const Op& SnapshotOp();
// assign(x): writes x to a destination of its shape.
const Op& AssignOp();

}  // namespace sw::program
