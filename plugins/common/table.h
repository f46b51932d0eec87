// Makes the driver table of a C++ plugin from its classes. Each handle is a pointer to the class of
// the same name, and failures are thrown (see status.h).
//
//   static constexpr sw_driver_table kTable =
//       plugin::Table<Instance, Device, Memory, Executable, Queue>::Make("name");
//
// The classes have these members:
//
//   Instance()                                     throws if there is no device
//   instance.devices()[index].Query(key)           an optional integer
//   instance.devices()[index].QueryString(key)
//   Device(instance.api(), instance.devices()[index])
//   Memory::Allocate(device, kind, size)           a unique_ptr
//   memory.host_address()
//   Executable(device, source)
//   Queue(device)
//   queue.Submit(commands, value)
//   queue.Wait(value, timeout_ns)                  the counter
//
// These may be left out:
//
//   Memory::ImportHost(device, data, size, access) a unique_ptr
//   executable.Binary()                            a container of bytes
//   executable.Describe()                          an sw_executable_info
//   queue.Times(value, times)                      fills a span
//   instance.Adopt(adoption)                       the new index
//   device.NativeHandle(kind)                      and likewise of a queue and of memory
//   Memory::ImportNative(device, handles, size, access)
//   memory.Export(kind)                            an sw_exported_memory
//   Recording(device, source)                      a sixth class, for SW_COMMAND_REPLAY
//   Executable::Offload(device, request, answer)   a unique_ptr, which is null to decline
//   Memory::kForeignDlpackType
//   Memory::ImportExported(device, kind, block)
//   Memory::ImportAddress(device, address, size)   with memory.Lend(), which gives its address,
//                                                  device.OrderStream(stream) and
//                                                  instance.WaitForStreams(index)
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "common/findings.h"
#include "common/status.h"
#include "stridewise/interop.h"
#include "stridewise/offload.h"

namespace sw::plugin {

template <typename Instance, typename Device, typename Memory, typename Executable, typename Queue,
          typename Recording = void>
class Table {
 public:
  static constexpr sw_driver_table Make(const char* name) {
    sw_driver_table table = {.struct_size = sizeof(sw_driver_table),
                             .abi_version = SW_PLUGIN_ABI_VERSION,
                             .name = name,
                             .initialize = Initialize,
                             .device_query = DeviceQuery,
                             .device_query_string = DeviceQueryString,
                             .device_create = DeviceCreate,
                             .memory_allocate = MemoryAllocate,
                             .memory_free = Destroy<Memory>,
                             .executable_create = ExecutableCreate,
                             .executable_destroy = Destroy<Executable>,
                             .queue_create = QueueCreate,
                             .queue_destroy = Destroy<Queue>,
                             .queue_submit = QueueSubmit,
                             .queue_wait = QueueWait};
    if constexpr (requires { &Memory::ImportHost; }) table.memory_import_host = MemoryImportHost;
    if constexpr (requires { &Executable::Binary; }) table.executable_save = ExecutableSave;
    if constexpr (requires { &Executable::Describe; }) table.executable_describe = Describe;
    if constexpr (requires { &Queue::Times; }) table.queue_times = QueueTimes;
    if constexpr (requires { &Instance::Adopt; }) {
      table.device_adopt = DeviceAdopt;
      table.device_destroy = DeviceDestroy;
    }
    if constexpr (requires {
                    &Device::NativeHandle, &Queue::NativeHandle, &Memory::NativeHandle;
                  }) {
      table.native_handle = NativeHandle;
    }
    if constexpr (requires { &Memory::ImportNative; }) table.memory_import_native = ImportNative;
    if constexpr (requires { &Memory::Export; }) table.memory_export = MemoryExport;
    if constexpr (!std::is_void_v<Recording>) {
      table.recording_create = RecordingCreate;
      table.recording_destroy = Destroy<Recording>;
    }
    if constexpr (requires { Memory::kForeignDlpackType; }) {
      table.foreign_dlpack_type = Memory::kForeignDlpackType;
    }
    if constexpr (requires { &Memory::ImportAddress; }) {
      table.memory_import_address = ImportAddress;
      table.memory_address = MemoryAddress;
      table.device_order_stream = OrderStream;
      table.device_wait_streams = WaitForStreams;
    }
    if constexpr (requires { &Memory::ImportExported; }) {
      table.memory_import_exported = ImportExported;
    }
    if constexpr (requires { &Executable::Offload; }) table.offload_create = OffloadCreate;
    return table;
  }

 private:
  static Device& AsDevice(sw_driver_device* device) { return *reinterpret_cast<Device*>(device); }

  template <typename Object, typename Handle>
  static void HandOver(std::unique_ptr<Object> object, Handle** out_handle) {
    Findings::ThrowOwn();
    *out_handle = reinterpret_cast<Handle*>(object.release());
  }

  static void HandOver(std::unique_ptr<Memory> memory, sw_driver_memory** out_memory,
                       void** out_host_address) {
    void* address = memory->host_address();
    HandOver(std::move(memory), out_memory);
    *out_host_address = address;
  }

  template <typename Info>
  static void Fill(Info* info, Info ours) {
    ours.struct_size = info->struct_size;
    std::memcpy(info, &ours, std::min<size_t>(info->struct_size, sizeof ours));
  }

  template <typename Object, typename Handle>
  static void SW_CALL Destroy(sw_driver_device* /*device*/, Handle* handle) {
    delete reinterpret_cast<Object*>(handle);
  }

  static sw_status* SW_CALL Initialize(void* /*self*/, const sw_plugin_host* core,
                                       uint32_t* out_device_count) {
    host = core;
    const char* validate = host->setting("validate");
    validating = validate != nullptr && std::string_view(validate) == "1";
    return Findings::Guard([&] {
      instance = new Instance();
      *out_device_count = static_cast<uint32_t>(instance->devices().size());
    });
  }

  static int32_t SW_CALL DeviceQuery(void* /*self*/, uint32_t index, const char* key,
                                     int64_t* out_value) {
    const std::optional<int64_t> value = instance->devices()[index].Query(key);
    if (!value) return 0;
    *out_value = *value;
    return 1;
  }

  static const char* SW_CALL DeviceQueryString(void* /*self*/, uint32_t index, const char* key) {
    return instance->devices()[index].QueryString(key);
  }

  static sw_status* SW_CALL DeviceCreate(void* /*self*/, uint32_t index,
                                         sw_driver_device** out_device) {
    return Findings::Guard([&] {
      *out_device = reinterpret_cast<sw_driver_device*>(
          new Device(instance->api(), instance->devices()[index]));
    });
  }

  static sw_status* SW_CALL MemoryAllocate(sw_driver_device* device, uint32_t kind, uint64_t size,
                                           sw_driver_memory** out_memory, void** out_host_address) {
    return Findings::Guard([&] {
      HandOver(Memory::Allocate(AsDevice(device), kind, size), out_memory, out_host_address);
    });
  }

  static sw_status* SW_CALL MemoryImportHost(sw_driver_device* device, void* data, uint64_t size,
                                             uint32_t access, sw_driver_memory** out_memory,
                                             void** out_host_address) {
    return Findings::Guard([&] {
      HandOver(Memory::ImportHost(AsDevice(device), data, size, access), out_memory,
               out_host_address);
    });
  }

  static sw_status* SW_CALL ExecutableCreate(sw_driver_device* device,
                                             const sw_executable_source* source,
                                             sw_driver_executable** out_executable) {
    return Findings::Guard(
        [&] { HandOver(std::make_unique<Executable>(AsDevice(device), *source), out_executable); });
  }

  static sw_status* SW_CALL ExecutableSave(sw_driver_device* /*device*/,
                                           sw_driver_executable* executable, sw_binary_sink sink,
                                           void* user_data) {
    return Findings::Guard([&] {
      const auto binary = reinterpret_cast<Executable*>(executable)->Binary();
      sink(user_data, binary.data(), binary.size());
    });
  }

  static sw_status* SW_CALL Describe(sw_driver_device* /*device*/, sw_driver_executable* executable,
                                     sw_executable_info* info) {
    return Findings::Guard(
        [&] { Fill(info, reinterpret_cast<Executable*>(executable)->Describe()); });
  }

  static sw_status* SW_CALL QueueCreate(sw_driver_device* device, sw_driver_queue** out_queue) {
    return Findings::Guard([&] { HandOver(std::make_unique<Queue>(AsDevice(device)), out_queue); });
  }

  static sw_status* SW_CALL QueueSubmit(sw_driver_queue* queue, const sw_command* const* commands,
                                        uint32_t command_count, uint64_t value) {
    return Findings::Guard([&] {
      Findings::ThrowStrays();
      reinterpret_cast<Queue*>(queue)->Submit({commands, command_count}, value);
    });
  }

  static sw_status* SW_CALL QueueWait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                                      uint64_t* out_counter) {
    return Findings::Guard([&] {
      *out_counter = reinterpret_cast<Queue*>(queue)->Wait(value, timeout_ns);
      Findings::ThrowOwn();
      // The core also polls on the side, in calls that have no other reason to fail.
      if (timeout_ns != 0) Findings::ThrowStrays();
    });
  }

  static sw_status* SW_CALL QueueTimes(sw_driver_queue* queue, uint64_t value,
                                       uint32_t command_count, sw_command_time* out_times) {
    return Findings::Guard(
        [&] { reinterpret_cast<Queue*>(queue)->Times(value, {out_times, command_count}); });
  }

  static sw_status* SW_CALL DeviceAdopt(void* /*self*/, const sw_adoption* adoption,
                                        uint32_t* out_index) {
    return Findings::Guard([&] { *out_index = instance->Adopt(*adoption); });
  }

  static void SW_CALL DeviceDestroy(sw_driver_device* device) { delete &AsDevice(device); }

  static sw_status* SW_CALL NativeHandle(sw_driver_device* device, sw_driver_queue* queue,
                                         sw_driver_memory* memory, const char* kind,
                                         uint64_t* out_value) {
    return Findings::Guard([&] {
      if (queue != nullptr) {
        *out_value = reinterpret_cast<Queue*>(queue)->NativeHandle(kind);
      } else if (memory != nullptr) {
        *out_value = reinterpret_cast<Memory*>(memory)->NativeHandle(kind);
      } else {
        *out_value = AsDevice(device).NativeHandle(kind);
      }
    });
  }

  static sw_status* SW_CALL ImportNative(sw_driver_device* device, const sw_native_handle* handles,
                                         uint32_t handle_count, uint64_t size, uint32_t access,
                                         sw_driver_memory** out_memory) {
    return Findings::Guard([&] {
      HandOver(Memory::ImportNative(AsDevice(device), {handles, handle_count}, size, access),
               out_memory);
    });
  }

  static sw_status* SW_CALL MemoryExport(sw_driver_device* /*device*/, sw_driver_memory* memory,
                                         const char* kind, sw_exported_memory* info) {
    return Findings::Guard([&] { Fill(info, reinterpret_cast<Memory*>(memory)->Export(kind)); });
  }

  static sw_status* SW_CALL RecordingCreate(sw_driver_device* device,
                                            const sw_recording_source* source,
                                            sw_driver_recording** out_recording) {
    return Findings::Guard(
        [&] { HandOver(std::make_unique<Recording>(AsDevice(device), *source), out_recording); });
  }

  static sw_status* SW_CALL ImportAddress(sw_driver_device* device, uint64_t address, uint64_t size,
                                          sw_driver_memory** out_memory) {
    return Findings::Guard(
        [&] { HandOver(Memory::ImportAddress(AsDevice(device), address, size), out_memory); });
  }

  static sw_status* SW_CALL MemoryAddress(sw_driver_device* /*device*/, sw_driver_memory* memory,
                                          uint64_t* out_address) {
    return Findings::Guard([&] { *out_address = reinterpret_cast<Memory*>(memory)->Lend(); });
  }

  static sw_status* SW_CALL OrderStream(sw_driver_device* device, int64_t stream) {
    return Findings::Guard([&] { AsDevice(device).OrderStream(stream); });
  }

  static sw_status* SW_CALL WaitForStreams(void* /*self*/, uint32_t index) {
    return Findings::Guard([&] { instance->WaitForStreams(index); });
  }

  static sw_status* SW_CALL ImportExported(sw_driver_device* device, const char* kind,
                                           const sw_exported_memory* block,
                                           sw_driver_memory** out_memory) {
    return Findings::Guard(
        [&] { HandOver(Memory::ImportExported(AsDevice(device), kind, *block), out_memory); });
  }

  static sw_status* SW_CALL OffloadCreate(sw_driver_device* device,
                                          const sw_offload_request* request,
                                          sw_offload_answer* answer) {
    return Findings::Guard([&] {
      HandOver(Executable::Offload(AsDevice(device), *request, *answer), &answer->executable);
    });
  }

  // Never destroyed: by the time static destructors run, the vendor's library may have shut down.
  static inline Instance* instance = nullptr;
};

}  // namespace sw::plugin
