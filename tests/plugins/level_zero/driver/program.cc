#include "tests/plugins/level_zero/driver/program.h"

#include <stdexcept>

#include "tests/plugins/level_zero/driver/objects.h"

namespace sw::test_driver {
namespace {

void Check(cl_int result, const char* call) {
  if (result != CL_SUCCESS) Fault(call + (" failed with " + std::to_string(result)));
}

cl_device_id FindDevice() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  for (size_t i = 0; i < std::min<size_t>(count, platforms.size()); ++i) {
    std::array<char, 256> vendor{};
    clGetPlatformInfo(platforms[i], CL_PLATFORM_VENDOR, vendor.size(), vendor.data(), nullptr);
    cl_device_id device = nullptr;
    if (std::string_view(vendor.data()).starts_with("Intel") &&
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) {
      return device;
    }
  }
  Fault("Intel's OpenCL runtime for CPUs is not among those of OCL_ICD_VENDORS");
}

struct Runtime {
  static const Runtime& Get() {
    static const Runtime kRuntime;
    return kRuntime;
  }

  Runtime() : device(FindDevice()) {
    cl_int result = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &result);
    Check(result, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, &result);
    Check(result, "clCreateCommandQueueWithProperties");
  }

  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
};

cl_program CreateProgram(std::span<const uint32_t> code, std::string_view binary) {
  const Runtime& runtime = Runtime::Get();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  cl_int result = CL_SUCCESS;
  cl_program program =
      binary.empty()
          ? clCreateProgramWithIL(runtime.context, code.data(), code.size_bytes(), &result)
          : clCreateProgramWithBinary(runtime.context, 1, &runtime.device, &size, &bytes, nullptr,
                                      &result);
  if (result != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(result));
  return program;
}

std::string BuildLog(cl_program program) {
  cl_device_id device = Runtime::Get().device;
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log;
}

}  // namespace

void StartRuntime() { Runtime::Get(); }

Program::Program(std::span<const uint32_t> code, std::string_view binary)
    : signature_(Signature::Read(code)),
      program_(CreateProgram(code, binary), clReleaseProgram),
      kernel_(nullptr, clReleaseKernel) {
  if (clBuildProgram(program_.get(), 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) {
    throw std::runtime_error(BuildLog(program_.get()));
  }
  cl_int result = CL_SUCCESS;
  kernel_.reset(clCreateKernel(program_.get(), signature_.name.c_str(), &result));
  Check(result, "clCreateKernel");
}

std::string Program::Binary() const {
  size_t size = 0;
  Check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
        "clGetProgramInfo");
  std::string binary(size, '\0');
  char* data = binary.data();
  Check(clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof data, &data, nullptr),
        "clGetProgramInfo");
  return binary;
}

void Program::Run(std::span<const uint64_t> arguments, std::array<size_t, 3> group_size,
                  std::array<size_t, 3> group_count) const {
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = signature_.parameters[i];
    if (parameter.is_local) {
      Check(clSetKernelArg(kernel_.get(), i, arguments[i], nullptr), "clSetKernelArg");
      continue;
    }
    Check(parameter.is_pointer
              ? clSetKernelArgSVMPointer(kernel_.get(), i, reinterpret_cast<void*>(arguments[i]))
              : clSetKernelArg(kernel_.get(), i, parameter.size, &arguments[i]),
          "clSetKernelArg");
  }
  std::array<size_t, 3> global_size{};
  std::ranges::transform(group_size, group_count, global_size.begin(), std::multiplies());
  cl_command_queue queue = Runtime::Get().queue;
  Check(clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, global_size.data(),
                               group_size.data(), 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  Check(clFinish(queue), "clFinish");
}

}  // namespace sw::test_driver
