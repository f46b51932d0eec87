#include <iomanip>

#include "client.h"
#include "commands.h"

namespace sw::cli {
namespace {

using client::Check;
using client::Owned;

constexpr int kNameWidth = 16;

void PrintDevice(std::ostream& out, sw_device* device) {
  constexpr double kGibibyte = 1 << 30;
  const char* name = nullptr;
  Check(sw_device_name(device, &name));
  std::map<std::string, std::string> properties = TextProperties(device);
  out << std::setw(kNameWidth - 1) << name << ' ' << properties["description"] << " ("
      << properties["type"] << ", "
      << static_cast<double>(client::Query(device, "memory_bytes")) / kGibibyte << " GiB";
  for (const char* type : {"int8", "int16", "int64", "float64"}) {
    if (client::Query(device, type) == 0) out << ", no " << type;
  }
  out << ")\n";
}

bool PrintDriver(std::ostream& out, const std::string& driver) {
  Owned<sw_list> devices;
  try {
    Check(sw_driver_devices(driver.c_str(), devices.out()));
  } catch (const client::Failure& failure) {
    out << std::setw(kNameWidth - 1) << driver << " no device: " << failure.what() << '\n';
    return false;
  }
  for (int64_t i = 0; i < client::SizeOf(devices); ++i) {
    Owned<sw_device> device;
    Check(sw_list_get_object(devices, i, SW_KIND_DEVICE, static_cast<void*>(device.out())));
    PrintDevice(out, device);
  }
  return true;
}

}  // namespace

std::map<std::string, std::string> TextProperties(sw_device* device) {
  Owned<sw_list> list;
  Check(sw_device_properties(device, list.out()));
  std::map<std::string, std::string> properties;
  for (int64_t i = 0; i < client::SizeOf(list); i += 2) {
    sw_kind kind = SW_KIND_NULL;
    Check(sw_list_kind(list, i + 1, &kind));
    if (kind == SW_KIND_STRING)
      properties[client::StringAt(list, i)] = client::StringAt(list, i + 1);
  }
  return properties;
}

bool ListDevices(std::ostream& out) {
  Owned<sw_list> drivers;
  Check(sw_driver_names(drivers.out()));
  if (client::SizeOf(drivers) == 0) {
    out << "No driver was found beside the library or in STRIDEWISE_PLUGIN_PATH.\n";
  }
  out << std::left << std::fixed << std::setprecision(1);
  bool found = false;
  for (int64_t i = 0; i < client::SizeOf(drivers); ++i) {
    found = PrintDriver(out, client::StringAt(drivers, i)) || found;
  }
  return found;
}

}  // namespace sw::cli
