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
  // Of that last array.
  uint64_t element_bytes = 0;
  uint64_t element_payload = 0;
};

// By the id of each type. Layout is by decoration where there is one, and else as in OpenCL C.
std::map<Id, Extent> MeasureTypes(const Module& module, const Index& index);

}  // namespace sw::native
