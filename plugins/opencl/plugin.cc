// The driver table of the OpenCL plugin. Each handle is a pointer to the class of the same name.

#include "opencl/executable.h"
#include "opencl/memory.h"
#include "opencl/queue.h"

namespace sw::opencl {
namespace {

using plugin::Guard;

// Never destroyed: by the time static destructors run, the vendor's library may have shut down.
const std::vector<PhysicalDevice>* devices = nullptr;

Device& AsDevice(sw_driver_device* device) { return *reinterpret_cast<Device*>(device); }

void HandOver(std::unique_ptr<Memory> memory, sw_driver_memory** out_memory,
              void** out_host_address) {
  *out_host_address = memory->host_address();
  *out_memory = reinterpret_cast<sw_driver_memory*>(memory.release());
}

sw_status* SW_CALL Initialize(void* /*self*/, const sw_plugin_host* host,
                              uint32_t* out_device_count) {
  plugin::host = host;
  return Guard([&] {
    devices = new std::vector(FindDevices());
    *out_device_count = static_cast<uint32_t>(devices->size());
  });
}

int32_t SW_CALL DeviceQuery(void* /*self*/, uint32_t index, const char* key, int64_t* out_value) {
  const std::optional<int64_t> value = (*devices)[index].Query(key);
  if (!value) return 0;
  *out_value = *value;
  return 1;
}

const char* SW_CALL DeviceQueryString(void* /*self*/, uint32_t index, const char* key) {
  return (*devices)[index].QueryString(key);
}

sw_status* SW_CALL DeviceCreate(void* /*self*/, uint32_t index, const void* extensions,
                                sw_driver_device** out_device) {
  return Guard([&] {
    if (extensions != nullptr) throw Error(SW_UNSUPPORTED, "the driver takes no creation options");
    *out_device = reinterpret_cast<sw_driver_device*>(new Device((*devices)[index]));
  });
}

sw_status* SW_CALL MemoryAllocate(sw_driver_device* device, uint32_t kind, uint64_t size,
                                  sw_driver_memory** out_memory, void** out_host_address) {
  return Guard([&] {
    HandOver(Memory::Allocate(AsDevice(device), kind, size), out_memory, out_host_address);
  });
}

sw_status* SW_CALL MemoryImportHost(sw_driver_device* device, void* data, uint64_t size,
                                    uint32_t access, sw_driver_memory** out_memory,
                                    void** out_host_address) {
  return Guard([&] {
    HandOver(Memory::ImportHost(AsDevice(device), data, size, access), out_memory,
             out_host_address);
  });
}

void SW_CALL MemoryFree(sw_driver_device* /*device*/, sw_driver_memory* memory) {
  delete reinterpret_cast<Memory*>(memory);
}

sw_status* SW_CALL ExecutableCreate(sw_driver_device* device, const sw_executable_source* source,
                                    sw_driver_executable** out_executable) {
  return Guard([&] {
    *out_executable =
        reinterpret_cast<sw_driver_executable*>(new Executable(AsDevice(device), *source));
  });
}

void SW_CALL ExecutableDestroy(sw_driver_device* /*device*/, sw_driver_executable* executable) {
  delete reinterpret_cast<Executable*>(executable);
}

sw_status* SW_CALL ExecutableSave(sw_driver_device* /*device*/, sw_driver_executable* executable,
                                  sw_binary_sink sink, void* user_data) {
  return Guard([&] {
    const std::vector<unsigned char> binary = reinterpret_cast<Executable*>(executable)->Binary();
    sink(user_data, binary.data(), binary.size());
  });
}

sw_status* SW_CALL QueueCreate(sw_driver_device* device, sw_driver_queue** out_queue) {
  return Guard(
      [&] { *out_queue = reinterpret_cast<sw_driver_queue*>(new Queue(AsDevice(device))); });
}

void SW_CALL QueueDestroy(sw_driver_device* /*device*/, sw_driver_queue* queue) {
  delete reinterpret_cast<Queue*>(queue);
}

sw_status* SW_CALL QueueSubmit(sw_driver_queue* queue, const sw_command* const* commands,
                               uint32_t command_count, uint64_t value) {
  return Guard([&] { reinterpret_cast<Queue*>(queue)->Submit({commands, command_count}, value); });
}

sw_status* SW_CALL QueueWait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                             uint64_t* out_counter) {
  return Guard([&] { *out_counter = reinterpret_cast<Queue*>(queue)->Wait(value, timeout_ns); });
}

constexpr sw_driver_table kTable = {
    .struct_size = sizeof(sw_driver_table),
    .abi_version = SW_PLUGIN_ABI_VERSION,
    .name = "opencl",
    .initialize = Initialize,
    .device_query = DeviceQuery,
    .device_query_string = DeviceQueryString,
    .device_create = DeviceCreate,
    .memory_allocate = MemoryAllocate,
    .memory_free = MemoryFree,
    .executable_create = ExecutableCreate,
    .executable_destroy = ExecutableDestroy,
    .queue_create = QueueCreate,
    .queue_destroy = QueueDestroy,
    .queue_submit = QueueSubmit,
    .queue_wait = QueueWait,
    .memory_import_host = MemoryImportHost,
    .executable_save = ExecutableSave,
};

}  // namespace
}  // namespace sw::opencl

const sw_driver_table* SW_CALL sw_plugin_entry() { return &sw::opencl::kTable; }
