// Roots of unity, which an FFT calls twiddle factors. Angles are reduced in integers, so a root has
// the accuracy of its dtype at any length, and needs no wider one.
//
// A negative period goes clockwise, as the forward transform does.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw::fft {

// exp(2 pi i turn / period), for a turn from 0 up to the period's magnitude.
Complex Root(int64_t turn, int64_t period);

// The same for each of the turns, which may also lie a few periods outside that range.
Tensor Roots(Graph& graph, const Tensor& turns, int64_t period, DType dtype);

// The same within a kernel, for an integer of the IR.
ir::Value RootOfTurn(ir::Value turn, int64_t period, DType dtype);

// exp(pi i j^2 / period) for each j of the positions, which are below the period's magnitude.
Tensor Chirp(Graph& graph, const Tensor& positions, int64_t period, DType dtype);

// The narrowest integer dtype in which the turns of a period can be computed.
DType TurnType(int64_t period);

}  // namespace sw::fft
