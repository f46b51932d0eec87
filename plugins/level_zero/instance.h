// The Level Zero loader and the devices that its drivers offer.
#pragma once

#include <vector>

#include "level_zero/api.h"
#include "level_zero/physical_device.h"

namespace sw::level_zero {

class Instance {
 public:
  // Throws the reasons if no device is usable.
  Instance();

  const Api& api() const { return api_; }
  // Discrete GPUs come first.
  const std::vector<PhysicalDevice>& devices() const { return devices_; }

 private:
  Api api_;
  std::vector<PhysicalDevice> devices_;
};

}  // namespace sw::level_zero
