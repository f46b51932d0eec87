// Maps the loop indexes of a nest to the coordinates of a node that is inlined into it.
//
// This lets fusion see through slices, transposes, broadcasts and reshapes that split an axis: the
// strides with which a consumer reads a temporary are turned back into the producer's coordinates.
// If a nest reads the transpose of s1 = exp(s0), where both are row-major of shape (4, 8):
//
//   the consumer's access     s1[i0 + 8*i1]
//   Find gives the mapping    (i0, i1) -> element (i1, i0) of the node
//   Locate gives the input    s0[i0 + 8*i1]
#pragma once

#include <optional>

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

class Mapping {
 public:
  // For a nest over the node's own shape.
  static Mapping Identity(const Dims& shape);
  // Finds the mapping under which a nest with these extents reads `dense` through `access`. There
  // is none if the dtypes differ, or if a loop crosses from one axis of `dense` into the next, as
  // after a reshape that merges axes.
  static std::optional<Mapping> Find(const Access& access, const Dims& extents,
                                     const Tensor& dense);

  // Makes what was the first iteration the one with these indexes.
  void Delay(const Dims& indexes);

  // The nest's access to a tensor that has the node's shape, such as one of its inputs.
  Access Locate(const Tensor& tensor) const;

 private:
  // One iteration of a loop moves `step` elements along the node's `axis`.
  struct Loop {
    int64_t axis = 0;
    int64_t step = 0;
  };

  Dims start_;  // the node's coordinates in the first iteration
  absl::InlinedVector<Loop, 4> loops_;
};

}  // namespace sw
