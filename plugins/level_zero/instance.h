// The Level Zero loader and the devices that its drivers offer.
#pragma once

#include "common/adoption.h"
#include "level_zero/api.h"
#include "level_zero/physical_device.h"

namespace sw::level_zero {

class Instance {
 public:
  // Throws the reasons if no device is usable.
  Instance();

  const Api& api() const { return api_; }
  // Discrete GPUs come first.
  const plugin::DeviceList<PhysicalDevice>& devices() const { return devices_; }
  // As device_adopt.
  uint32_t Adopt(const sw_adoption& adoption);

 private:
  Api api_;
  plugin::DeviceList<PhysicalDevice> devices_;
};

}  // namespace sw::level_zero
