// A kernel, built from OpenCL C or from a saved binary.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "opencl/device.h"

namespace sw::opencl {

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);

  uint32_t binding_count() const { return binding_count_; }
  std::vector<unsigned char> Binary() const;

  // May be called from several threads at once.
  void Enqueue(cl_command_queue queue, const sw_dispatch_command& dispatch, cl_event* event);

 private:
  void SetArguments(const sw_dispatch_command& dispatch);

  std::array<size_t, 3> workgroup_size_;
  uint32_t binding_count_;
  uint32_t constant_count_;
  Owned<cl_program> program_;
  Owned<cl_kernel> kernel_;
  std::mutex mutex_;  // A kernel holds its arguments until it is enqueued.
};

}  // namespace sw::opencl
