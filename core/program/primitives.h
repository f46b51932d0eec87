// The ops that only programs have: those behind the C interface's view functions, and the steps
// that a trace adds by itself. Saved programs name them, so they stay as they are.
#pragma once

#include "core/ops/op.h"

namespace sw::program {

// One of the view functions, with its arguments.
struct ViewChange {
  enum class Kind : uint8_t { kSlice, kTranspose, kReshape, kBroadcast, kSelect };

  Layout Apply(const Layout& layout) const;
  // It takes an array, and then `numbers` one by one or as a list.
  const Op& op() const;

  Kind kind;
  // The axis, start, stop and step; the axes; the shape; or the axis and the index along it.
  Dims numbers;
};

// Whether a view repeats elements of the array that it was made of, and so is read-only.
inline bool AddsElements(const Layout& before, const Layout& after) {
  return after.count() > before.count();
}

// They follow the view functions in PrimitiveOps.
enum class Primitive : uint8_t {
  kAllocate = 5,  // allocate(shape, dtype): a row-major array with unspecified contents
  kSnapshot,      // snapshot(x): a copy of an array, or a number itself
  kAssign,        // assign(x): writes x to a destination of its shape
  kNumber,        // number(x): a constant as a value; a size if it is an integer, and else a float
  kExtent,        // extent(x, axis): a size
  kExpectShape,   // expect_shape(x, shape): fails unless x has those extents that are not -1
  kExpectEqual,   // expect_equal(a, b): fails unless two sizes are equal
  kExpectDisjoint,  // expect_disjoint(a, b): fails if two arrays may share memory
  kViewIndex,       // view.index(x, indices): as index, with indexes of rank 0, but a view
  kViewIndices,     // view.indices(x, indices): copies of such indexes, which it checks
  kViewDType,       // view.dtype(x, dtype): the same memory as another dtype
};

std::span<const Op> PrimitiveOps();
inline const Op& OpOf(Primitive primitive) {
  return PrimitiveOps()[static_cast<size_t>(primitive)];
}

}  // namespace sw::program
