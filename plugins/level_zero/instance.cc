#include "level_zero/instance.h"

#include <functional>
#include <utility>

#include "common/findings.h"
#include "level_zero/validation.h"

namespace sw::level_zero {
namespace {

// Of version 1.10, which the headers may predate.
constexpr const char* kInitDriversName = "zeInitDrivers";
struct DriverTypes {
  uint32_t stype = 0x00020021;  // ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC
  const void* next = nullptr;
  uint32_t flags = 1;  // ZE_INIT_DRIVER_TYPE_FLAG_GPU
};
using InitDrivers = ze_result_t(ZE_APICALL*)(uint32_t*, ze_driver_handle_t*, DriverTypes*);

// Older loaders and drivers have only zeInit. The flags of its first call hold for the whole
// process, so any would hide the other kinds of device from the application.
std::vector<ze_driver_handle_t> StartDrivers(const plugin::Library& loader, const Api& api) {
  if (loader.Has(kInitDriversName)) {
    const auto list = [&](uint32_t* count, ze_driver_handle_t* drivers) {
      DriverTypes gpus;
      return loader.Find<InitDrivers>(kInitDriversName)(count, drivers, &gpus);
    };
    if (uint32_t count = 0; list(&count, nullptr) == ZE_RESULT_SUCCESS && count != 0) {
      return Enumerate(kInitDriversName, ze_driver_handle_t{}, list);
    }
  }
  SW_ZE_CALL(api, zeInit, 0);
  return Enumerate("zeDriverGet", ze_driver_handle_t{}, api.zeDriverGet);
}

}  // namespace

Instance::Instance() {
  if (plugin::validating) RequestValidationLayer();
  const plugin::Library loader("libze_loader.so.1", "the Level Zero loader");
  api_ = Api::Load(loader);
  const std::vector<ze_driver_handle_t> drivers = StartDrivers(loader, api_);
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
