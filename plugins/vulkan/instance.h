// The Vulkan instance and the devices that it offers.
#pragma once

#include <vector>

#include "vulkan/api.h"
#include "vulkan/physical_device.h"

namespace sw::vulkan {

class Instance {
 public:
  // Throws the reasons if no device is usable.
  Instance();

  const InstanceApi& api() const { return api_; }
  // Discrete GPUs come first and software devices last.
  const std::vector<PhysicalDevice>& devices() const { return devices_; }

 private:
  InstanceApi api_;
  std::vector<PhysicalDevice> devices_;
};

}  // namespace sw::vulkan
