#include "tests/system/faults/wrapper.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>
#include <stdexcept>

struct sw_driver_device {
  stridewise::test::Wrapper& wrapper;
  uint32_t index;
  std::atomic<bool> is_lost = false;
};

struct sw_driver_queue {
  sw_driver_device& device;
  sw_driver_queue* real;
  std::atomic<uint64_t> submitted = 0;
  std::atomic<uint64_t> seen_to_end = 0;
};

namespace stridewise::test {
namespace {

const sw_plugin_host* core = nullptr;

Wrapper& WrapperOf(void* self) { return *static_cast<Wrapper*>(self); }

int32_t SW_CALL QueryLimit(void* self, uint32_t index, const char* key, int64_t* out_value) {
  const Wrapper& wrapper = WrapperOf(self);
  const Wrapper::Limits& limits = wrapper.limits[index < wrapper.limits.size() ? index : 0];
  const auto found = limits.find(key);
  if (found == limits.end()) return wrapper.real.device_query(wrapper.real.self, 0, key, out_value);
  *out_value = found->second;
  return 1;
}

const char* SW_CALL QueryString(void* self, uint32_t /*index*/, const char* key) {
  const sw_driver_table& real = WrapperOf(self).real;
  return real.device_query_string(real.self, 0, key);
}

uint64_t LimitOf(const sw_driver_device& device, const char* key) {
  int64_t value = 0;
  QueryLimit(&device.wrapper, device.index, key, &value);
  return value;
}

sw_status* CheckLimit(const sw_driver_device& device, const char* key, uint64_t needed) {
  if (needed <= LimitOf(device, key)) return nullptr;
  return core->status_create(SW_INTERNAL, (std::string("the core has ignored ") + key).c_str());
}

sw_status* CheckCapabilities(const sw_driver_device& device, const sw_executable_source& source) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kOpCapability = (2U << 16) | 17;
  const std::map<uint32_t, const char*> keys = {
      {10, "float64"}, {11, "int64"}, {22, "int16"}, {39, "int8"}};
  std::vector<uint32_t> words(source.code_size / sizeof(uint32_t));
  std::memcpy(words.data(), source.code, source.code_size);
  for (size_t i = kHeaderWords; words[i] == kOpCapability; i += 2) {
    if (!keys.contains(words[i + 1])) continue;
    if (sw_status* status = CheckLimit(device, keys.at(words[i + 1]), 1)) return status;
  }
  return nullptr;
}

sw_status* CheckSource(const sw_driver_device& device, const sw_executable_source& source) {
  const std::string_view format = source.format;
  const uint64_t binding_bytes = format == SW_FORMAT_OPENCL_C ? 16 : 8;
  const uint64_t bytes = (source.binding_count * binding_bytes) + source.constant_bytes;
  sw_status* status = CheckLimit(device, "max_argument_bytes", bytes);
  // A host function has no work-items that a driver could see.
  if (status != nullptr || format == SW_FORMAT_HOST) return status;
  const auto [x, y, z] = source.workgroup_size;
  status = CheckLimit(device, "max_workgroup_size", uint64_t{x} * y * z);
  if (status != nullptr || format != SW_FORMAT_SPIRV_VULKAN) return status;
  return CheckCapabilities(device, source);
}

// The failure of this call, if it is to have one.
sw_status* Inject(sw_driver_device& device, const char* entry) {
  Wrapper& wrapper = device.wrapper;
  if (device.is_lost) return core->status_create(SW_DEVICE_LOST, "injected");
  if (!wrapper.trigger.Fires()) return nullptr;
  wrapper.failed_entry = entry;
  if (wrapper.failure_code == SW_DEVICE_LOST) device.is_lost = true;
  return core->status_create(wrapper.failure_code, "injected");
}

template <typename Make>
sw_status* Create(sw_driver_device& device, const char* entry, const Make& make) {
  sw_status* status = Inject(device, entry);
  if (status == nullptr) status = make(device.wrapper.real, device.wrapper.real_device);
  if (status == nullptr) ++device.wrapper.live_objects;
  return status;
}

sw_status* SW_CALL Start(void* self, const sw_plugin_host* host, uint32_t* out_count) {
  Wrapper& wrapper = WrapperOf(self);
  core = host;
  static auto& started = *new std::set<const sw_driver_table*>();
  const sw_driver_table& real = wrapper.real;
  sw_status* status =
      started.insert(&real).second ? real.initialize(real.self, host, out_count) : nullptr;
  *out_count = wrapper.device_count = static_cast<uint32_t>(wrapper.limits.size());
  return status;
}

sw_status* SW_CALL Adopt(void* self, const sw_adoption* /*adoption*/, uint32_t* out_index) {
  *out_index = WrapperOf(self).device_count++;
  return nullptr;
}

sw_status* SW_CALL CreateDevice(void* self, uint32_t index, sw_driver_device** out_device) {
  Wrapper& wrapper = WrapperOf(self);
  const std::scoped_lock lock(wrapper.mutex);
  sw_driver_device unborn{wrapper, index};
  sw_status* status = Create(unborn, "device_create", [&](const auto& real, auto* started) {
    return started != nullptr ? nullptr : real.device_create(real.self, 0, &wrapper.real_device);
  });
  if (status == nullptr) *out_device = new sw_driver_device{wrapper, index};
  return status;
}

void SW_CALL DestroyDevice(sw_driver_device* device) {
  --device->wrapper.live_objects;
  delete device;
}

sw_status* SW_CALL AllocateMemory(sw_driver_device* device, uint32_t kind, uint64_t size,
                                  sw_driver_memory** out_memory, void** out_address) {
  if (sw_status* status = CheckLimit(*device, "max_allocation_bytes", size)) return status;
  const char* entry = kind == SW_MEMORY_STAGING ? "memory_allocate (staging)" : "memory_allocate";
  sw_status* status = Create(*device, entry, [&](const auto& real, auto* started) {
    return real.memory_allocate(started, kind, size, out_memory, out_address);
  });
  if (kind == SW_MEMORY_DEVICE && LimitOf(*device, "host_memory") == 0) *out_address = nullptr;
  return status;
}

sw_status* SW_CALL ImportMemory(sw_driver_device* device, void* data, uint64_t size,
                                uint32_t access, sw_driver_memory** out_memory,
                                void** out_address) {
  return Create(*device, "memory_import_host", [&](const auto& real, auto* started) {
    return real.memory_import_host(started, data, size, access, out_memory, out_address);
  });
}

void SW_CALL FreeMemory(sw_driver_device* device, sw_driver_memory* memory) {
  device->wrapper.real.memory_free(device->wrapper.real_device, memory);
  --device->wrapper.live_objects;
}

// A host function is a pointer, which says nothing of the code.
bool KeepsExecutables(Wrapper& wrapper) {
  return std::string_view(QueryString(&wrapper, 0, "format")) != SW_FORMAT_HOST;
}

sw_status* SW_CALL CreateExecutable(sw_driver_device* device, const sw_executable_source* source,
                                    sw_driver_executable** out_executable) {
  if (sw_status* status = CheckSource(*device, *source)) return status;
  Wrapper& wrapper = device->wrapper;
  return Create(*device, "executable_create", [&](const auto& real, auto* started) {
    if (!KeepsExecutables(wrapper)) return real.executable_create(started, source, out_executable);
    const std::scoped_lock lock(wrapper.mutex);
    auto*& kept =
        wrapper.real_executables[{static_cast<const char*>(source->code), source->code_size}];
    sw_status* status = kept != nullptr ? nullptr : real.executable_create(started, source, &kept);
    *out_executable = kept;
    return status;
  });
}

void SW_CALL DestroyExecutable(sw_driver_device* device, sw_driver_executable* executable) {
  Wrapper& wrapper = device->wrapper;
  if (!KeepsExecutables(wrapper)) wrapper.real.executable_destroy(wrapper.real_device, executable);
  --wrapper.live_objects;
}

sw_status* SW_CALL SaveExecutable(sw_driver_device* device, sw_driver_executable* executable,
                                  sw_binary_sink sink, void* user_data) {
  if (sw_status* status = Inject(*device, "executable_save")) return status;
  const Wrapper& wrapper = device->wrapper;
  return wrapper.real.executable_save(wrapper.real_device, executable, sink, user_data);
}

sw_status* SW_CALL CreateRecording(sw_driver_device* device, const sw_recording_source* source,
                                   sw_driver_recording** out_recording) {
  for (const auto* dispatch : std::span(source->dispatches, source->dispatch_count)) {
    sw_status* status = CheckLimit(*device, "max_workgroup_count", dispatch->workgroup_count[0]);
    if (status != nullptr) return status;
  }
  return Create(*device, "recording_create", [&](const auto& real, auto* started) {
    return real.recording_create(started, source, out_recording);
  });
}

void SW_CALL DestroyRecording(sw_driver_device* device, sw_driver_recording* recording) {
  device->wrapper.real.recording_destroy(device->wrapper.real_device, recording);
  --device->wrapper.live_objects;
}

sw_status* SW_CALL CreateQueue(sw_driver_device* device, sw_driver_queue** out_queue) {
  sw_driver_queue* made = nullptr;
  sw_status* status = Create(*device, "queue_create", [&](const auto& real, auto* started) {
    return real.queue_create(started, &made);
  });
  if (status == nullptr) *out_queue = new sw_driver_queue{*device, made};
  return status;
}

void SW_CALL DestroyQueue(sw_driver_device* device, sw_driver_queue* queue) {
  device->wrapper.real.queue_destroy(device->wrapper.real_device, queue->real);
  --device->wrapper.live_objects;
  delete queue;
}

// For a status of the real driver's that has nowhere to go. A plugin has no means to release one.
void ExpectSuccess(const sw_status* status) {
  if (status != nullptr) std::terminate();
}

sw_status* SW_CALL SubmitBatch(sw_driver_queue* queue, const sw_command* const* commands,
                               uint32_t count, uint64_t value) {
  sw_driver_device& device = queue->device;
  Wrapper& wrapper = device.wrapper;
  for (const sw_command* command : std::span(commands, count)) {
    if (command->type != SW_COMMAND_DISPATCH) continue;
    const auto& groups = reinterpret_cast<const sw_dispatch_command*>(command)->workgroup_count;
    if (sw_status* status = CheckLimit(device, "max_workgroup_count", groups[0])) return status;
  }
  const bool is_synchronous = LimitOf(device, "synchronous") != 0;
  if (!is_synchronous && wrapper.failure_code == SW_DEVICE_LOST && !device.is_lost) {
    device.is_lost = wrapper.trigger.Fires();
    if (device.is_lost) return nullptr;
  } else if (sw_status* status = Inject(device, "queue_submit")) {
    // The contract lets part of a failed batch have run.
    if (is_synchronous && count > 1) {
      ExpectSuccess(wrapper.real.queue_submit(queue->real, commands, count / 2, value));
    }
    return status;
  }
  sw_status* status = wrapper.real.queue_submit(queue->real, commands, count, value);
  if (status == nullptr) queue->submitted = value;
  return status;
}

sw_status* SW_CALL WaitForBatch(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                                uint64_t* out_counter) {
  const sw_driver_table& real = queue->device.wrapper.real;
  sw_status* status = Inject(queue->device, "queue_wait");
  if (status == nullptr && value <= queue->submitted) {
    // Work counts as running until someone really waits, so that each run makes the same calls.
    *out_counter = queue->seen_to_end;
    if (timeout_ns == 0) return nullptr;
    status = real.queue_wait(queue->real, value, timeout_ns, out_counter);
    if (status == nullptr) queue->seen_to_end = *out_counter;
    return status;
  }
  // Nothing runs on a lost device, so the core will free what the real one is still using.
  if (queue->device.is_lost && queue->submitted > 0) {
    uint64_t counter = 0;
    ExpectSuccess(real.queue_wait(queue->real, queue->submitted, SW_WAIT_FOREVER, &counter));
  }
  if (status != nullptr) return status;
  return core->status_create(SW_INTERNAL, "the core has waited for a batch that never began");
}

}  // namespace

const sw_driver_table& LoadRealDriver(const std::string& name) {
  const std::string file = SW_DRIVER_FOLDER "/stridewise-driver-" + name + ".so";
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return *reinterpret_cast<decltype(&sw_plugin_entry)>(dlsym(library, "sw_plugin_entry"))();
}

Wrapper::Wrapper(std::string name, const std::string& real_name, std::vector<Limits> limits)
    : name(std::move(name)),
      real(LoadRealDriver(real_name)),
      limits(std::move(limits)),
      table{.struct_size = sizeof table,
            .abi_version = SW_PLUGIN_ABI_VERSION,
            .name = this->name.c_str(),
            .self = this,
            .initialize = Start,
            .device_query = QueryLimit,
            .device_query_string = QueryString,
            .device_create = CreateDevice,
            .memory_allocate = AllocateMemory,
            .memory_free = FreeMemory,
            .executable_create = CreateExecutable,
            .executable_destroy = DestroyExecutable,
            .queue_create = CreateQueue,
            .queue_destroy = DestroyQueue,
            .queue_submit = SubmitBatch,
            .queue_wait = WaitForBatch,
            .memory_import_host = real.memory_import_host == nullptr ? nullptr : ImportMemory,
            .executable_save = real.executable_save == nullptr ? nullptr : SaveExecutable,
            .device_adopt = Adopt,
            .device_destroy = DestroyDevice,
            .recording_create = real.recording_create == nullptr ? nullptr : CreateRecording,
            .recording_destroy = DestroyRecording} {}

}  // namespace stridewise::test
