// Which element of a node each iteration of a loop nest stands for.
//
// This is what lets fusion see through slices, transposes, broadcasts and splitting reshapes: the
// strides with which a consumer reads a temporary are turned back into the producer's coordinates.
#pragma once

#include <optional>

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

class Mapping {
 public:
  // For a nest over the node's own shape.
  static Mapping Identity(const Dims& shape);
  // The mapping under which the dense tensor is read as `access` reads it; nothing if some loop
  // crosses from one of its axes into the next.
  static std::optional<Mapping> Find(const Access& access, const Dims& extents,
                                     const Tensor& dense);

  // Of a tensor with the node's shape.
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
