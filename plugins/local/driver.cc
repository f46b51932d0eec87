#include "local/driver.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/status.h"
#include "core/base/platform/stop_token.h"
#include "local/cost_history.h"
#include "local/machine.h"
#include "local/memory.h"
#include "local/thread_pool.h"

struct sw_driver_device {
  explicit sw_driver_device(uint32_t threads) : pool(threads) {}

  sw::local::ThreadPool pool;
  sw::local::CostHistory copies;
  std::map<std::string_view, int64_t> numbers;
  std::map<std::string_view, std::string> strings;
};

struct sw_driver_memory {
  std::byte* data;
  sw::local::Allocation allocation;  // empty for imported memory
};

struct sw_driver_executable {
  sw_host_function function;
  uint32_t binding_count;
  sw::local::CostHistory history;
};

struct sw_driver_queue {
  sw_driver_device& device;
};

namespace sw::local {
namespace {

using plugin::Error;
using plugin::Guard;

struct Driver {
  uint32_t (*count_threads)() = nullptr;
  sw_driver_device* device = nullptr;  // never destroyed, since exit handlers may still use it
};

sw_driver_device& DeviceOf(void* self) { return *static_cast<Driver*>(self)->device; }

sw_status* SW_CALL Initialize(void* self, const sw_plugin_host* host, uint32_t* out_device_count) {
  plugin::host = host;
  return Guard([&] {
    Driver& driver = *static_cast<Driver*>(self);
    const uint32_t threads = driver.count_threads();
    const auto memory = static_cast<int64_t>(UsableMemory());
    driver.device = new sw_driver_device(threads);
    driver.device->numbers = {{"memory_bytes", memory},
                              {"max_allocation_bytes", memory},
                              {"compute_units", threads},
                              {"max_workgroup_size", 1 << 16},
                              {"max_workgroup_count", std::numeric_limits<int32_t>::max()},
                              {"max_local_memory_bytes", 1 << 20},  // what host code may have
                              {"max_argument_bytes", std::numeric_limits<int32_t>::max()},
                              {"int8", 1},
                              {"int16", 1},
                              {"int64", 1},
                              {"float64", 1},
                              {"host_memory", 1},
                              {"synchronous", 1},
                              {"dlpack_device_type", 1}};
    driver.device->strings = {
        {"description", ProcessorName()}, {"format", SW_FORMAT_HOST}, {"type", "cpu"}};
    *out_device_count = 1;
  });
}

int32_t SW_CALL Query(void* self, uint32_t /*index*/, const char* key, int64_t* out_value) {
  const auto& numbers = DeviceOf(self).numbers;
  const auto found = numbers.find(key);
  if (found == numbers.end()) return 0;
  *out_value = found->second;
  return 1;
}

const char* SW_CALL QueryString(void* self, uint32_t /*index*/, const char* key) {
  const auto& strings = DeviceOf(self).strings;
  const auto found = strings.find(key);
  return found == strings.end() ? nullptr : found->second.c_str();
}

sw_status* SW_CALL CreateDevice(void* self, uint32_t /*index*/, sw_driver_device** out_device) {
  *out_device = &DeviceOf(self);
  return nullptr;
}

sw_status* SW_CALL Allocate(sw_driver_device* /*device*/, uint32_t /*kind*/, uint64_t size,
                            sw_driver_memory** out_memory, void** out_host_address) {
  return Guard([&] {
    Allocation allocation(size);
    *out_memory = new sw_driver_memory{allocation.data(), std::move(allocation)};
    *out_host_address = (*out_memory)->data;
  });
}

sw_status* SW_CALL Import(sw_driver_device* /*device*/, void* data, uint64_t /*size*/,
                          uint32_t /*access*/, sw_driver_memory** out_memory,
                          void** out_host_address) {
  return Guard([&] {
    *out_memory = new sw_driver_memory{static_cast<std::byte*>(data)};
    *out_host_address = data;
  });
}

sw_status* SW_CALL CreateExecutable(sw_driver_device* /*device*/,
                                    const sw_executable_source* source,
                                    sw_driver_executable** out_executable) {
  return Guard([&] {
    if (std::string_view(source->format) != SW_FORMAT_HOST) {
      throw Error(SW_UNSUPPORTED,
                  std::string("the CPU runs " SW_FORMAT_HOST ", not ") + source->format);
    }
    sw_host_function function;
    if (source->code_size != sizeof function) {
      throw Error(SW_INVALID_ARGUMENT, "the code is not the size of an sw_host_function");
    }
    std::memcpy(&function, source->code, sizeof function);
    *out_executable = new sw_driver_executable{function, source->binding_count};
  });
}

sw_status* SW_CALL CreateQueue(sw_driver_device* device, sw_driver_queue** out_queue) {
  return Guard([&] { *out_queue = new sw_driver_queue{*device}; });
}

template <typename Object>
void SW_CALL Destroy(sw_driver_device* /*device*/, Object* object) {
  delete object;
}

// Runs work on as many threads as the times of earlier runs call for. See ThreadPool::Run.
template <typename Work, typename... OnWait>
void RunMeasured(ThreadPool& pool, CostHistory& history, uint64_t count, uint64_t estimate,
                 const Work& work, const OnWait&... on_wait) {
  if (estimate < CostHistory::kLeastEstimate || count == 1 || pool.threads() == 1) {
    return work(0, count);
  }
  history.Record(estimate, pool.Run(count, history.Expect(estimate), work, on_wait...));
}

void Copy(sw_driver_device& device, const sw_copy_command& command) {
  constexpr uint64_t kPage = 4096;
  constexpr uint64_t kBytesPerNanosecond = 16;
  const std::byte* source = command.source->data + command.source_offset;
  std::byte* target = command.target->data + command.target_offset;
  const uint64_t length = command.length;
  RunMeasured(device.pool, device.copies, (length + kPage - 1) / kPage,
              length / kBytesPerNanosecond, [=](uint64_t first, uint64_t count) {
                const uint64_t offset = first * kPage;
                std::memcpy(target + offset, source + offset,
                            std::min(count * kPage, length - offset));
              });
}

// One dispatch while it runs. It holds what the workers read side by side, since each cache line
// that they fetch from the caller's core delays them.
class alignas(64) RunningDispatch {
 public:
  explicit RunningDispatch(const sw_dispatch_command& command)
      : function_(command.executable->function), cost_(command.cost) {
    const uint32_t binding_count = command.executable->binding_count;
    if (binding_count > few_addresses_.size()) many_addresses_.resize(binding_count);
    void** addresses = many_addresses_.empty() ? few_addresses_.data() : many_addresses_.data();
    for (uint32_t i = 0; i < binding_count; ++i) {
      addresses[i] = command.bindings[i].memory->data + command.bindings[i].offset;
    }
    const auto [x, y, z] = command.workgroup_count;
    dispatch_ = {sizeof dispatch_, {x, y, z}, addresses, command.constants, StopTokenOf(command)};
  }

  uint64_t group_count() const {
    const auto [x, y, z] = dispatch_.workgroup_count;
    return uint64_t{x} * y * z;
  }

  // Runs a range of workgroups. A long dispatch polls the stop token at least every millisecond.
  void operator()(uint64_t first, uint64_t count) const {
    constexpr uint64_t kSliceCost = 1'000'000;
    const uint64_t slice =
        cost_ <= kSliceCost ? count : 1 + ((group_count() - 1) / (cost_ / kSliceCost));
    for (const uint64_t end = first + count; first < end && failure_ == SW_OK; first += slice) {
      const sw_code code =
          function_.run(function_.context, &dispatch_, first, std::min(slice, end - first));
      if (code != SW_OK) failure_ = code;
      if (cost_ > kSliceCost / 10) Poll(kSliceCost);
    }
  }

  void Poll(uint64_t spent_ns) const {
    if (failure_ == SW_OK && IsStopped(dispatch_.stop, spent_ns)) failure_ = SW_INTERRUPTED;
  }

  void ThrowIfFailed() const {
    const sw_code failure = failure_;
    if (failure == SW_OK) return;
    if (failure == SW_INTERRUPTED) throw Error(failure, "a kernel was interrupted");
    throw Error(failure, failure == SW_OUT_OF_MEMORY
                             ? "out of memory for a kernel's working storage"
                             : "a kernel failed to run");
  }

 private:
  const sw_host_function function_;
  const uint64_t cost_;
  mutable std::atomic<sw_code> failure_ = SW_OK;
  sw_host_dispatch dispatch_;
  std::array<void*, 16> few_addresses_;  // which spare most dispatches an allocation
  std::vector<void*> many_addresses_;
};

void Dispatch(ThreadPool& pool, const sw_dispatch_command& command) {
  constexpr uint64_t kCostOfCall = 1000;
  const RunningDispatch running(command);
  RunMeasured(pool, command.executable->history, running.group_count(), command.cost, running,
              [&](uint64_t waited_ns) { running.Poll(waited_ns); });
  // Overstating the cost only makes the core look at its clock.
  running.Poll(kCostOfCall + command.cost);
  running.ThrowIfFailed();
}

sw_status* SW_CALL Submit(sw_driver_queue* queue, const sw_command* const* commands,
                          uint32_t command_count, uint64_t /*value*/) {
  return Guard([&] {
    for (const sw_command* command : std::span(commands, command_count)) {
      if (command->type == SW_COMMAND_DISPATCH) {
        Dispatch(queue->device.pool, *reinterpret_cast<const sw_dispatch_command*>(command));
      } else if (command->type == SW_COMMAND_COPY) {
        Copy(queue->device, *reinterpret_cast<const sw_copy_command*>(command));
      } else {
        throw Error(SW_UNSUPPORTED, "unknown command type " + std::to_string(command->type));
      }
    }
  });
}

// Whatever was submitted has ended.
sw_status* SW_CALL Wait(sw_driver_queue* /*queue*/, uint64_t value, uint64_t /*timeout_ns*/,
                        uint64_t* out_counter) {
  *out_counter = value;
  return nullptr;
}

}  // namespace

sw_driver_table MakeTable(const char* name, uint32_t (*count_threads)()) {
  static Driver driver;
  driver.count_threads = count_threads;
  return {.struct_size = sizeof(sw_driver_table),
          .abi_version = SW_PLUGIN_ABI_VERSION,
          .name = name,
          .self = &driver,
          .initialize = Initialize,
          .device_query = Query,
          .device_query_string = QueryString,
          .device_create = CreateDevice,
          .memory_allocate = Allocate,
          .memory_free = Destroy<sw_driver_memory>,
          .executable_create = CreateExecutable,
          .executable_destroy = Destroy<sw_driver_executable>,
          .queue_create = CreateQueue,
          .queue_destroy = Destroy<sw_driver_queue>,
          .queue_submit = Submit,
          .queue_wait = Wait,
          .memory_import_host = Import};
}

}  // namespace sw::local
