// The usable devices of all platforms: discrete GPUs first, then other GPUs.
#pragma once

#include <vector>

#include "opencl/physical_device.h"

namespace sw::opencl {

class Instance {
 public:
  // Fails with the reasons if no device is usable.
  Instance();

  static const Api& api() { return Cl(); }
  const std::vector<PhysicalDevice>& devices() const { return devices_; }

 private:
  std::vector<PhysicalDevice> devices_;
};

}  // namespace sw::opencl
