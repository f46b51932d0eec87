// Runs the hand-built kernels of tests/plugins/vulkan as OpenCL C.

#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::test {

const Backend kBackend = {SW_OPENCL_PLUGIN, SW_FORMAT_OPENCL_C, CompileForOpenCl};

}  // namespace sw::test
