#include "tests/abi/mock_driver.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>

#include "tools/cli/client.h"

struct sw_driver_memory {
  std::vector<std::byte> bytes;
  bool is_staging;
};

struct sw_driver_executable {
  sw_host_function function;
  uint32_t binding_count;
};

struct sw_driver_queue {
  sw::test::MockDriver& driver;
  std::atomic<uint64_t> counter = 0;
};

namespace sw::test {
namespace {

MockDriver& Self(void* self) { return *static_cast<MockDriver*>(self); }

int32_t SW_CALL QueryNumber(void* /*self*/, uint32_t /*index*/, const char* key,
                            int64_t* out_value) {
  const std::map<std::string, int64_t> values = {
      {"memory_bytes", int64_t{1} << 30},
      {"max_allocation_bytes", MockDriver::kMaxAllocationBytes},
      {"max_workgroup_count", MockDriver::kMaxWorkgroups},
      {"max_argument_bytes", MockDriver::kMaxArgumentBytes},
      {"int8", 1},
      {"int16", 1},
      {"int64", 1}};
  if (!values.contains(key)) return 0;
  *out_value = values.at(key);
  return 1;
}

const char* SW_CALL QueryText(void* /*self*/, uint32_t /*index*/, const char* key) {
  if (std::strcmp(key, "format") == 0) return SW_FORMAT_HOST;
  return std::strcmp(key, "description") == 0 ? "A mock" : nullptr;
}

sw_status* SW_CALL Allocate(sw_driver_device* device, uint32_t kind, uint64_t size,
                            sw_driver_memory** out_memory, void** out_host_address) {
  EXPECT_GT(size, 0U);
  const bool is_staging = kind == SW_MEMORY_STAGING;
  if (!is_staging) {
    if (std::cmp_greater(size, Self(device).capacity - Self(device).allocated)) {
      return sw_status_create(SW_OUT_OF_MEMORY, "the mock is full");
    }
    Self(device).allocated += static_cast<int64_t>(size);
  }
  *out_memory = new sw_driver_memory{std::vector(size, std::byte{0xA5}), is_staging};
  *out_host_address =
      is_staging || Self(device).shows_memory ? (*out_memory)->bytes.data() : nullptr;
  return nullptr;
}

void SW_CALL Free(sw_driver_device* device, sw_driver_memory* memory) {
  if (!memory->is_staging) Self(device).allocated -= std::ssize(memory->bytes);
  delete memory;
}

sw_status* SW_CALL CreateExecutable(sw_driver_device* /*device*/,
                                    const sw_executable_source* source,
                                    sw_driver_executable** out_executable) {
  EXPECT_LE((8 * source->binding_count) + source->constant_bytes, MockDriver::kMaxArgumentBytes);
  *out_executable = new sw_driver_executable{.binding_count = source->binding_count};
  std::memcpy(&(*out_executable)->function, source->code, sizeof(sw_host_function));
  return nullptr;
}

void Dispatch(const MockDriver& driver, const sw_dispatch_command& command) {
  const uint32_t count = command.workgroup_count[0];
  int64_t most = 0;
  driver.table.device_query(driver.table.self, 0, "max_workgroup_count", &most);
  EXPECT_TRUE(count > 0 && count <= most);
  std::vector<void*> addresses;
  for (uint32_t i = 0; i < command.executable->binding_count; ++i) {
    const sw_binding& binding = command.bindings[i];
    EXPECT_TRUE(binding.length > 0 &&
                binding.offset + binding.length <= binding.memory->bytes.size());
    addresses.push_back(binding.memory->bytes.data() + binding.offset);
  }
  const sw_host_dispatch dispatch{
      sizeof dispatch, {count, 1, 1}, addresses.data(), command.constants};
  const sw_host_function& function = command.executable->function;
  EXPECT_EQ(function.run(function.context, &dispatch, 0, count), SW_OK);
}

sw_status* SW_CALL Submit(sw_driver_queue* queue, const sw_command* const* commands,
                          uint32_t command_count, uint64_t value) {
  if (const sw_code code = queue->driver.submit_failure.exchange(SW_OK)) {
    return sw_status_create(code, "the mock failed to submit");
  }
  std::string batch;
  for (uint32_t i = 0; i < command_count; ++i) {
    if ((commands[i]->flags & SW_COMMAND_FLAG_AFTER_BARRIER) != 0) batch += '|';
    batch += commands[i]->type == SW_COMMAND_COPY ? 'c' : 'd';
    if (commands[i]->type == SW_COMMAND_DISPATCH) {
      Dispatch(queue->driver, *reinterpret_cast<const sw_dispatch_command*>(commands[i]));
      continue;
    }
    const auto& copy = *reinterpret_cast<const sw_copy_command*>(commands[i]);
    std::memcpy(&copy.target->bytes.at(copy.target_offset),
                &copy.source->bytes.at(copy.source_offset), copy.length);
  }
  EXPECT_GT(value, queue->counter.exchange(value));
  const std::scoped_lock lock(queue->driver.mutex);
  queue->driver.batches.push_back(batch);
  return nullptr;
}

// Work counts as running until someone really waits for it.
sw_status* SW_CALL Wait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                        uint64_t* out_counter) {
  EXPECT_LE(value, queue->counter);
  *out_counter = timeout_ns == 0 ? 0 : value;
  if (timeout_ns == 0) return nullptr;
  return sw_status_create(queue->driver.wait_failure.exchange(SW_OK), "the mock failed to wait");
}

}  // namespace

MockDriver& MockDriver::Register(const std::string& name,
                                 const std::function<void(sw_driver_table&)>& adapt) {
  auto* driver = new MockDriver{.name = name};
  driver->table = {
      .struct_size = sizeof(sw_driver_table),
      .abi_version = SW_PLUGIN_ABI_VERSION,
      .name = driver->name.c_str(),
      .self = driver,
      .initialize = [](void*, const sw_plugin_host*, uint32_t* count) -> sw_status* {
        *count = 1;
        return nullptr;
      },
      .device_query = QueryNumber,
      .device_query_string = QueryText,
      .device_create = [](void* self, uint32_t, sw_driver_device** out) -> sw_status* {
        *out = static_cast<sw_driver_device*>(self);
        return nullptr;
      },
      .memory_allocate = Allocate,
      .memory_free = Free,
      .executable_create = CreateExecutable,
      .executable_destroy = [](sw_driver_device*, sw_driver_executable* made) { delete made; },
      .queue_create = [](sw_driver_device* device, sw_driver_queue** out) -> sw_status* {
        *out = new sw_driver_queue{Self(device)};
        ++Self(device).queues;
        return nullptr;
      },
      .queue_destroy =
          [](sw_driver_device*, sw_driver_queue* queue) {
            --queue->driver.queues;
            delete queue;
          },
      .queue_submit = Submit,
      .queue_wait = Wait,
  };
  if (adapt) adapt(driver->table);
  client::Check(sw_driver_register(&driver->table));
  return *driver;
}

}  // namespace sw::test
