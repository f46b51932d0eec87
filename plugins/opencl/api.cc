#include "opencl/api.h"

#include <array>

#include "common/known_errors.h"
#include "common/library.h"

namespace sw::opencl {
namespace {

#define SW_OPENCL_ERROR(result, code) {result, code, #result}
constexpr auto kKnownErrors = std::to_array<plugin::KnownError>({
    SW_OPENCL_ERROR(CL_DEVICE_NOT_AVAILABLE, SW_UNAVAILABLE),
    SW_OPENCL_ERROR(CL_COMPILER_NOT_AVAILABLE, SW_UNAVAILABLE),
    SW_OPENCL_ERROR(CL_MEM_OBJECT_ALLOCATION_FAILURE, SW_OUT_OF_MEMORY),
    SW_OPENCL_ERROR(CL_OUT_OF_RESOURCES, SW_OUT_OF_MEMORY),
    SW_OPENCL_ERROR(CL_OUT_OF_HOST_MEMORY, SW_OUT_OF_MEMORY),
    SW_OPENCL_ERROR(CL_MAP_FAILURE, SW_OUT_OF_MEMORY),
    SW_OPENCL_ERROR(CL_INVALID_BUFFER_SIZE, SW_OUT_OF_MEMORY),
    SW_OPENCL_ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, SW_DEVICE_LOST),
    SW_OPENCL_ERROR(CL_BUILD_PROGRAM_FAILURE, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_INVALID_BINARY, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_INVALID_KERNEL_NAME, SW_INVALID_ARGUMENT),
    // An application's own handles bring these.
    SW_OPENCL_ERROR(CL_INVALID_CONTEXT, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_INVALID_EVENT_WAIT_LIST, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_INVALID_MEM_OBJECT, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_MEM_COPY_OVERLAP, SW_INVALID_ARGUMENT),
    SW_OPENCL_ERROR(CL_INVALID_GLOBAL_WORK_SIZE, SW_UNSUPPORTED),
    SW_OPENCL_ERROR(CL_INVALID_WORK_GROUP_SIZE, SW_UNSUPPORTED),
    SW_OPENCL_ERROR(CL_INVALID_WORK_ITEM_SIZE, SW_UNSUPPORTED),
    SW_OPENCL_ERROR(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, SW_UNSUPPORTED),
    SW_OPENCL_ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, SW_UNSUPPORTED),
});
#undef SW_OPENCL_ERROR

Api OpenLoader() {
  const plugin::Library loader("libOpenCL.so.1", "the OpenCL loader");
  Api api;
#define SW_OPENCL_LOAD(name) api.name = loader.Find<decltype(api.name)>(#name);
  SW_OPENCL_1_2_FUNCTIONS(SW_OPENCL_LOAD)
  if (loader.Has("clSVMAlloc")) {
    SW_OPENCL_2_0_FUNCTIONS(SW_OPENCL_LOAD)
  }
  if (loader.Has("clCreateProgramWithIL")) {
    SW_OPENCL_2_1_FUNCTIONS(SW_OPENCL_LOAD)
  }
#undef SW_OPENCL_LOAD
  return api;
}

}  // namespace

const Api& Cl() {
  static const Api api = OpenLoader();
  return api;
}

std::string ResultName(cl_int result) {
  const plugin::KnownError* known = plugin::FindKnown(kKnownErrors, result);
  return known != nullptr ? known->text : "OpenCL error " + std::to_string(result);
}

void Check(cl_int result, const char* call) {
  if (result == CL_SUCCESS) return;
  const plugin::KnownError* known = plugin::FindKnown(kKnownErrors, result);
  throw Error(known != nullptr ? known->code : SW_INTERNAL,
              std::string(call) + " failed with " + ResultName(result));
}

}  // namespace sw::opencl
