// Copies an array of CUDA's into our memory on the same GPU.
#pragma once

#include "core/exchange/cuda_api.h"
#include "core/memory/view.h"

namespace sw::cuda {

// A new dense array on `device`, which has a Gpu, made by one copy. That starts after all the work
// in the GPU's context so far, and has ended on return. `first` is the address of the first
// element.
Ref<View> CopyIn(Device& device, DType dtype, const Layout& layout, Address first);

}  // namespace sw::cuda
