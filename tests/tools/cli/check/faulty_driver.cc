// The driver "faulty", which has the one fault that TEST_DRIVER_FAULT names. Without one it is
// right, but takes every freedom that plugin.h allows: work runs as late as it can, commands with
// no barrier between them run backwards, and the host cannot address device memory.
//
// It has no thread, so what a fault does is the same in every run.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "common/status.h"
#include "faulty_ops.h"

namespace {

using Clock = std::chrono::steady_clock;
using Constants = std::vector<uint64_t>;
// Work shares its memory, so that a counter which rises early gives wrong values and no crash.
using Memory = std::shared_ptr<std::byte>;
using Task = std::function<void()>;

struct Batch {
  std::vector<Task> tasks;
  uint64_t value;
  Clock::time_point submitted = Clock::now();
};

}  // namespace

struct sw_driver_memory {
  Memory bytes;
};

struct sw_driver_executable {
  sw_host_function function;
  uint32_t binding_count;
  uint32_t constant_bytes;
  std::shared_ptr<Constants> latest_constants = std::make_shared<Constants>();
  WholeOp op;  // what the function calls, if the op was offloaded
};

struct sw_driver_recording {
  struct Dispatch {
    sw_dispatch_command command;
    std::vector<sw_recorded_binding> bindings;
    Constants constants;
    std::vector<sw_recorded_field> fields;
  };

  std::vector<Dispatch> dispatches;
  uint32_t value_count;
  Constants first_values;
};

struct sw_driver_queue {
  std::mutex mutex;
  std::deque<Batch> pending;
  uint64_t counter = 0;
};

bool Has(std::string_view fault) {
  static const char* const kChosen = std::getenv("TEST_DRIVER_FAULT");
  return kChosen != nullptr && fault == kChosen;
}

namespace {

using sw::plugin::Error;
using sw::plugin::Guard;

void Hang() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Device 1 is as weak as a device can be.
constexpr uint32_t kDeviceCount = 2;
constexpr int64_t kLargestAllocation = int64_t{5} << 30;
using Answers = std::map<std::string_view, int64_t>;
const Answers& AnswersOf(uint32_t index) {
  static const Answers kFull = {{"memory_bytes", int64_t{8} << 30},
                                {"max_allocation_bytes", kLargestAllocation},
                                {"int8", 1},
                                {"int16", 1},
                                {"int64", 1},
                                {"float64", 1}};
  static const Answers kWeak = {{"memory_bytes", 16 << 20},
                                {"max_allocation_bytes", 512 << 10},
                                {"max_workgroup_count", 3},
                                {"max_argument_bytes", 64}};
  return index == 0 ? kFull : kWeak;
}

std::thread::id first_thread;

sw_status* SW_CALL Initialize(void* /*self*/, const sw_plugin_host* host, uint32_t* out_count) {
  sw::plugin::host = host;
  first_thread = std::this_thread::get_id();
  if (Has("hang_at_start")) Hang();
  if (Has("hang_at_exit")) std::atexit(Hang);
  *out_count = kDeviceCount;
  return nullptr;
}

int32_t SW_CALL Query(void* /*self*/, uint32_t index, const char* key, int64_t* out_value) {
  if (!AnswersOf(index).contains(key)) return 0;
  *out_value = AnswersOf(index).at(key);
  return 1;
}

const char* SW_CALL QueryString(void* /*self*/, uint32_t index, const char* key) {
  if (std::string_view(key) == "description") return index == 0 ? "A test device" : "A weak one";
  return std::string_view(key) == "format" ? SW_FORMAT_HOST : nullptr;
}

sw_status* SW_CALL CreateDevice(void* /*self*/, uint32_t /*index*/, sw_driver_device** out_device) {
  *out_device = nullptr;
  return nullptr;
}

sw_status* SW_CALL Allocate(sw_driver_device* /*device*/, uint32_t kind, uint64_t size,
                            sw_driver_memory** out_memory, void** out_host_address) {
  return Guard([&] {
    if (Has("bound_to_thread") && std::this_thread::get_id() != first_thread) {
      throw Error(SW_INTERNAL, "this thread has no context");
    }
    if (size == kLargestAllocation) {
      throw Error(Has("wrong_failure_code") ? SW_INTERNAL : SW_OUT_OF_MEMORY, "the heap is full");
    }
    const Memory bytes(static_cast<std::byte*>(std::calloc(size, 1)), std::free);
    if (!bytes) throw std::bad_alloc();
    *out_memory = new sw_driver_memory{bytes};
    *out_host_address = kind == SW_MEMORY_STAGING ? bytes.get() : nullptr;
  });
}

sw_status* SW_CALL CreateExecutable(sw_driver_device* /*device*/,
                                    const sw_executable_source* source,
                                    sw_driver_executable** out_executable) {
  return Guard([&] {
    if (Has("build_failure")) throw Error(SW_INTERNAL, "the compiler said no");
    if (Has("crash")) std::raise(SIGKILL);  // unlike a bad access, this leaves no core file
    if (Has("quiet_exit")) std::_Exit(0);
    if (Has("hang")) Hang();
    if (source->binary != nullptr) throw Error(SW_INVALID_ARGUMENT, "the binary is of no use");
    sw_host_function function;
    std::memcpy(&function, source->code, sizeof function);
    *out_executable =
        new sw_driver_executable{function, source->binding_count, source->constant_bytes};
  });
}

sw_code SW_CALL RunWholeOp(void* op, const sw_host_dispatch* dispatch, uint64_t /*first*/,
                           uint64_t /*count*/) {
  (*static_cast<WholeOp*>(op))(*dispatch);
  return SW_OK;
}

sw_status* SW_CALL Offload(sw_driver_device* /*device*/, const sw_offload_request* request,
                           sw_offload_answer* answer) {
  return Guard([&] {
    WholeOp op = TakeOp(*request);
    if (!op) return;
    const bool has_scale = std::string_view(request->name) == SW_OFFLOAD_ATTENTION;
    answer->workspace_bytes = sizeof(float);
    answer->executable =
        new sw_driver_executable{.binding_count = static_cast<uint32_t>(request->tensor_count + 1),
                                 .constant_bytes = has_scale ? 8U : 0U,
                                 .op = std::move(op)};
    answer->executable->function = {RunWholeOp, &answer->executable->op};
  });
}

// A host function has no binary, so a right driver saves nothing.
sw_status* SW_CALL SaveExecutable(sw_driver_device* /*device*/, sw_driver_executable* executable,
                                  sw_binary_sink sink, void* user_data) {
  if (Has("useless_binaries")) sink(user_data, &executable->function, sizeof executable->function);
  return nullptr;
}

sw_status* SW_CALL CreateQueue(sw_driver_device* /*device*/, sw_driver_queue** out_queue) {
  return Guard([&] { *out_queue = new sw_driver_queue(); });
}

template <typename Object>
void SW_CALL Destroy(sw_driver_device* /*device*/, Object* object) {
  delete object;
}

Memory At(const sw_driver_memory* memory, uint64_t offset) {
  if (Has("offsets_of_32_bits")) offset = static_cast<uint32_t>(offset);
  return {memory->bytes, memory->bytes.get() + offset};
}

Task CopyTask(const sw_copy_command& copy) {
  const Memory source = At(copy.source, Has("ignored_source_offset") ? 0 : copy.source_offset);
  const Memory target = At(copy.target, Has("ignored_target_offset") ? 0 : copy.target_offset);
  const uint64_t length = Has("copies_whole_words") ? (copy.length + 3) / 4 * 4 : copy.length;
  return [=] { std::memmove(target.get(), source.get(), length); };
}

Task DispatchTask(const sw_dispatch_command& command) {
  const sw_driver_executable& executable = *command.executable;
  std::vector<Memory> bindings;
  for (const sw_binding& binding : std::span(command.bindings, executable.binding_count)) {
    const uint64_t offset =
        Has("bindings_of_32_bits") ? static_cast<uint32_t>(binding.offset) : binding.offset;
    bindings.push_back(At(binding.memory, Has("ignored_binding_offset") ? 0 : offset));
  }
  const auto constants =
      Has("shared_constants") ? executable.latest_constants : std::make_shared<Constants>();
  const auto* words = static_cast<const uint64_t*>(command.constants);
  constants->assign(words, words + (executable.constant_bytes / sizeof *words));

  return [bindings, constants, command, function = executable.function] {
    std::vector<void*> addresses(bindings.size());
    std::ranges::transform(bindings, addresses.begin(), &Memory::get);
    const auto [x, y, z] = command.workgroup_count;
    const sw_host_dispatch dispatch = {
        sizeof dispatch, {x, y, z}, addresses.data(), constants->data()};
    const uint64_t count = uint64_t{x} * y * z;
    const uint64_t first = Has("dropped_workgroup") ? 1 : 0;
    if (first == count) return;
    const sw_code code = function.run(function.context, &dispatch, first, count - first);
    if (code != SW_OK) throw Error(SW_DEVICE_LOST, "a kernel failed to run");
  };
}

sw_status* SW_CALL CreateRecording(sw_driver_device* /*device*/, const sw_recording_source* source,
                                   sw_driver_recording** out_recording) {
  return Guard([&] {
    auto recording = std::make_unique<sw_driver_recording>();
    recording->value_count = source->value_count;
    for (const auto* given : std::span(source->dispatches, source->dispatch_count)) {
      const auto [x, y, z] = given->workgroup_count;
      const auto* words = static_cast<const uint64_t*>(given->constants);
      const uint32_t flags = Has("dropped_recorded_barrier") ? 0 : given->flags;
      recording->dispatches.push_back(
          {{.header = {.flags = flags},
            .workgroup_count = {x, y, z},
            .executable = given->executable},
           {given->bindings, given->bindings + given->executable->binding_count},
           {words, words + (given->executable->constant_bytes / sizeof *words)},
           {given->fields, given->fields + given->field_count}});
    }
    *out_recording = recording.release();
  });
}

Task ReplayedTask(sw_driver_recording::Dispatch dispatch, const sw_replay_command& replay) {
  std::vector<sw_binding> bindings;
  for (const sw_recorded_binding& part : dispatch.bindings) {
    const sw_binding& entry = replay.table[part.entry];
    if (part.offset + part.length > entry.length || (part.access & ~entry.access) != 0) {
      throw Error(SW_INTERNAL, "a recorded binding exceeds its entry");
    }
    bindings.push_back({entry.memory, (Has("ignored_entry_offset") ? 0 : entry.offset) +
                                          (Has("ignored_part_offset") ? 0 : part.offset)});
  }
  const uint64_t* values = replay.values;
  if (Has("stale_values")) {
    Constants& first = replay.recording->first_values;
    if (first.empty()) first.assign(values, values + replay.recording->value_count);
    values = first.data();
  }
  for (const sw_recorded_field& field : dispatch.fields) {
    std::memcpy(reinterpret_cast<std::byte*>(dispatch.constants.data()) + field.offset,
                &values[field.value], field.size);
  }
  dispatch.command.bindings = bindings.data();
  dispatch.command.constants = dispatch.constants.data();
  return DispatchTask(dispatch.command);
}

sw_status* SW_CALL Submit(sw_driver_queue* queue, const sw_command* const* commands,
                          uint32_t command_count, uint64_t value) {
  return Guard([&] {
    const std::scoped_lock lock(queue->mutex);
    std::vector<Task> tasks;
    ptrdiff_t last_barrier = 0;
    const auto note_barrier = [&](const sw_command& command) {
      if ((command.flags & SW_COMMAND_FLAG_AFTER_BARRIER) != 0 && !Has("dropped_barrier")) {
        last_barrier = std::ssize(tasks);
      }
    };
    const auto add = [&](Task task) {
      tasks.insert(tasks.begin() + last_barrier, std::move(task));
    };
    for (const sw_command* command : std::span(commands, command_count)) {
      note_barrier(*command);
      if (command->type == SW_COMMAND_COPY) {
        add(CopyTask(*reinterpret_cast<const sw_copy_command*>(command)));
      } else if (command->type == SW_COMMAND_DISPATCH) {
        add(DispatchTask(*reinterpret_cast<const sw_dispatch_command*>(command)));
      } else {
        const auto& replay = *reinterpret_cast<const sw_replay_command*>(command);
        for (const sw_driver_recording::Dispatch& dispatch : replay.recording->dispatches) {
          note_barrier(dispatch.command.header);
          add(ReplayedTask(dispatch, replay));
        }
      }
    }
    queue->pending.push_back({std::move(tasks), value});
  });
}

// Polls make it run too, but only long after they could have caught it unfinished.
bool MustRun(const Batch& batch, uint64_t timeout_ns) {
  if (timeout_ns > 0) return true;
  return !Has("idle_until_awaited") &&
         Clock::now() - batch.submitted > std::chrono::milliseconds(200);
}

void RunUpTo(sw_driver_queue& queue, uint64_t value) {
  while (!queue.pending.empty() && queue.pending.front().value <= value) {
    const Batch batch = std::move(queue.pending.front());
    queue.pending.pop_front();
    for (const Task& task : batch.tasks) task();
    queue.counter = batch.value;
  }
}

sw_status* SW_CALL Wait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                        uint64_t* out_counter) {
  return Guard([&] {
    const std::scoped_lock lock(queue->mutex);
    std::deque<Batch>& pending = queue->pending;
    if (Has("device_lost")) throw Error(SW_DEVICE_LOST, "the device fell off the bus");
    // It takes a timeout for success. Waits without one work, so most checks see nothing wrong.
    if (Has("early_signal") && timeout_ns != SW_WAIT_FOREVER) {
      *out_counter = value;
      return;
    }
    if (!pending.empty() && MustRun(pending.front(), timeout_ns)) {
      if (Has("unordered_batches")) {
        std::swap(pending.front().tasks, pending.back().tasks);
        value = pending.back().value;
      }
      RunUpTo(*queue, value);
    }
    *out_counter = queue->counter;
  });
}

sw_status* SW_CALL Times(sw_driver_queue* /*queue*/, uint64_t /*value*/, uint32_t count,
                         sw_command_time* out_times) {
  return Guard([&] {
    if (Has("forgotten_times")) throw Error(SW_INTERNAL, "no record of that batch");
    for (uint32_t i = 0; i < count; ++i) out_times[i] = {};
  });
}

sw_status* SW_CALL NativeHandle(sw_driver_device* /*device*/, sw_driver_queue* queue,
                                sw_driver_memory* /*memory*/, const char* /*kind*/,
                                uint64_t* /*out_value*/) {
  return Guard([&] {
    if (queue == nullptr || !Has("any_kind")) throw Error(SW_NOT_FOUND, "there are no handles");
  });
}

}  // namespace

const sw_driver_table* SW_CALL sw_plugin_entry() {
  static const sw_driver_table kTable = {.struct_size = sizeof(sw_driver_table),
                                         .abi_version = SW_PLUGIN_ABI_VERSION,
                                         .name = "faulty",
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
                                         .executable_save = SaveExecutable,
                                         .queue_times = Times,
                                         .native_handle = NativeHandle,
                                         .recording_create = CreateRecording,
                                         .recording_destroy = Destroy<sw_driver_recording>,
                                         .offload_create = Offload};
  return &kTable;
}
