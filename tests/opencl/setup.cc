// Runs the hand-built kernels of tests/spirv as OpenCL C.

#include "tests/spirv/test_device.h"

namespace sw::test {

const Backend kBackend = {SW_OPENCL_PLUGIN, SW_FORMAT_OPENCL_C, CompileForOpenCl};

}  // namespace sw::test
