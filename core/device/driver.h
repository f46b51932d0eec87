// Finds, loads and checks drivers, and keeps them and their devices for the life of the process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "stridewise/plugin.h"

namespace sw {

class Device;

void RegisterDriver(const sw_driver_table& table);
std::vector<std::string> DriverNames();
// The first name whose table fits, or an empty one. It initializes no driver, and passes over those
// that do not load.
std::string FindDriver(absl::FunctionRef<bool(const sw_driver_table&)> fits);
// At least one, or it fails with the reason. Those that were closed are left out.
std::vector<Device*> DriverDevices(std::string_view driver);
// A further device of the driver, which has started.
Device& AdoptDevice(std::string_view driver, const sw_adoption& adoption);

Device& DriverDevice(std::string_view driver, size_t index);

}  // namespace sw
