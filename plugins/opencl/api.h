// The OpenCL functions that the driver calls, found at run time, and their results as errors.
#pragma once

#define CL_TARGET_OPENCL_VERSION 210
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

#include "common/status.h"

#define SW_OPENCL_1_2_FUNCTIONS(X) \
  X(clBuildProgram)                \
  X(clCreateBuffer)                \
  X(clCreateCommandQueue)          \
  X(clCreateContext)               \
  X(clCreateKernel)                \
  X(clCreateProgramWithBinary)     \
  X(clCreateProgramWithSource)     \
  X(clCreateSubBuffer)             \
  X(clEnqueueBarrierWithWaitList)  \
  X(clEnqueueCopyBuffer)           \
  X(clEnqueueMapBuffer)            \
  X(clEnqueueNDRangeKernel)        \
  X(clEnqueueReadBuffer)           \
  X(clEnqueueUnmapMemObject)       \
  X(clEnqueueWriteBuffer)          \
  X(clFinish)                      \
  X(clFlush)                       \
  X(clGetCommandQueueInfo)         \
  X(clGetDeviceIDs)                \
  X(clGetDeviceInfo)               \
  X(clGetEventInfo)                \
  X(clGetEventProfilingInfo)       \
  X(clGetKernelArgInfo)            \
  X(clGetKernelInfo)               \
  X(clGetKernelWorkGroupInfo)      \
  X(clGetMemObjectInfo)            \
  X(clGetPlatformIDs)              \
  X(clGetPlatformInfo)             \
  X(clGetProgramBuildInfo)         \
  X(clGetProgramInfo)              \
  X(clReleaseCommandQueue)         \
  X(clReleaseContext)              \
  X(clReleaseEvent)                \
  X(clReleaseKernel)               \
  X(clReleaseMemObject)            \
  X(clReleaseProgram)              \
  X(clRetainCommandQueue)          \
  X(clRetainContext)               \
  X(clRetainMemObject)             \
  X(clSetKernelArg)                \
  X(clWaitForEvents)

// Null with an older loader.
#define SW_OPENCL_2_0_FUNCTIONS(X) \
  X(clEnqueueSVMMemcpy)            \
  X(clSetKernelArgSVMPointer)
#define SW_OPENCL_2_1_FUNCTIONS(X) X(clCreateProgramWithIL)

namespace sw::opencl {

using plugin::Error;

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot have any.
#define SW_OPENCL_DECLARE(name) decltype(&::name) name = nullptr;
  SW_OPENCL_1_2_FUNCTIONS(SW_OPENCL_DECLARE)
  SW_OPENCL_2_0_FUNCTIONS(SW_OPENCL_DECLARE)
  SW_OPENCL_2_1_FUNCTIONS(SW_OPENCL_DECLARE)
#undef SW_OPENCL_DECLARE
};

// The first call opens the loader, and fails if it cannot.
const Api& Cl();

// The name of a result other than CL_SUCCESS.
std::string ResultName(cl_int result);

void Check(cl_int result, const char* call);

struct Release {
  void operator()(cl_command_queue queue) const { Cl().clReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { Cl().clReleaseContext(context); }
  void operator()(cl_event event) const { Cl().clReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { Cl().clReleaseKernel(kernel); }
  void operator()(cl_mem buffer) const { Cl().clReleaseMemObject(buffer); }
  void operator()(cl_program program) const { Cl().clReleaseProgram(program); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls a function that returns a new object and has its result as the last parameter.
template <typename Function, typename... Arguments>
auto Create(const char* call, Function create, Arguments... arguments) {
  cl_int result = CL_SUCCESS;
  const auto handle = create(arguments..., &result);
  Check(result, call);
  return Owned<std::remove_const_t<decltype(handle)>>(handle);
}

// Calls a function such as clGetDeviceInfo for a string, which comes without trailing blanks.
template <typename Function, typename... Arguments>
std::string GetText(const char* call, Function get, Arguments... arguments) {
  size_t size = 0;
  Check(get(arguments..., 0, nullptr, &size), call);
  std::string text(size, '\0');
  if (size > 0) Check(get(arguments..., size, text.data(), nullptr), call);
  text.erase(text.find_last_not_of(std::string(" \n\0", 3)) + 1);
  return text;
}

}  // namespace sw::opencl
