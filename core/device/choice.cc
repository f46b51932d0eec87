#include "core/device/choice.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/device/device.h"
#include "core/device/driver.h"

namespace sw {
namespace {

constexpr const char* kStandardDriver = "local-task";

bool IsKindOfDevice(std::string_view name) {
  return name == "gpu" || name == "cpu" || name == "auto";
}

struct DeviceName {
  explicit DeviceName(std::string_view name) : stem(name.substr(0, name.find(':'))) {
    if (stem.size() == name.size()) return;
    const char* end = std::to_address(name.end());
    const auto [stop, error] = std::from_chars(&name[stem.size()] + 1, end, index);
    if (error != std::errc() || stop != end) {
      Fail(SW_INVALID_ARGUMENT, "device '", name, "' is not of the form driver or driver:index");
    }
  }

  std::string_view stem;
  size_t index = 0;
};

// Notes why `attempt` failed, if it did. An interrupt is no reason to try something else.
template <typename Attempt>
bool Succeeds(std::vector<std::string>& reasons, const Attempt& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error& error) {
    if (error.code() == SW_INTERRUPTED) throw;
    reasons.emplace_back(error.what());
    return false;
  }
}

// Every driver's real GPUs, the best first.
std::vector<Device*> RankedGpus(std::vector<std::string>& reasons) {
  std::vector<Device*> gpus;
  for (const std::string& driver : DriverNames()) {
    Succeeds(reasons, [&] {
      std::vector<Device*> devices = DriverDevices(driver);
      const std::string first = devices.front()->traits().description;
      std::erase_if(devices, [](const Device* device) {
        return device->traits().type != "gpu" || device->is_adopted();
      });
      if (devices.empty()) Fail(SW_UNAVAILABLE, driver, ": ", first, " is no GPU");
      gpus.insert(gpus.end(), devices.begin(), devices.end());
    });
  }
  std::ranges::stable_sort(gpus, {}, [](const Device* device) {
    return std::tuple(device->traits().integrated, -device->traits().preference);
  });
  return gpus;
}

// A GPU counts once, under the best of its drivers that starts.
Device& BestGpu(size_t index) {
  std::vector<std::string> reasons;
  std::vector<std::string_view> better;
  for (Device* gpu : RankedGpus(reasons)) {
    const std::string& uuid = gpu->traits().uuid;
    if (!uuid.empty() && std::ranges::count(better, uuid) > 0) continue;
    if (!Succeeds(reasons, [&] { gpu->Handle(); })) continue;
    if (better.size() == index) return *gpu;
    better.emplace_back(uuid);
  }
  if (!better.empty()) {
    Fail(SW_NOT_FOUND, "there is no device 'gpu:", index, "': the drivers have ", better.size());
  }
  Fail(SW_UNAVAILABLE, "no driver has a GPU:\n  ", absl::StrJoin(reasons, "\n  "));
}

// A name that is malformed is a mistake on every machine, so it is not passed over.
std::vector<std::string_view> CheckedNames(std::string_view list) {
  std::vector<std::string_view> names = absl::StrSplit(list, ',');
  for (std::string_view& name : names) {
    name = absl::StripAsciiWhitespace(name);
    if (DeviceName(name).stem.empty()) {
      Fail(SW_INVALID_ARGUMENT, "the devices '", list, "' have an empty name");
    }
  }
  return names;
}

Device& FirstThatStarts(std::string_view names) {
  std::vector<std::string> reasons;
  for (const std::string_view name : CheckedNames(names)) {
    if (Succeeds(reasons, [&] { FindDevice(name).Handle(); })) return FindDevice(name);
  }
  Fail(SW_UNAVAILABLE, "none of the devices '", names, "' starts:\n  ",
       absl::StrJoin(reasons, "\n  "));
}

Device& DeviceOfKind(const DeviceName& name) {
  // A vendor's driver may have such a name.
  if (std::ranges::count(DriverNames(), name.stem) > 0) return DriverDevice(name.stem, name.index);
  if (name.stem == "cpu") return DriverDevice(kStandardDriver, name.index);
  if (name.stem == "gpu") return BestGpu(name.index);
  return FirstThatStarts(absl::StrCat("gpu:", name.index, ",cpu"));
}

struct Choices {
  std::mutex& mutex = NewForkSafeMutex();
  std::map<std::string, Device*, std::less<>> by_name;
};

// No lock is held while drivers start.
template <typename Choose>
Device& Remembered(std::string_view name, const Choose& choose) {
  static auto* const choices = new Choices();
  std::unique_lock lock(choices->mutex);
  const auto earlier = choices->by_name.find(name);
  if (earlier != choices->by_name.end() && !earlier->second->is_released()) return *earlier->second;
  lock.unlock();
  Device& device = choose();
  lock.lock();
  choices->by_name.insert_or_assign(std::string(name), &device);
  return device;
}

}  // namespace

Device& FindDevice(std::string_view name) {
  if (name.find(',') != std::string_view::npos) {
    return Remembered(name, [&]() -> Device& { return FirstThatStarts(name); });
  }
  const DeviceName parsed(name);
  if (!IsKindOfDevice(parsed.stem)) return DriverDevice(parsed.stem, parsed.index);
  return Remembered(name, [&]() -> Device& { return DeviceOfKind(parsed); });
}

std::vector<Device*> FindDevices(std::string_view name) {
  if (!IsKindOfDevice(name) || std::ranges::count(DriverNames(), name) > 0) {
    return DriverDevices(name);
  }
  std::vector<Device*> devices = {&FindDevice(name)};
  std::vector<std::string> reasons;
  const auto add_gpu = [&] {
    devices.push_back(&FindDevice(absl::StrCat("gpu:", devices.size())));
  };
  bool has_more = devices.front()->traits().type == "gpu";
  while (has_more) has_more = Succeeds(reasons, add_gpu);
  return devices;
}

Device& DefaultDevice() {
  const char* name = Setting("device");
  return name == nullptr ? DriverDevice(kStandardDriver, 0) : FindDevice(name);
}

Device& HostDevice() {
  Device& preferred = DefaultDevice();
  return preferred.traits().host_memory ? preferred : DriverDevice(kStandardDriver, 0);
}

}  // namespace sw
