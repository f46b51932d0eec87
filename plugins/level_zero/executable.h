// A module and its kernel, made from code in SPIR-V or from a saved binary.
#pragma once

#include <mutex>
#include <vector>

#include "common/arguments.h"
#include "level_zero/device.h"

namespace sw::level_zero {

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);

  std::vector<uint8_t> Binary() const;
  sw_executable_info Describe() const { return info_; }
  // May be called for several lists at once.
  void AppendLaunch(ze_command_list_handle_t list, const sw_dispatch_command& dispatch);

 private:
  const Api& api_;
  bool is_native_;
  std::vector<plugin::Argument> arguments_;
  Owned<ze_module_handle_t> module_;
  Owned<ze_kernel_handle_t> kernel_;
  sw_executable_info info_{};
  std::mutex mutex_;  // arguments are the kernel's state until a launch takes a copy
};

}  // namespace sw::level_zero
