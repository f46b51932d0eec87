// A module and its kernel, made from PTX or from a cubin; or an op that a library has taken.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/arguments.h"
#include "cuda/device.h"

namespace sw::cuda {

// A kernel's parameters, each in the first bytes of a word.
using Parameters = std::vector<uint64_t>;

class Executable {
 public:
  Executable(const Device& device, const sw_executable_source& source);
  Executable(const Device& device, std::unique_ptr<LibraryCall> call, uint32_t tensor_count);

  // As offload_create, with null to decline. It fills in all of the answer but the executable.
  static std::unique_ptr<Executable> Offload(Device& device, const sw_offload_request& request,
                                             sw_offload_answer& answer);

  static const Executable& Of(const sw_driver_executable* handle) {
    return *reinterpret_cast<const Executable*>(handle);
  }

  const std::string& Binary() const { return cubin_; }
  sw_executable_info Describe() const { return info_; }

  // Of code that the core has generated. Its parameters are its bindings and then its constants.
  uint32_t binding_count() const { return binding_count_; }
  size_t parameter_count() const { return arguments_.size(); }

  bool is_offloaded() const { return call_ != nullptr; }
  void CallLibrary(const sw_dispatch_command& dispatch, Stream stream) const;

  void Gather(const sw_dispatch_command& dispatch, Parameters& parameters) const;
  // The launch points to the parameters through `pointers`. Only a native kernel takes the block.
  KernelLaunch LaunchOf(std::span<const uint32_t, 3> grid, std::span<uint64_t> parameters,
                        std::vector<void*>& pointers, const uint32_t* block = nullptr) const;

 private:
  void CheckParameters(const Api& api) const;

  bool is_native_ = false;
  uint32_t binding_count_;
  std::array<unsigned, 3> block_{};
  std::vector<plugin::Argument> arguments_;
  std::string cubin_;
  Owned<Module, &Api::cuModuleUnload> module_;
  Function function_ = nullptr;
  sw_executable_info info_{};
  std::unique_ptr<LibraryCall> call_;
};

}  // namespace sw::cuda
