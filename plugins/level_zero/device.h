// A started Level Zero device: a context of its own.
#pragma once

#include "level_zero/api.h"
#include "level_zero/physical_device.h"

namespace sw::level_zero {

// Lives until the process ends, so it destroys nothing.
class Device {
 public:
  Device(const Api& api, const PhysicalDevice& physical) : api_(api), physical_(physical) {
    const ze_context_desc_t description{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    SW_ZE_CALL(api, zeContextCreate, physical.driver(), &description, &context_);
  }

  const Api& api() const { return api_; }
  const PhysicalDevice& physical() const { return physical_; }
  ze_device_handle_t handle() const { return physical_.handle(); }
  ze_context_handle_t context() const { return context_; }

 private:
  const Api& api_;
  const PhysicalDevice& physical_;
  ze_context_handle_t context_ = nullptr;
};

}  // namespace sw::level_zero
