#include "opencl/executable.h"

#include <string_view>

#include "common/source.h"
#include "opencl/memory.h"

namespace sw::opencl {
namespace {

Owned<cl_program> CreateProgram(const Device& device, const sw_executable_source& source) {
  if (const std::string_view saved = plugin::SavedBinary(source); !saved.empty()) {
    cl_device_id handle = device.physical().handle();
    const auto* binary = reinterpret_cast<const unsigned char*>(saved.data());
    const size_t size = saved.size();
    return Create("clCreateProgramWithBinary", Cl().clCreateProgramWithBinary, device.context(), 1,
                  &handle, &size, &binary, nullptr);
  }
  const auto* text = static_cast<const char*>(source.code);
  const size_t size = source.code_size;
  return Create("clCreateProgramWithSource", Cl().clCreateProgramWithSource, device.context(), 1,
                &text, &size);
}

void Build(cl_program program, const PhysicalDevice& device) {
  cl_device_id handle = device.handle();
  const cl_int result =
      Cl().clBuildProgram(program, 1, &handle, device.build_options(), nullptr, nullptr);
  if (result == CL_BUILD_PROGRAM_FAILURE) {
    throw Error(
        SW_INVALID_ARGUMENT,
        "the kernel did not build:\n" + GetText("clGetProgramBuildInfo", Cl().clGetProgramBuildInfo,
                                                program, handle, CL_PROGRAM_BUILD_LOG));
  }
  Check(result, "clBuildProgram");
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : workgroup_size_{source.workgroup_size[0], source.workgroup_size[1], source.workgroup_size[2]},
      binding_count_(source.binding_count),
      constant_count_(source.constant_bytes / sizeof(cl_ulong)) {
  plugin::CheckFormat(source, SW_FORMAT_OPENCL_C);
  program_ = CreateProgram(device, source);
  Build(program_.get(), device.physical());
  kernel_ = Create("clCreateKernel", Cl().clCreateKernel, program_.get(), source.entry_point);
}

std::vector<unsigned char> Executable::Binary() const {
  size_t size = 0;
  Check(Cl().clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
        "clGetProgramInfo");
  if (size == 0) throw Error(SW_UNSUPPORTED, "the device gives no binary of a program");
  std::vector<unsigned char> binary(size);
  unsigned char* data = binary.data();
  Check(Cl().clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr),
        "clGetProgramInfo");
  return binary;
}

void Executable::Enqueue(cl_command_queue queue, const sw_dispatch_command& dispatch,
                         cl_event* event) {
  std::array<size_t, 3> work_items = workgroup_size_;
  for (size_t axis = 0; axis < 3; ++axis) work_items[axis] *= dispatch.workgroup_count[axis];
  const std::scoped_lock lock(mutex_);
  SetArguments(dispatch);
  Check(Cl().clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, work_items.data(),
                                    workgroup_size_.data(), 0, nullptr, event),
        "clEnqueueNDRangeKernel");
}

void Executable::SetArguments(const sw_dispatch_command& dispatch) {
  cl_uint index = 0;
  const auto add = [&](size_t size, const void* value) {
    Check(Cl().clSetKernelArg(kernel_.get(), index++, size, value), "clSetKernelArg");
  };
  for (uint32_t i = 0; i < binding_count_; ++i) {
    const sw_binding& binding = dispatch.bindings[i];
    const auto& memory = *reinterpret_cast<const Memory*>(binding.memory);
    if (cl_mem buffer = memory.buffer()) {
      add(sizeof(cl_mem), &buffer);
    } else {
      Check(Cl().clSetKernelArgSVMPointer(kernel_.get(), index++, memory.host_address()),
            "clSetKernelArgSVMPointer");
    }
    add(sizeof(cl_ulong), &binding.offset);
  }
  const auto* constants = static_cast<const cl_ulong*>(dispatch.constants);
  for (uint32_t i = 0; i < constant_count_; ++i) add(sizeof(cl_ulong), &constants[i]);
}

}  // namespace sw::opencl
