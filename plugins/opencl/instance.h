// The usable devices of all platforms: discrete GPUs first, then other GPUs.
#pragma once

#include "common/adoption.h"
#include "opencl/physical_device.h"

namespace sw::opencl {

class Instance {
 public:
  // Fails with the reasons if no device is usable.
  Instance();

  static const Api& api() { return Cl(); }
  const plugin::DeviceList<PhysicalDevice>& devices() const { return devices_; }
  // As device_adopt.
  uint32_t Adopt(const sw_adoption& adoption);

 private:
  plugin::DeviceList<PhysicalDevice> devices_;
};

}  // namespace sw::opencl
