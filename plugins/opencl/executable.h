// A kernel, built from OpenCL C, from SPIR-V or from a saved binary.
#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "common/arguments.h"
#include "opencl/device.h"
#include "opencl/signature.h"

namespace sw::opencl {

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);

  uint32_t binding_count() const { return binding_count_; }
  std::vector<unsigned char> Binary() const;
  sw_executable_info Describe() const { return info_; }

  // May be called from several threads at once.
  void Enqueue(cl_command_queue queue, const sw_dispatch_command& dispatch, cl_event* event);

 private:
  void Inspect(const Device& device, const sw_executable_source& source);
  void SetArguments(const sw_dispatch_command& dispatch);
  // Returns the sub-buffers, which must live until the kernel is enqueued.
  std::vector<Owned<cl_mem>> SetNativeArguments(const sw_dispatch_command& dispatch);

  cl_device_id device_;
  bool is_native_;
  std::array<size_t, 3> workgroup_size_;
  uint32_t binding_count_;
  uint32_t constant_count_;
  Owned<cl_program> program_;
  Owned<cl_kernel> kernel_;
  std::mutex mutex_;  // A kernel holds its arguments until it is enqueued.

  // Of a native kernel.
  std::optional<Signature> signature_;
  std::vector<plugin::Argument> arguments_;
  sw_executable_info info_{};
};

}  // namespace sw::opencl
