// What an OpenCL device offers, known without making a context for it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "common/adoption.h"
#include "opencl/api.h"

namespace sw::opencl {

inline constexpr int64_t kDlpackOpenCl = 4;

std::string PlatformName(cl_platform_id platform);

// How the device reaches the host's memory.
enum class Sharing {
  kNone,      // by copies from pinned memory
  kMapped,    // through buffers made on it, which the host may touch only while they are mapped
  kPointers,  // at any time, by the host's own addresses (fine-grained system SVM)
};

// An application's own context, and its in-order queue there.
struct Adoption {
  cl_context context;
  cl_command_queue queue;
  plugin::ApplicationLock lock;
};

class PhysicalDevice {
 public:
  // Fails with the reason if the driver cannot use the device.
  explicit PhysicalDevice(cl_device_id handle, const std::optional<Adoption>& adoption = {});

  cl_platform_id platform() const { return platform_; }
  cl_device_id handle() const { return handle_; }
  const std::optional<Adoption>& adoption() const { return adoption_; }
  bool is_gpu() const { return Text("type") == "gpu"; }
  bool is_cpu() const { return Text("type") == "cpu"; }
  Sharing sharing() const { return sharing_; }
  bool shares_at_any_alignment() const { return sharing_ == Sharing::kPointers || is_cpu(); }
  const char* build_options() const { return build_options_; }
  uint32_t MaxConstantArguments() const;
  // Whether it runs larger workgroups than CL_KERNEL_WORK_GROUP_SIZE says.
  bool UnderstatesKernelLimits() const;

  // As device_query and device_query_string.
  std::optional<int64_t> Query(std::string_view key) const;
  const char* QueryString(std::string_view key) const;

 private:
  void ReadNativeTraits(int64_t workgroup_size);
  std::string_view Text(std::string_view key) const { return QueryString(key); }

  cl_platform_id platform_;
  cl_device_id handle_;
  std::optional<Adoption> adoption_;
  Sharing sharing_;
  const char* build_options_;
  std::map<std::string_view, int64_t> numbers_;
  std::map<std::string_view, std::string> texts_;
};

}  // namespace sw::opencl
