// Finds, loads and checks drivers, and keeps them and their devices for the life of the process.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stridewise/plugin.h"

namespace sw {

class Device;

void RegisterDriver(const sw_driver_table& table);
std::vector<std::string> DriverNames();
// At least one, or it fails with the reason.
std::span<Device* const> DriverDevices(std::string_view driver);

// "driver" or "driver:index".
Device& FindDevice(std::string_view name);
Device& DefaultDevice();
// Where host memory goes when no device is named.
Device& HostDevice();

}  // namespace sw
