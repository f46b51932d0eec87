#include "level_zero/instance.h"

#include <algorithm>
#include <utility>

namespace sw::level_zero {

Instance::Instance() : api_(Api::Load()) {
  SW_ZE_CALL(api_, zeInit, ZE_INIT_FLAG_GPU_ONLY);
  std::string reasons;
  // One faulty driver or device must not hide the others.
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      reasons.append(reasons.empty() ? "" : "; ").append(error.what());
    }
  };
  const auto add = [&](PhysicalDevice device) {
    const auto place = std::ranges::upper_bound(devices_, device.is_integrated(), {},
                                                &PhysicalDevice::is_integrated);
    devices_.insert(place, std::move(device));
  };
  for (auto* driver : Enumerate("zeDriverGet", ze_driver_handle_t{}, api_.zeDriverGet)) {
    attempt([&] {
      for (auto* device :
           Enumerate("zeDeviceGet", ze_device_handle_t{}, api_.zeDeviceGet, driver)) {
        attempt([&] { add(PhysicalDevice(api_, driver, device)); });
      }
    });
  }
  if (!devices_.empty()) return;
  throw Error(SW_UNAVAILABLE, reasons.empty() ? "the installed Level Zero drivers have no device"
                                              : "no Level Zero device is usable: " + reasons);
}

}  // namespace sw::level_zero
