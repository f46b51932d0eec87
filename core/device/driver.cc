#include "core/device/driver.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/exit.h"

namespace sw {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFilePrefix = "stridewise-driver-";

sw_status* SW_CALL CreateStatusForDriver(sw_code code, const char* message) {
  return MakeStatus(code == SW_OK ? SW_INTERNAL : code, message == nullptr ? "" : message);
}

const char* SW_CALL SettingForDriver(const char* name) {
  try {
    return name == nullptr ? nullptr : Setting(name);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void SW_CALL LogForDriver(sw_log_level level, const char* message) {
  if (message != nullptr) Log(level, message);
}

constexpr sw_plugin_host kHost = {sizeof(sw_plugin_host), CreateStatusForDriver, SettingForDriver,
                                  LogForDriver};

struct Driver {
  sw_driver_table table;
  std::string file;              // empty for a driver that the program registered
  std::vector<Device*> devices;  // by index; null where an adoption failed half-way
  std::optional<Error> failure;  // kept, since a driver is initialized only once
  uint32_t listed = 0;           // the devices that it has of its own, once it is initialized

  bool has_yet_to_start() const { return !failure && (listed == 0 || devices.size() < listed); }
};

struct Registry {
  // Recursive, since a driver that the program registered may look up another as it starts.
  std::recursive_mutex mutex;
  std::map<std::string, Driver, std::less<>> drivers;
};

Registry& TheRegistry() {
  static auto* const registry = [] {
    auto* made = new Registry();
    // Not taken for the fork, which a vendor's library may make while a driver starts.
    OnFork({.in_child = [made] { std::construct_at(&made->mutex); }});
    return made;
  }();
  return *registry;
}

// Names become file names, so they cannot hold a path.
bool IsDriverName(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
}

const char* FindMissingEntry(const sw_driver_table& table) {
  const std::initializer_list<std::pair<const char*, bool>> entries = {
      {"initialize", table.initialize != nullptr},
      {"device_query", table.device_query != nullptr},
      {"device_query_string", table.device_query_string != nullptr},
      {"device_create", table.device_create != nullptr},
      {"memory_allocate", table.memory_allocate != nullptr},
      {"memory_free", table.memory_free != nullptr},
      {"executable_create", table.executable_create != nullptr},
      {"executable_destroy", table.executable_destroy != nullptr},
      {"queue_create", table.queue_create != nullptr},
      {"queue_destroy", table.queue_destroy != nullptr},
      {"queue_submit", table.queue_submit != nullptr},
      {"queue_wait", table.queue_wait != nullptr},
  };
  for (const auto& [name, present] : entries) {
    if (!present) return name;
  }
  return nullptr;
}

// A copy of today's size: entries that the driver is too old to have are null.
sw_driver_table CheckedTable(const sw_driver_table& given, sw_code code, std::string_view origin) {
  if (given.abi_version != SW_PLUGIN_ABI_VERSION) {
    Fail(code, origin, " has plugin ABI version ", given.abi_version, ", and this library needs ",
         SW_PLUGIN_ABI_VERSION);
  }
  constexpr size_t kRequiredSize = offsetof(sw_driver_table, memory_import_host);
  if (given.struct_size < kRequiredSize) {
    Fail(code, origin, " has a table of ", given.struct_size, " bytes; the least is ",
         kRequiredSize);
  }
  sw_driver_table table{};
  std::memcpy(&table, &given, std::min<size_t>(given.struct_size, sizeof table));
  if (table.name == nullptr || !IsDriverName(table.name)) {
    Fail(code, origin, " needs a name made of letters, digits, '-' and '_'");
  }
  if (const char* entry = FindMissingEntry(table)) {
    Fail(code, origin, " lacks the required entry ", entry);
  }
  if (table.device_adopt != nullptr && table.device_destroy == nullptr) {
    Fail(code, origin, " has the entry device_adopt without device_destroy");
  }
  if (table.recording_create != nullptr && table.recording_destroy == nullptr) {
    Fail(code, origin, " has the entry recording_create without recording_destroy");
  }
  const auto exchanges =
      std::to_array({table.memory_import_address != nullptr, table.memory_address != nullptr,
                     table.device_order_stream != nullptr, table.device_wait_streams != nullptr});
  const auto count = std::ranges::count(exchanges, true);
  if (count != std::ssize(exchanges) && (count != 0 || table.memory_import_exported != nullptr)) {
    Fail(code, origin, " needs all of memory_import_address, memory_address, device_order_stream ",
         "and device_wait_streams to exchange tensors");
  }
  return table;
}

// Relative folders are passed over, so that the working directory never decides what is loaded.
std::vector<fs::path> SearchFolders() {
  std::vector<fs::path> folders;
  if (const char* setting = Setting("plugin_path")) {
    for (const std::string_view folder : absl::StrSplit(setting, kPathListSeparator)) {
      folders.emplace_back(folder);
    }
  }
  folders.push_back(LibraryFolder());
  std::erase_if(folders, [](const fs::path& folder) { return !folder.is_absolute(); });
  return folders;
}

fs::path FindPlugin(std::string_view name) {
  std::vector<std::string> searched;
  for (const fs::path& folder : SearchFolders()) {
    fs::path file = folder / absl::StrCat(kFilePrefix, name, kLibrarySuffix);
    std::error_code ignored;
    // A dangling link counts too, as it does among the names: loading it gives the reason.
    if (IsDriverName(name) && fs::exists(fs::symlink_status(file, ignored))) return file;
    searched.push_back(folder.string());
  }
  Fail(SW_NOT_FOUND, "unknown driver '", name,
       "'; the drivers are: ", absl::StrJoin(DriverNames(), ", "), " (searched ",
       absl::StrJoin(searched, ", "), ")");
}

Driver LoadPlugin(std::string_view name) {
  const fs::path file = FindPlugin(name);
  const auto entry =
      reinterpret_cast<decltype(&sw_plugin_entry)>(LoadSymbol(file, "sw_plugin_entry"));
  const sw_driver_table* given = entry();
  if (given == nullptr) Fail(SW_UNAVAILABLE, file.string(), " returned no driver table");
  const sw_driver_table table = CheckedTable(*given, SW_UNAVAILABLE, file.string());
  if (table.name != name) {
    Fail(SW_UNAVAILABLE, file.string(), " holds the driver '", table.name, "', not '", name, "'");
  }
  return {table, file.string()};
}

// If host memory runs out, a later call goes on from there.
void Initialize(Driver& driver) {
  const sw_driver_table& table = driver.table;
  try {
    if (driver.listed == 0) {
      uint32_t count = 0;
      ThrowIfFailed(table.initialize(table.self, &kHost, &count), table.name);
      if (count == 0) Fail(SW_UNAVAILABLE, table.name, ": the driver found no device");
      driver.listed = count;
    }
    driver.devices.reserve(driver.listed);
    for (auto index = static_cast<uint32_t>(driver.devices.size()); index < driver.listed;
         ++index) {
      driver.devices.push_back(new Device(table, index));
      if (driver.devices.back()->traits().host_memory && table.memory_import_host == nullptr) {
        Fail(SW_UNAVAILABLE, table.name, ": host_memory needs the entry memory_import_host");
      }
    }
  } catch (const Error& error) {
    driver.failure = error;
    if (driver.file.empty()) return;
    driver.failure = Error(error.code(), absl::StrCat(error.what(), " (", driver.file, ")"));
  }
}

// Needs the registry's mutex.
Driver& StartedDriver(std::string_view name) {
  auto& drivers = TheRegistry().drivers;
  auto entry = drivers.find(name);
  if (entry == drivers.end() || entry->second.has_yet_to_start()) {
    const DriverCall call;
    if (call.is_refused()) ThrowIfFailed(DriverCall::Refusal(), name);
    if (entry == drivers.end()) entry = drivers.emplace(name, LoadPlugin(name)).first;
    Initialize(entry->second);
  }
  Driver& found = entry->second;
  if (found.failure) throw Error(*found.failure);
  return found;
}

bool IsGone(const Device* device) { return device == nullptr || device->is_released(); }

}  // namespace

void RegisterDriver(const sw_driver_table& table) {
  const sw_driver_table checked = CheckedTable(table, SW_INVALID_ARGUMENT, "the driver");
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  if (!registry.drivers.try_emplace(checked.name, Driver{checked}).second) {
    Fail(SW_INVALID_ARGUMENT, "a driver named '", checked.name, "' is in use already");
  }
}

std::vector<std::string> DriverNames() {
  std::vector<std::string> names;
  for (const fs::path& folder : SearchFolders()) {
    std::error_code error;
    for (fs::directory_iterator file(folder, error), end; !error && file != end;
         file.increment(error)) {
      const std::string file_name = file->path().filename().string();
      std::string_view name = file_name;
      if (absl::ConsumePrefix(&name, kFilePrefix) && absl::ConsumeSuffix(&name, kLibrarySuffix) &&
          IsDriverName(name)) {
        names.emplace_back(name);
      }
    }
  }
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  for (const auto& [name, driver] : registry.drivers) names.push_back(name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string FindDriver(absl::FunctionRef<bool(const sw_driver_table&)> fits) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  for (const std::string& name : DriverNames()) {
    const auto known = registry.drivers.find(name);
    const DriverCall call;
    try {
      if (known != registry.drivers.end() ? fits(known->second.table)
                                          : !call.is_refused() && fits(LoadPlugin(name).table)) {
        return name;
      }
    } catch (const Error&) {
      continue;  // Whoever names that driver learns why.
    }
  }
  return "";
}

std::vector<Device*> DriverDevices(std::string_view driver) {
  const std::scoped_lock lock(TheRegistry().mutex);
  std::vector<Device*> devices = StartedDriver(driver).devices;
  std::erase_if(devices, IsGone);
  return devices;
}

Device& AdoptDevice(std::string_view driver, const sw_adoption& adoption) {
  const std::scoped_lock lock(TheRegistry().mutex);
  Driver& found = StartedDriver(driver);
  const sw_driver_table& table = found.table;
  if (table.device_adopt == nullptr) {
    Fail(SW_UNSUPPORTED, "the driver ", driver, " cannot adopt a context");
  }
  const DriverCall call;
  found.devices.front()->CheckUsable();  // which tells of a fork or an exit
  found.devices.reserve(found.devices.size() + 1);
  uint32_t index = 0;
  ThrowIfFailed(table.device_adopt(table.self, &adoption, &index), table.name);
  if (index != found.devices.size()) {
    Fail(SW_INTERNAL, driver, ": device_adopt gave the index ", index, ", not the next free one");
  }
  found.devices.push_back(nullptr);
  // Never deleted, even if it does not start: the handlers of a fork know it.
  auto* device = new Device(table, index, /*is_adopted=*/true);
  device->Handle();
  found.devices[index] = device;
  return *device;
}

Device& DriverDevice(std::string_view driver, size_t index) {
  const std::scoped_lock lock(TheRegistry().mutex);
  const std::vector<Device*>& devices = StartedDriver(driver).devices;
  if (index >= devices.size()) {
    Fail(SW_NOT_FOUND, "there is no device '", driver, ":", index, "': the driver has ",
         devices.size());
  }
  if (IsGone(devices[index])) {
    Fail(SW_NOT_FOUND, "the device '", driver, ":", index, "' has been closed");
  }
  return *devices[index];
}

}  // namespace sw
