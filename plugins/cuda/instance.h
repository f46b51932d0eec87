// CUDA's driver library and its GPUs.
#pragma once

#include "common/adoption.h"
#include "cuda/api.h"
#include "cuda/physical_device.h"

namespace sw::cuda {

class Instance {
 public:
  // Throws the reason if there is no GPU. It starts no context.
  Instance();

  const Api& api() const { return api_; }
  // In CUDA's own order, so that the indexes are those of other libraries.
  const plugin::DeviceList<PhysicalDevice>& devices() const { return devices_; }
  // As device_adopt and device_wait_streams.
  uint32_t Adopt(const sw_adoption& adoption);
  void WaitForStreams(uint32_t index) const;

 private:
  Api api_;
  plugin::DeviceList<PhysicalDevice> devices_;
};

}  // namespace sw::cuda
