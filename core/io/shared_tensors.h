// Chooses the tensors that store a set of arrays in a .stridewise file. Arrays that share memory
// are views of one tensor, and so share it again once they are loaded.
#pragma once

#include <span>
#include <vector>

#include "core/io/contents.h"

namespace sw::io {

// Where an array's elements are in the file.
struct TensorPlace {
  size_t tensor;
  uint64_t byte_offset;  // of its first element
  Dims strides;
};

struct SharedTensors {
  std::vector<Ref<View>> tensors;   // row-major, and of dtypes that .safetensors has
  std::vector<TensorPlace> places;  // one for each array
};

// A tensor is the arrays' own memory where that has no gaps to close, and otherwise a copy.
SharedTensors ShareTensors(std::span<const Ref<View>> arrays);

}  // namespace sw::io
