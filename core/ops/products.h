// What the ops that multiply two arrays share.
#pragma once

#include "core/ops/op.h"

namespace sw {

struct TypedFactors {
  Tensor first;
  Tensor second;
  DType dtype;  // of the sums and the result
};

// The call's first two arguments, rounded to the dtype that it asks for if that is narrower.
TypedFactors FactorsOf(const OpCall& call, size_t dtype_parameter);

}  // namespace sw
