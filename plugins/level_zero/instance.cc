#include "level_zero/instance.h"

#include <functional>
#include <utility>

#include "common/findings.h"
#include "level_zero/validation.h"

namespace sw::level_zero {

Instance::Instance() {
  if (plugin::validating) RequestValidationLayer();
  const plugin::Library loader("libze_loader.so.1", "the Level Zero loader");
  api_ = Api::Load(loader);
  SW_ZE_CALL(api_, zeInit, ZE_INIT_FLAG_GPU_ONLY);
  const auto drivers = Enumerate("zeDriverGet", ze_driver_handle_t{}, api_.zeDriverGet);
  if (plugin::validating) UseErrorDescriptions(loader, drivers);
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
    devices_.AddFound(std::move(device), std::mem_fn(&PhysicalDevice::is_integrated));
  };
  for (auto* driver : drivers) {
    attempt([&] {
      for (auto* device :
           Enumerate("zeDeviceGet", ze_device_handle_t{}, api_.zeDeviceGet, driver)) {
        attempt([&] { add(PhysicalDevice(api_, driver, device)); });
      }
    });
  }
  if (!devices_.found().empty()) return;
  throw Error(SW_UNAVAILABLE, reasons.empty() ? "the installed Level Zero drivers have no device"
                                              : "no Level Zero device is usable: " + reasons);
}

uint32_t Instance::Adopt(const sw_adoption& adoption) {
  const plugin::GivenHandles given(
      adoption, {"ze_driver_handle_t", "ze_device_handle_t", "ze_context_handle_t",
                 "ze_command_queue_handle_t", "ordinal"});
  auto* driver = given.Get<ze_driver_handle_t>("ze_driver_handle_t");
  auto* device = given.Get<ze_device_handle_t>("ze_device_handle_t");
  const Adoption adopted{given.Get<ze_context_handle_t>("ze_context_handle_t"),
                         given.Get<ze_command_queue_handle_t>("ze_command_queue_handle_t"),
                         given.Get<uint32_t>("ordinal"), plugin::ApplicationLock::Of(adoption)};
  return devices_.AddAdopted(PhysicalDevice(api_, driver, device, adopted));
}

}  // namespace sw::level_zero
