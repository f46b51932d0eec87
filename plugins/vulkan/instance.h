// The Vulkan instance and the devices that it offers.
#pragma once

#include "common/adoption.h"
#include "vulkan/api.h"
#include "vulkan/physical_device.h"

namespace sw::vulkan {

class Instance {
 public:
  // Throws the reasons if no device is usable.
  Instance();

  const InstanceApi& api() const { return api_; }
  // Discrete GPUs come first and software devices last.
  const plugin::DeviceList<PhysicalDevice>& devices() const { return devices_; }
  // As device_adopt.
  uint32_t Adopt(const sw_adoption& adoption);

 private:
  InstanceApi api_;
  plugin::DeviceList<PhysicalDevice> devices_;
};

}  // namespace sw::vulkan
