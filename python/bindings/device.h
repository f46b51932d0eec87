// The Device class, devices() and synchronize().
#ifndef STRIDEWISE_PYTHON_BINDINGS_DEVICE_H_
#define STRIDEWISE_PYTHON_BINDINGS_DEVICE_H_

#include "python/bindings/support.h"

namespace sw::python {

// Device handles last as long as the process, so nothing here counts references to them.
struct Device {
  sw_device* handle;
};

// A Device or a name. None gives null, which the C interface reads as the default.
sw_device* ToDevice(nb::handle value);
sw_device* DefaultDevice();
const char* DeviceName(const sw_device* device);

// Whether the device's arrays are plain host memory.
bool HasHostMemory(sw_device* device);

// Gives a setting a value, unless its variable or the application around Python has given it one.
void ConfigureDefault(const char* name, const char* value);

void BindDevice(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DEVICE_H_
