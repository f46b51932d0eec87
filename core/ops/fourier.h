// The ops of discrete Fourier transforms.
#pragma once

#include "core/ops/op.h"

namespace sw {

void AddFourierOps(std::vector<Op>& ops);

}  // namespace sw
