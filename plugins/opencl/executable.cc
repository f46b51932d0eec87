#include "opencl/executable.h"

#include <algorithm>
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
  if (plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_KERNEL)) {
    if (device.physical().Query("spirv_version") == 0) {
      throw Error(SW_UNSUPPORTED, "the device takes no SPIR-V");
    }
    return Create("clCreateProgramWithIL", Cl().clCreateProgramWithIL, device.context(),
                  plugin::SpirvWords(source).data(), source.code_size);
  }
  const auto* text = static_cast<const char*>(source.code);
  const size_t size = source.code_size;
  return Create("clCreateProgramWithSource", Cl().clCreateProgramWithSource, device.context(), 1,
                &text, &size);
}

std::string BuildOptions(const PhysicalDevice& device, const sw_executable_source& source) {
  if (plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_KERNEL)) return "";
  const bool is_native = plugin::HasFormat(source, SW_FORMAT_NATIVE_OPENCL_C);
  return std::string(device.build_options()) + (is_native ? " -cl-kernel-arg-info" : "");
}

void Build(cl_program program, const PhysicalDevice& device, const std::string& options) {
  cl_device_id handle = device.handle();
  const cl_int result = Cl().clBuildProgram(program, 1, &handle, options.c_str(), nullptr, nullptr);
  if (result == CL_BUILD_PROGRAM_FAILURE) {
    throw Error(
        SW_INVALID_ARGUMENT,
        "the kernel did not build:\n" + GetText("clGetProgramBuildInfo", Cl().clGetProgramBuildInfo,
                                                program, handle, CL_PROGRAM_BUILD_LOG));
  }
  Check(result, "clBuildProgram");
}

// Fails unless the program has the kernel that is wanted, or just one if none is.
std::string ChooseKernel(cl_program program, const std::string& wanted) {
  std::string names =
      GetText("clGetProgramInfo", Cl().clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  if (names.empty()) throw Error(SW_NOT_FOUND, "the source has no kernel");
  if (wanted.empty()) {
    if (names.find(';') == std::string::npos) return names;
    throw Error(SW_INVALID_ARGUMENT, "name one of the kernels as the entry: " + names);
  }
  if ((";" + names + ";").find(";" + wanted + ";") != std::string::npos) return wanted;
  throw Error(SW_NOT_FOUND, "the source has no kernel '" + wanted + "', only " + names);
}

template <typename T>
T WorkgroupInfo(cl_kernel kernel, const Device& device, cl_kernel_work_group_info key) {
  T value{};
  Check(Cl().clGetKernelWorkGroupInfo(kernel, device.physical().handle(), key, sizeof value, &value,
                                      nullptr),
        "clGetKernelWorkGroupInfo");
  return value;
}

// A kernel that needs many registers has a lower limit than its device. Its launch would fail much
// later, and perhaps as if for want of memory.
void CheckWorkgroup(cl_kernel kernel, const Device& device, const std::array<size_t, 3>& size) {
  if (device.physical().UnderstatesKernelLimits()) return;
  const size_t items = size[0] * size[1] * size[2];
  const auto limit = WorkgroupInfo<size_t>(kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
  if (items <= limit) return;
  throw Error(SW_UNSUPPORTED, "the kernel has workgroups of " + std::to_string(items) +
                                  " work-items, but the device can run only " +
                                  std::to_string(limit) + " of this kernel's together");
}

void CheckConstantArguments(std::span<const sw_native_argument> arguments,
                            const PhysicalDevice& device) {
  const auto count =
      std::ranges::count(arguments, SW_ARGUMENT_UNIFORM_BUFFER, &sw_native_argument::kind);
  const int64_t limit = device.MaxConstantArguments();
  if (count <= limit) return;
  throw Error(SW_UNSUPPORTED, "the kernel has " + std::to_string(count) +
                                  " constant pointers, but the device allows " +
                                  std::to_string(limit));
}

const Memory& MemoryOf(const sw_binding& binding) {
  return *reinterpret_cast<const Memory*>(binding.memory);
}

cl_ulong OffsetOf(const sw_binding& binding) { return MemoryOf(binding).offset() + binding.offset; }

bool IsSameBuffer(const sw_binding& a, const sw_binding& b) {
  return MemoryOf(a).buffer() == MemoryOf(b).buffer();
}

bool IsSameView(const sw_binding& a, const sw_binding& b) {
  return IsSameBuffer(a, b) && OffsetOf(a) == OffsetOf(b) && a.length == b.length;
}

// OpenCL leaves undefined the use of a buffer together with a sub-buffer of it, and holds the whole
// of a constant buffer to its limit.
bool NeedsSubBuffer(uint32_t kind, const sw_binding& binding, std::span<const sw_binding> all) {
  return OffsetOf(binding) != 0 || kind == SW_ARGUMENT_UNIFORM_BUFFER ||
         std::ranges::any_of(all, [&](const sw_binding& other) {
           return IsSameBuffer(other, binding) && !IsSameView(other, binding);
         });
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : device_(device.physical().handle()),
      is_native_(plugin::HasFormat(source, SW_FORMAT_NATIVE_OPENCL_C) ||
                 plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_KERNEL)),
      workgroup_size_{source.workgroup_size[0], source.workgroup_size[1], source.workgroup_size[2]},
      binding_count_(source.binding_count),
      constant_count_(source.constant_bytes / sizeof(cl_ulong)) {
  if (!is_native_) plugin::CheckFormat(source, SW_FORMAT_OPENCL_C);
  program_ = CreateProgram(device, source);
  Build(program_.get(), device.physical(), BuildOptions(device.physical(), source));
  const std::string name =
      is_native_ ? ChooseKernel(program_.get(), source.entry_point) : source.entry_point;
  kernel_ = Create("clCreateKernel", Cl().clCreateKernel, program_.get(), name.c_str());
  if (is_native_) {
    Inspect(device, source);
  } else {
    CheckWorkgroup(kernel_.get(), device, workgroup_size_);
  }
}

void Executable::Inspect(const Device& device, const sw_executable_source& source) {
  cl_kernel kernel = kernel_.get();
  const auto required =
      WorkgroupInfo<std::array<size_t, 3>>(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  for (size_t axis = 0; axis < 3; ++axis) {
    info_.workgroup_size[axis] = static_cast<uint32_t>(required[axis]);
  }
  info_.max_workgroup_size =
      static_cast<uint32_t>(WorkgroupInfo<size_t>(kernel, device, CL_KERNEL_WORK_GROUP_SIZE));
  info_.local_memory_bytes = WorkgroupInfo<cl_ulong>(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
  std::span<const sw_native_argument> arguments = plugin::ArgumentsOf(source);
  if (plugin::HasFormat(source, SW_FORMAT_NATIVE_OPENCL_C)) {
    arguments = signature_.emplace(kernel).arguments();
    info_.arguments = arguments.data();
    info_.argument_count = static_cast<uint32_t>(arguments.size());
  }
  CheckConstantArguments(arguments, device.physical());
  arguments_ = plugin::CopyArguments(arguments);
  binding_count_ = static_cast<uint32_t>(
      std::ranges::count_if(arguments, plugin::IsBuffer, &sw_native_argument::kind));
}

// A program has a binary for each device of its context, of which an application's may have many.
std::vector<unsigned char> Executable::Binary() const {
  const auto get = [&]<typename T>(cl_program_info key, std::vector<T> values) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
    Check(Cl().clGetProgramInfo(program_.get(), key, values.size() * sizeof(T),
                                static_cast<void*>(values.data()), nullptr),
          "clGetProgramInfo");
    return values;
  };
  const size_t count = get(CL_PROGRAM_NUM_DEVICES, std::vector<cl_uint>(1))[0];
  const auto devices = get(CL_PROGRAM_DEVICES, std::vector<cl_device_id>(count));
  const auto sizes = get(CL_PROGRAM_BINARY_SIZES, std::vector<size_t>(count));
  const size_t ours = std::find(devices.begin(), devices.end(), device_) - devices.begin();
  if (ours == count || sizes[ours] == 0) {
    throw Error(SW_UNSUPPORTED, "the device gives no binary of a program");
  }
  std::vector<unsigned char> binary(sizes[ours]);
  std::vector<unsigned char*> places(count);
  places[ours] = binary.data();
  get(CL_PROGRAM_BINARIES, places);
  return binary;
}

void Executable::Enqueue(cl_command_queue queue, const sw_dispatch_command& dispatch,
                         cl_event* event) {
  std::array<size_t, 3> workgroup = workgroup_size_;
  if (is_native_) std::ranges::copy(dispatch.workgroup_size, workgroup.begin());
  std::array<size_t, 3> work_items = workgroup;
  for (size_t axis = 0; axis < 3; ++axis) work_items[axis] *= dispatch.workgroup_count[axis];
  const std::scoped_lock lock(mutex_);
  std::vector<Owned<cl_mem>> parts;
  if (is_native_) {
    parts = SetNativeArguments(dispatch);
  } else {
    SetArguments(dispatch);
  }
  Check(Cl().clEnqueueNDRangeKernel(queue, kernel_.get(), 3, nullptr, work_items.data(),
                                    workgroup.data(), 0, nullptr, event),
        "clEnqueueNDRangeKernel");
}

void Executable::SetArguments(const sw_dispatch_command& dispatch) {
  cl_uint index = 0;
  const auto add = [&](size_t size, const void* value) {
    Check(Cl().clSetKernelArg(kernel_.get(), index++, size, value), "clSetKernelArg");
  };
  for (uint32_t i = 0; i < binding_count_; ++i) {
    const sw_binding& binding = dispatch.bindings[i];
    const Memory& memory = MemoryOf(binding);
    if (cl_mem buffer = memory.buffer()) {
      add(sizeof(cl_mem), &buffer);
    } else {
      Check(Cl().clSetKernelArgSVMPointer(kernel_.get(), index++, memory.host_address()),
            "clSetKernelArgSVMPointer");
    }
    const cl_ulong offset = OffsetOf(binding);
    add(sizeof offset, &offset);
  }
  const auto* constants = static_cast<const cl_ulong*>(dispatch.constants);
  for (uint32_t i = 0; i < constant_count_; ++i) add(sizeof(cl_ulong), &constants[i]);
}

std::vector<Owned<cl_mem>> Executable::SetNativeArguments(const sw_dispatch_command& dispatch) {
  const std::span bindings(dispatch.bindings, binding_count_);
  std::vector<Owned<cl_mem>> parts(bindings.size());
  const auto set_value = [&](cl_uint index, size_t size, const void* value) {
    Check(Cl().clSetKernelArg(kernel_.get(), index, size, value), "clSetKernelArg");
  };
  const auto set_buffer = [&](cl_uint index, const sw_binding& binding) {
    const Memory& memory = MemoryOf(binding);
    cl_mem buffer = memory.buffer();
    if (buffer == nullptr) {
      Check(Cl().clSetKernelArgSVMPointer(kernel_.get(), index,
                                          memory.host_address() + binding.offset),
            "clSetKernelArgSVMPointer");
      return;
    }
    if (NeedsSubBuffer(arguments_[index].kind, binding, bindings)) {
      // Equal views share one, since two would overlap.
      const auto is_same = [&](const sw_binding& other) { return IsSameView(other, binding); };
      Owned<cl_mem>& part = parts[std::ranges::find_if(bindings, is_same) - bindings.begin()];
      if (!part) {
        const cl_buffer_region region{OffsetOf(binding), binding.length};
        part = Create("clCreateSubBuffer", Cl().clCreateSubBuffer, buffer, 0,
                      CL_BUFFER_CREATE_TYPE_REGION, &region);
      }
      buffer = part.get();
    }
    set_value(index, sizeof(cl_mem), static_cast<const void*>(&buffer));
  };
  plugin::PassArguments(arguments_, dispatch, set_buffer, set_value);
  return parts;
}

}  // namespace sw::opencl
