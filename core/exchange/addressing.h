// Finds the devices that exchange tensors by address, as CUDA's do: those whose driver has
// memory_import_address and the entries that come with it. No driver is known here by name.
#pragma once

#include <dlpack/dlpack.h>

#include <vector>

#include "core/memory/allocation.h"
#include "stridewise/dlpack.h"

namespace sw {

// For these types DLPack has no agreed handle, so a tensor's data is our sw_buffer.
inline bool HasOurHandles(int32_t device_type) {
  return device_type == kDLVulkan || device_type == kDLExtDev;
}

// Whether a tensor's data is an address on a device.
inline bool HasDeviceAddresses(int32_t device_type) {
  return device_type != kDLCPU && device_type != kDLOpenCL && !HasOurHandles(device_type);
}

// Those of the driver that takes other libraries' tensors of the type. Fails with SW_UNSUPPORTED
// if there is no such driver, and with the driver's reason if it has no device.
std::vector<Device*> DevicesTaking(int32_t device_type);

bool ExchangesAddresses(const Device& device);
// Where the tensors of such a device say that they are, and whether that is `place`.
sw_dlpack_device PlaceOf(const Device& device);
bool IsAt(const Device& device, sw_dlpack_device place);

// The device that shares tensors at that place: `preferred`, which is optional, if it does, and
// otherwise the first. Fails with SW_UNSUPPORTED and the reason if there is none.
Device& DeviceAt(sw_dlpack_device place, Device* preferred);

// Another driver's device that is the same GPU and imports this one's memory, or null. No other
// driver is started unless the device exports memory.
Device* ImporterOf(Device& device);

// The device itself if it exchanges addresses, and otherwise its importer.
inline Device* AddressingDevice(Device& device) {
  return ExchangesAddresses(device) ? &device : ImporterOf(device);
}

// As the driver's memory_export and memory_address.
sw_exported_memory ExportMemory(const Allocation& memory, const char* kind);
uint64_t AddressOf(const Allocation& memory);

// Whether an importer can take it. False for imported memory, and for none.
bool CanExport(const Allocation& memory);

}  // namespace sw
