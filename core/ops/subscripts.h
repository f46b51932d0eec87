// einsum's notation. For the shapes (5, 2, 3) and (3, 1), "...ij,jk" has these labels:
//
//   operands  {e, i, j} and {j, k}     where e is the one axis of the ellipsis
//   output    {e, i, k}
//   extents   e = 5, i = 2, j = 3, k = 1
#pragma once

#include <string_view>

#include "core/algorithms/product/contraction_path.h"

namespace sw {

struct Subscripts {
  std::vector<Dims> operands;  // a label for each axis
  Dims output;
  Dims extents;  // by label, once those of 1 are broadcast
};

// Fails unless the text is valid and fits the shapes.
Subscripts ParseSubscripts(std::string_view text, std::span<const Dims> shapes);

inline LabelSet SetOfLabels(DimSpan labels) {
  LabelSet set;
  for (const int64_t label : labels) set.set(label);
  return set;
}

}  // namespace sw
