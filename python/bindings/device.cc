#include "python/bindings/device.h"

#include <nanobind/stl/optional.h>

#include <optional>
#include <vector>

#include "python/bindings/list.h"
#include "stridewise/interop.h"

namespace sw::python {
namespace {

struct UsedDevice {
  sw_device* handle;
  bool host_memory;
};

// The devices that have held an array or a buffer. Guarded by the GIL.
std::vector<UsedDevice>& UsedDevices() {
  static auto* devices = new std::vector<UsedDevice>;
  return *devices;
}

sw_device* GetDevice(const char* name) {
  Handle<sw_device> device;
  Check(WithoutGil([&] { return sw_device_get(name, device.out()); }));
  return device.get();
}

nb::dict Properties(const Device& self) {
  Handle<sw_list> list;
  Check(WithoutGil([&] { return sw_device_properties(self.handle, list.out()); }));
  return ToDict(list.get());
}

sw_status* AppendDevices(const char* driver, nb::list& devices) {
  Handle<sw_list> found;
  if (sw_status* status = WithoutGil([&] { return sw_driver_devices(driver, found.out()); })) {
    return status;
  }
  for (int64_t i = 0; i < ListSize(found.get()); ++i) devices.append(GetSlot(found.get(), i));
  return nullptr;
}

nb::list Devices(const std::optional<nb::str>& driver) {
  nb::list devices;
  if (driver) {
    Check(AppendDevices(ToUtf8(*driver), devices));
    return devices;
  }
  Handle<sw_list> names;
  Check(sw_driver_names(names.out()));
  for (int64_t i = 0; i < ListSize(names.get()); ++i) {
    sw_status_release(AppendDevices(ToUtf8(GetSlot(names.get(), i)), devices));
  }
  return devices;
}

uint64_t ToNanoseconds(std::optional<double> seconds) {
  if (!seconds) return SW_WAIT_FOREVER;
  if (!(*seconds >= 0)) Raise(PyExc_ValueError, "synchronize: the timeout must not be negative");
  const double nanoseconds = *seconds * 1e9;
  return nanoseconds < 0x1p63 ? static_cast<uint64_t>(nanoseconds) : SW_WAIT_FOREVER;
}

void Synchronize(nb::handle device, std::optional<double> timeout) {
  const uint64_t timeout_ns = ToNanoseconds(timeout);
  const auto wait = [&](sw_device* handle) {
    Check(WithoutGil([&] { return sw_device_synchronize(handle, timeout_ns); }));
  };
  if (!device.is_none()) {
    wait(ToDevice(device));
    return;
  }
  // A copy, since other threads may add to the list during a wait.
  for (const UsedDevice& used : std::vector(UsedDevices())) wait(used.handle);
}

Device Adopt(const nb::str& driver, const nb::kwargs& handles) {
  std::vector<sw_native_handle> list;
  for (const auto [kind, value] : handles) {
    const nb::object number = Own(PyNumber_Index(value.ptr()));
    list.push_back({ToUtf8(kind), PyLong_AsUnsignedLongLong(number.ptr())});
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  }
  const sw_adoption adoption{.struct_size = sizeof adoption,
                             .handle_count = static_cast<uint32_t>(list.size()),
                             .handles = list.data()};
  const char* name = ToUtf8(driver);
  Handle<sw_device> device;
  Check(WithoutGil([&] { return sw_device_adopt(name, &adoption, device.out()); }));
  return {device.get()};
}

uint64_t NativeHandle(const Device& self, const nb::str& kind) {
  const char* name = ToUtf8(kind);
  uint64_t value = 0;
  Check(WithoutGil([&] { return sw_device_native_handle(self.handle, name, &value); }));
  return value;
}

// As the setting's environment variable would have it.
nb::object ToSettingText(nb::handle value) {
  if (nb::isinstance<nb::str>(value) || value.is_none()) return nb::borrow(value);
  if (PyBool_Check(value.ptr())) return nb::str(value.is(Py_True) ? "true" : "false");
  if (nb::isinstance<Device>(value)) return nb::str(value);
  if (PyIndex_Check(value.ptr()) != 0) return nb::str(Own(PyNumber_Index(value.ptr())));
  if (nb::hasattr(value, "__fspath__")) {  // Path("./off") is spelt "off", which is no file
    const nb::object os = nb::module_::import_("os");
    return os.attr("path").attr("join")(".", os.attr("fsdecode")(value));
  }
  Raise(PyExc_TypeError,
        "the value must be a string, an integer, a Python bool, a path, a Device or None, not %S",
        nb::inst_name(value).ptr());
}

void Configure(nb::handle name, nb::handle value) {
  if (!nb::isinstance<nb::str>(name)) {
    Raise(PyExc_TypeError, "configure: name must be a string, not %S", nb::inst_name(name).ptr());
  }
  const char* key = ToUtf8(name);
  const nb::object text = Converted("configure", key, [&] { return ToSettingText(value); });
  const char* utf8 = text.is_none() ? nullptr : ToUtf8(text);
  Check(WithoutGil([&] { return sw_configure(key, utf8); }));
}

}  // namespace

void ConfigureDefault(const char* name, const char* value) {
  const char* given = nullptr;
  Check(sw_setting_get(name, &given));
  if (given == nullptr) Check(sw_configure(name, value));
}

sw_device* ToDevice(nb::handle value) {
  if (value.is_none()) return nullptr;
  if (nb::isinstance<Device>(value)) return nb::cast<const Device&>(value).handle;
  if (nb::isinstance<nb::str>(value)) return GetDevice(ToUtf8(value));
  Raise(PyExc_TypeError, "%R is neither a Device nor a device's name", value.ptr());
}

sw_device* DefaultDevice() { return GetDevice(nullptr); }

const char* DeviceName(const sw_device* device) {
  const char* name = nullptr;
  Check(sw_device_name(device, &name));
  return name;
}

bool HasHostMemory(sw_device* device) {
  for (const UsedDevice& used : UsedDevices()) {
    if (used.handle == device) return used.host_memory;
  }
  int64_t host_memory = 0;
  Check(sw_device_query(device, "host_memory", &host_memory));
  UsedDevices().push_back({device, host_memory != 0});
  return host_memory != 0;
}

void BindDevice(nb::module_& module) {
  const auto name = [](const Device& self) { return DeviceName(self.handle); };
  nb::class_<Device>(module, "Device", nb::is_final(), "A CPU or GPU, as one driver sees it.")
      .def(
          "__init__",
          [](Device* self, nb::handle name) {
            new (self) Device{name.is_none() ? DefaultDevice() : ToDevice(name)};
          },
          nb::arg("name") = nb::none())
      .def_prop_ro("name", name, "\"driver:index\".")
      .def_prop_ro("properties", Properties, "The description, limits and current counters.")
      .def(
          "trim",
          [](const Device& self) {
            Check(WithoutGil([&] { return sw_device_trim(self.handle); }));
          },
          "Gives the memory that is kept for reuse back to the system.")
      .def(
          "set_memory_budget",
          [](const Device& self, std::optional<int64_t> size) {
            if (size && *size <= 0) Raise(PyExc_ValueError, "a memory budget must be positive");
            Check(WithoutGil(
                [&] { return sw_device_set_memory_budget(self.handle, size.value_or(0)); }));
          },
          nb::arg("size").none(), "Caps the bytes in use and kept for reuse; None lifts the cap.")
      .def("native_handle", NativeHandle, nb::arg("kind"),
           "A borrowed handle of the interface beneath the driver, such as \"cl_context\".")
      .def(
          "close",
          [](const Device& self) {
            Check(WithoutGil([&] { return sw_device_close(self.handle); }));
          },
          "Lets go of an adopted device's context. None of its arrays may be alive.")
      .def(
          "__eq__",
          [](const Device& self, const Device& other) { return self.handle == other.handle; },
          nb::is_operator())
      .def("__hash__", [](const Device& self) { return reinterpret_cast<intptr_t>(self.handle); })
      .def("__reduce__",
           [](const Device& self) {
             return nb::make_tuple(nb::type<Device>(), nb::make_tuple(DeviceName(self.handle)));
           })
      .def("__str__", name)
      .def("__repr__", [](const Device& self) {
        return nb::str("Device({!r})").format(DeviceName(self.handle));
      });

  module.def("devices", Devices, nb::arg("driver") = nb::none(),
             "The devices of all drivers; or those of one, or of the kind 'gpu', 'cpu' or 'auto', "
             "with the reason raised if there are none.");
  module.def("adopt_device", Adopt, nb::arg(), nb::arg("handles"),
             "A further device of a driver, which works in the context and on the queue that the "
             "integer handles name.");
  module.def("configure", Configure, nb::arg("name").none(), nb::arg("value").none(),
             "Overrides a setting's environment variable; None returns to it.");
  module.def("_configure_default", ConfigureDefault);
  module.def(
      "synchronize", Synchronize, nb::arg("device") = nb::none(), nb::kw_only(),
      nb::arg("timeout") = nb::none(),
      "Waits for the work so far on a device, or on each one in use. `timeout` is in seconds.");

  // A forked child cannot wait for its parent's GPUs.
  const nb::object at_fork =
      nb::getattr(nb::module_::import_("os"), "register_at_fork", nb::none());
  if (!at_fork.is_none()) {
    at_fork(nb::arg("after_in_child") = nb::cpp_function([] { UsedDevices().clear(); }));
  }
}

}  // namespace sw::python
