#include "core/device/device.h"

#include "abi/boundary.h"
#include "core/compiler/targets/tiers/code_maker.h"
#include "core/device/choice.h"
#include "core/device/driver.h"
#include "core/list.h"

using namespace sw;
using namespace sw::abi;

namespace {

// The compiler lies above the device, so what it has to say joins the rest here.
std::vector<Device::Property> PropertiesOf(Device& device) {
  std::vector<Device::Property> properties = device.Properties();
  const bool is_host = device.traits().is_host();
  properties.push_back({"machine_code", is_host ? tiers::MachineCodeStatus() : ""});
  properties.push_back({"machine_code_kernels", is_host ? tiers::MachineCodeCount() : 0});
  return properties;
}

}  // namespace

sw_status* sw_driver_register(const sw_driver_table* table) {
  return Guard([&] { RegisterDriver(Required(table, "table")); });
}

sw_status* sw_driver_names(sw_list** out_names) {
  return Produce(out_names, [] {
    Ref<List> names = MakeRef<List>();
    for (std::string& name : DriverNames()) names->Append(std::move(name));
    return names;
  });
}

sw_status* sw_driver_devices(const char* driver, sw_list** out_devices) {
  return Produce(out_devices, [&] {
    Ref<List> devices = MakeRef<List>();
    for (Device* device : FindDevices(RequiredText(driver, "driver"))) {
      devices->Append(Ref<Object>::Retain(device));
    }
    return devices;
  });
}

sw_status* sw_device_get(const char* name, sw_device** out_device) {
  return Produce(out_device, [&] {
    return Ref<Device>::Retain(name == nullptr ? &DefaultDevice() : &FindDevice(name));
  });
}

sw_status* sw_device_name(const sw_device* device, const char** out_name) {
  return Answer(out_name, [&] { return Get<Device>(device, "device").name().c_str(); });
}

sw_status* sw_device_properties(sw_device* device, sw_list** out_properties) {
  return Produce(out_properties, [&] {
    Ref<List> list = MakeRef<List>();
    for (const Device::Property& property : PropertiesOf(Get<Device>(device, "device"))) {
      list->Append(std::string(property.name));
      std::visit([&](const auto& value) { list->Append(value); }, property.value);
    }
    return list;
  });
}

sw_status* sw_device_query(sw_device* device, const char* name, int64_t* out_value) {
  return Answer(out_value, [&] {
    for (const Device::Property& property : PropertiesOf(Get<Device>(device, "device"))) {
      if (property.name != RequiredText(name, "name")) continue;
      if (const auto* value = std::get_if<int64_t>(&property.value)) return *value;
      Fail(SW_WRONG_TYPE, "the property '", name, "' is a string; see sw_device_properties");
    }
    Fail(SW_NOT_FOUND, "unknown device property '", name, "'");
  });
}

sw_status* sw_device_synchronize(sw_device* device, uint64_t timeout_ns) {
  return Guard([&] {
    auto& target = Get<Device>(device, "device");
    target.Synchronize(Deadline::After(timeout_ns));
    target.memory().CheckGuards();
  });
}

sw_status* sw_device_trim(sw_device* device) {
  return Guard([&] { Get<Device>(device, "device").Trim(); });
}

sw_status* sw_device_set_memory_budget(sw_device* device, uint64_t bytes) {
  return Guard([&] { Get<Device>(device, "device").memory().SetBudget(bytes); });
}
