#include <iomanip>
#include <sstream>

#include "calls.h"
#include "commands.h"
#include "output.h"

namespace sw::cli {
namespace {

constexpr int kNameWidth = 16;

// The compiler is loaded only when a kernel needs it, so only that shows whether it works.
void TryMachineCode(sw_device* device) {
  const std::string status = TextProperties(device)["machine_code"];
  if (status.empty() || status.starts_with("off")) return;
  Check(sw_configure("cache_dir", "off"));
  Check(sw_configure("jit", "always"));
  CallOp("ones", ListOf(2, nullptr, device));
}

void PrintDevice(std::ostream& out, sw_device* device) {
  constexpr double kGibibyte = 1 << 30;
  std::map<std::string, std::string> properties = TextProperties(device);
  out << std::setw(kNameWidth - 1) << NameOf(device) << ' ' << properties["description"] << " ("
      << properties["type"] << ", "
      << static_cast<double>(client::Query(device, "memory_bytes")) / kGibibyte << " GiB";
  for (const char* type : {"int8", "int16", "int64", "float64"}) {
    if (client::Query(device, type) == 0) out << ", no " << type;
  }
  out << ")\n";
  if (const std::string& status = properties["machine_code"]; status.starts_with("off")) {
    out << std::setw(kNameWidth) << "" << "All kernels are interpreted. Machine code is " << status
        << '\n';
  }
}

std::string ToJson(sw_device* device) {
  Owned<sw_list> list;
  Check(sw_device_properties(device, list.out()));
  JsonObject object;
  object.Add("name", Quoted(NameOf(device)));
  for (int64_t i = 0; i < client::SizeOf(list); i += 2) {
    const bool is_text = ValueAt(sw_list_kind, list, i + 1) == SW_KIND_STRING;
    object.Add(client::StringAt(list, i),
               is_text ? Quoted(client::StringAt(list, i + 1))
                       : std::to_string(ValueAt(sw_list_get_int64, list, i + 1)));
  }
  return object.text();
}

// In both styles.
struct Listing {
  std::ostringstream text;
  std::vector<std::string> devices;
  JsonObject unavailable;
};

void AddDriver(Listing& listing, const std::string& driver) {
  Owned<sw_list> devices;
  try {
    Check(sw_driver_devices(driver.c_str(), devices.out()));
  } catch (const client::Failure& failure) {
    listing.text << std::setw(kNameWidth - 1) << driver << " no device: " << failure.what() << '\n';
    listing.unavailable.Add(driver, Quoted(failure.what()));
    return;
  }
  for (int64_t i = 0; i < client::SizeOf(devices); ++i) {
    Owned<sw_device> device;
    Check(sw_list_get_object(devices, i, SW_KIND_DEVICE, static_cast<void*>(device.out())));
    TryMachineCode(device);
    PrintDevice(listing.text, device);
    listing.devices.push_back(ToJson(device));
  }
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

bool ListDevices(std::ostream& out, const Style& style) {
  Owned<sw_list> drivers;
  Check(sw_driver_names(drivers.out()));
  Listing listing;
  if (client::SizeOf(drivers) == 0) {
    listing.text << "No driver was found beside the library or in STRIDEWISE_PLUGIN_PATH.\n";
  }
  listing.text << std::left << std::fixed << std::setprecision(1);
  for (int64_t i = 0; i < client::SizeOf(drivers); ++i) {
    AddDriver(listing, client::StringAt(drivers, i));
  }
  JsonObject report;
  report.Add("devices", JsonArray(listing.devices)).Add("unavailable", listing.unavailable.text());
  out << (style.json ? report.text() + "\n" : listing.text.str());
  return !listing.devices.empty();
}

}  // namespace sw::cli
