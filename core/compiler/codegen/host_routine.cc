#include "core/compiler/codegen/host_routine.h"

#include <new>
#include <utility>

#include "core/base/interrupt.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/target.h"
#include "core/device/device.h"

namespace sw {
namespace {

struct RoutineStopped : std::exception {
  explicit RoutineStopped(sw_code code) : code(code) {}
  sw_code code;
};

// The dispatch of the innermost routine on this thread. Routines can nest, since the application's
// interrupt check may run others.
constinit thread_local const sw_host_dispatch* running_routine = nullptr;

struct LoadedRoutine {
  std::shared_ptr<const HostWork> work;
  std::optional<size_t> spilled_constants;  // their binding
};

sw_code SW_CALL RunGroups(void* context, const sw_host_dispatch* given, uint64_t first,
                          uint64_t count) {
  const auto& [work, spilled_constants] = *static_cast<const LoadedRoutine*>(context);
  const void* constants =
      spilled_constants ? given->bindings[*spilled_constants] : given->constants;
  const sw_host_dispatch dispatch = {
      sizeof dispatch, {1, 1, 1}, given->bindings, constants, StopTokenOf(*given)};
  first += *static_cast<const uint64_t*>(constants);
  const sw_host_dispatch* outer = std::exchange(running_routine, &dispatch);
  sw_code code = SW_OK;
  try {
    for (uint64_t group = first; group < first + count; ++group) {
      work->Run(dispatch, static_cast<int64_t>(group));
    }
  } catch (const std::bad_alloc&) {
    code = SW_OUT_OF_MEMORY;
  } catch (const RoutineStopped& stopped) {
    code = stopped.code;
  }
  running_routine = outer;
  return code;
}

}  // namespace

void PollRoutine() {
  if (IsStopped(StopTokenOf(*running_routine), StopSource::kLong))
    throw RoutineStopped(SW_INTERRUPTED);
}

void RunInRoutine(const Executable& kernel, void* const* bindings, const void* constants) {
  sw_stop_token* stop = StopTokenOf(*running_routine);
  const sw_host_dispatch dispatch = {sizeof dispatch, {1, 1, 1}, bindings, constants, stop};
  const sw_code code = RunOnHost(kernel.context(), dispatch, 0, 1);
  if (code != SW_OK) throw RoutineStopped(code);
}

Ref<Executable> HostExecutable(Device& device, decltype(sw_host_function::run) run,
                               const std::shared_ptr<void>& context, uint32_t binding_count,
                               uint32_t constant_bytes, const char* name) {
  const sw_host_function function = {run, context.get()};
  const sw_executable_source source = {.struct_size = sizeof source,
                                       .workgroup_size = {1, 1, 1},
                                       .binding_count = binding_count,
                                       .constant_bytes = constant_bytes,
                                       .format = SW_FORMAT_HOST,
                                       .entry_point = name != nullptr ? name : kEntryPoint,
                                       .code = &function,
                                       .code_size = sizeof function};
  return MakeRef<Executable>(device, source, context);
}

// The work is kept in the executable, since it may exceed a device's limit on constants.
Dispatch HostRoutine(std::shared_ptr<HostWork> work, Dispatch outline) {
  // This is just enough for the plan to tell whether the constants must spill.
  outline.ir = {
      .constant_bytes = static_cast<uint32_t>(outline.constants.size() * sizeof(uint64_t)),
      .bindings = std::vector<ir::Binding>(outline.bindings.size())};
  outline.load = [work = std::move(work), signature = outline.ir](Device& device) {
    work->Load(device);
    const auto routine = std::make_shared<LoadedRoutine>(LoadedRoutine{work});
    auto binding_count = static_cast<uint32_t>(signature.bindings.size());
    if (SpillsConstants(device, signature)) routine->spilled_constants = binding_count++;
    return HostExecutable(device, RunGroups, routine, binding_count,
                          routine->spilled_constants ? 0 : signature.constant_bytes);
  };
  return outline;
}

}  // namespace sw
