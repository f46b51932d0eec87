// How the types of a module lie in memory.
#pragma once

#include "core/native/program.h"
#include "core/native/spirv/module.h"

namespace sw::native {

// Unknown unless the instruction declares a bool, an integer or a float.
NumberType ScalarType(const Instruction& type, bool is_kernel_flavour);

// Sizes saturate. One that is not a constant counts as 0.
struct Extent {
  NumberType type;
  uint64_t bytes = 0;    // up to a last array of any length, if there is one
  uint64_t payload = 0;  // likewise, without gaps
  uint64_t alignment = 1;
  uint64_t element_bytes = 0;  // of that last array
  uint64_t padded_bytes = 0;   // the stride of an array or matrix in it that has gaps, or else 0
};

inline uint64_t RoundUp(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

// By the id of each type. Layout is by decoration where there is one. Else it is as in OpenCL C, or
// as Vulkan counts a shader's local memory: by std430, with bools of 4 bytes.
std::map<Id, Extent> MeasureTypes(const Module& module, const Index& index);

}  // namespace sw::native
