#include "tests/core/compiler/targets/gpu/test_device.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cstring>
#include <stdexcept>

namespace sw::test {
namespace {

constexpr sw_plugin_host kHost = {
    .struct_size = sizeof(sw_plugin_host),
    .status_create = [](sw_code code, const char* message) { return new sw_status{code, message}; },
    .setting = [](const char*) -> const char* { return nullptr; }};

const sw_driver_table& LoadDriver() {
  void* library = dlopen(kBackend.plugin, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const sw_driver_table* table =
      reinterpret_cast<decltype(&sw_plugin_entry)>(dlsym(library, "sw_plugin_entry"))();
  uint32_t device_count = 0;
  Check(table->initialize(table->self, &kHost, &device_count));
  return *table;
}

Memory Own(sw_driver_memory* memory, void* host_address) {
  return {{memory, [](sw_driver_memory* owned) { Driver().memory_free(Device(), owned); }},
          host_address};
}

}  // namespace

const sw_driver_table& Driver() {
  static const sw_driver_table& table = LoadDriver();
  return table;
}

sw_driver_device* Device() {
  static sw_driver_device* const kDevice = [] {
    sw_driver_device* device = nullptr;
    Check(Driver().device_create(Driver().self, 0, &device));
    return device;
  }();
  return kDevice;
}

sw_status Take(sw_status* status) {
  const std::unique_ptr<sw_status> owned(status);
  return owned ? *owned : sw_status();
}

void Check(sw_status* status) {
  if (status != nullptr) throw std::runtime_error(Take(status).message);
}

Memory Allocate(uint32_t kind, uint64_t size) {
  sw_driver_memory* memory = nullptr;
  void* host_address = nullptr;
  Check(Driver().memory_allocate(Device(), kind, size, &memory, &host_address));
  return Own(memory, host_address);
}

Memory ImportHost(void* data, uint64_t size) {
  sw_driver_memory* memory = nullptr;
  void* host_address = nullptr;
  Check(Driver().memory_import_host(Device(), data, size, SW_ACCESS_READ | SW_ACCESS_WRITE, &memory,
                                    &host_address));
  return Own(memory, host_address);
}

sw_executable_source SourceOf(const ir::Kernel& kernel, const std::string& code) {
  const auto [x, y, z] = kernel.workgroup_size;
  return {.struct_size = sizeof(sw_executable_source),
          .workgroup_size = {x, y, z},
          .binding_count = static_cast<uint32_t>(kernel.bindings.size()),
          .constant_bytes = kernel.constant_bytes,
          .format = kBackend.format,
          .entry_point = kEntryPoint,
          .code = code.data(),
          .code_size = code.size()};
}

std::shared_ptr<sw_driver_executable> CreateExecutable(const ir::Kernel& kernel,
                                                       const TargetFeatures& features) {
  const TargetCode code = kBackend.compile(kernel, features);
  const sw_executable_source source = SourceOf(kernel, code.bytes);
  sw_driver_executable* executable = nullptr;
  Check(Driver().executable_create(Device(), &source, &executable));
  return {executable,
          [](sw_driver_executable* owned) { Driver().executable_destroy(Device(), owned); }};
}

sw_copy_command Copy(const Memory& source, uint64_t source_offset, const Memory& target,
                     uint64_t target_offset, uint64_t length) {
  return {.header = {sizeof(sw_copy_command), SW_COMMAND_COPY, SW_COMMAND_FLAG_AFTER_BARRIER},
          .source = source.handle.get(),
          .source_offset = source_offset,
          .target = target.handle.get(),
          .target_offset = target_offset,
          .length = length};
}

sw_dispatch_command Dispatch(sw_driver_executable* executable, uint32_t workgroups,
                             const sw_binding* bindings, const void* constants) {
  return {
      .header = {sizeof(sw_dispatch_command), SW_COMMAND_DISPATCH, SW_COMMAND_FLAG_AFTER_BARRIER},
      .workgroup_count = {workgroups, 1, 1},
      .executable = executable,
      .bindings = bindings,
      .constants = constants};
}

Queue::Queue() { Check(Driver().queue_create(Device(), &handle_)); }

Queue::~Queue() { Driver().queue_destroy(Device(), handle_); }

void Queue::Submit(const std::vector<const sw_command*>& commands) {
  Check(Driver().queue_submit(handle_, commands.data(), static_cast<uint32_t>(commands.size()),
                              ++submitted_));
}

void Queue::Finish() {
  uint64_t counter = 0;
  Check(Driver().queue_wait(handle_, submitted_, SW_WAIT_FOREVER, &counter));
  EXPECT_EQ(counter, submitted_);
}

void RunKernel(const ir::Kernel& kernel, const std::vector<Data>& data, const RunOptions& options) {
  const auto executable = CreateExecutable(kernel, options.features);
  Queue queue;
  std::vector<Memory> staging;
  std::vector<Memory> device;
  std::vector<sw_binding> bindings;
  for (size_t i = 0; i < data.size(); ++i) {
    staging.push_back(Allocate(SW_MEMORY_STAGING, data[i].size));
    device.push_back(Allocate(SW_MEMORY_DEVICE, data[i].size));
    bindings.push_back({device[i].handle.get(), options.offset, data[i].size - options.offset,
                        kernel.bindings[i].access});
    std::memcpy(staging[i].host_address, data[i].bytes, data[i].size);
    const sw_copy_command upload = Copy(staging[i], 0, device[i], 0, data[i].size);
    queue.Submit({&upload.header});
  }
  const sw_dispatch_command dispatch =
      Dispatch(executable.get(), options.workgroups, bindings.data(), options.constants);
  queue.Submit({&dispatch.header});
  for (size_t i = 0; i < data.size(); ++i) {
    const sw_copy_command download = Copy(device[i], 0, staging[i], 0, data[i].size);
    queue.Submit({&download.header});
    queue.Finish();
    std::memcpy(data[i].bytes, staging[i].host_address, data[i].size);
  }
}

}  // namespace sw::test
