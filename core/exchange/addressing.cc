#include "core/exchange/addressing.h"

#include <map>

#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/driver.h"

namespace sw {
namespace {

// Keeps the first answer for each key. Threads that race may each look for it, with no lock held.
template <typename Key, typename Find>
auto Remembered(Key key, const Find& find) {
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const answers = new std::map<Key, decltype(find())>();
  std::unique_lock lock(mutex);
  if (const auto found = answers->find(key); found != answers->end()) return found->second;
  lock.unlock();
  auto answer = find();
  lock.lock();
  answers->emplace(key, answer);
  return answer;
}

Device* MatchByUuid(Device& device) {
  if (!CanExport(*Allocation::Allocate(device, SW_MEMORY_DEVICE, 1))) return nullptr;
  const std::string driver = FindDriver(
      [](const sw_driver_table& table) { return table.memory_import_exported != nullptr; });
  if (driver.empty() || device.traits().uuid.empty()) return nullptr;
  try {
    for (Device* other : DriverDevices(driver)) {
      if (other->traits().uuid == device.traits().uuid && !other->is_adopted()) return other;
    }
  } catch (const Error& error) {
    if (error.code() != SW_UNAVAILABLE) throw;
  }
  return nullptr;
}

}  // namespace

std::vector<Device*> DevicesTaking(int32_t device_type) {
  return DriverDevices(Remembered(device_type, [&] {
    std::string driver = FindDriver([&](const sw_driver_table& table) {
      return device_type != 0 && table.foreign_dlpack_type == device_type;
    });
    if (!driver.empty()) return driver;
    Fail(SW_UNSUPPORTED, "another library's memory of DLPack device type ", device_type,
         " cannot be imported; move it to the host first");
  }));
}

bool ExchangesAddresses(const Device& device) {
  return device.driver().memory_address != nullptr &&
         HasDeviceAddresses(device.traits().dlpack_device_type);
}

sw_dlpack_device PlaceOf(const Device& device) {
  return {device.traits().dlpack_device_type, device.traits().dlpack_device_id};
}

bool IsAt(const Device& device, sw_dlpack_device place) {
  return ExchangesAddresses(device) && PlaceOf(device).device_type == place.device_type &&
         PlaceOf(device).device_id == place.device_id;
}

Device& DeviceAt(sw_dlpack_device place, Device* preferred) {
  if (preferred != nullptr && IsAt(*preferred, place)) return *preferred;
  std::string reason = "its driver has no such device";
  try {
    for (Device* device : DevicesTaking(place.device_type)) {
      if (IsAt(*device, place)) return *device;
    }
  } catch (const Error& error) {
    if (error.code() != SW_UNAVAILABLE) throw;
    reason = error.what();
  }
  Fail(SW_UNSUPPORTED, "a tensor on DLPack device (", place.device_type, ", ", place.device_id,
       ") cannot stay on its GPU: ", reason, ". Move it to the host, or name a device for it");
}

Device* ImporterOf(Device& device) {
  if (device.driver().memory_export == nullptr || !device.CanCallDriver()) return nullptr;
  return Remembered(&device, [&] { return MatchByUuid(device); });
}

sw_exported_memory ExportMemory(const Allocation& memory, const char* kind) {
  Device& device = memory.device();
  sw_exported_memory exported{.struct_size = sizeof exported};
  ThrowIfFailed(device.driver().memory_export(device.Handle(), memory.handle(), kind, &exported),
                device.name());
  return exported;
}

uint64_t AddressOf(const Allocation& memory) {
  Device& device = memory.device();
  uint64_t address = 0;
  ThrowIfFailed(device.driver().memory_address(device.Handle(), memory.handle(), &address),
                device.name());
  return address;
}

bool CanExport(const Allocation& memory) {
  if (memory.borrower() != nullptr) return true;
  if (memory.size() == 0 || memory.is_foreign()) return false;
  try {
    ExportMemory(memory, "identity");
    return true;
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED) throw;
    return false;
  }
}

}  // namespace sw
