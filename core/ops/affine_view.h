// The op behind diagonals, sliding windows and NumPy's as_strided: a view whose index is a linear
// function of the result's. It is stated in indexes and not in strides, so it suits any layout and
// never reaches memory that its argument lacks. For a matrix x, and a vector v of length 5:
//
//   affine_view(x, (n,), [[1, 1]])[i]         is x[i, i]
//   affine_view(v, (3, 3), [[1], [1]])[i, j]  is v[i + j]
#pragma once

#include "core/ops/op.h"

namespace sw {

Op AffineViewOp();

}  // namespace sw
