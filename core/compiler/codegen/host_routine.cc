#include "core/compiler/codegen/host_routine.h"

#include <cstring>
#include <new>
#include <utility>

#include "core/base/interrupt.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/target.h"
#include "core/device/device.h"

namespace sw {
namespace {

struct RoutineStopped : std::exception {};

// The dispatch of the innermost routine on this thread. Routines can nest, since the application's
// interrupt check may run others.
constinit thread_local const sw_host_dispatch* running_routine = nullptr;

}  // namespace

void PollRoutine() {
  if (IsStopped(StopTokenOf(*running_routine), StopSource::kLong)) throw RoutineStopped();
}

}  // namespace sw

namespace sw::internal {
namespace {

// The function and its arguments are kept in the executable, since they may exceed a device's limit
// on constants. The constants hold only the number of the first workgroup.
struct BoundCall {
  HostCaller caller;
  std::vector<uint64_t> words;
};

sw_code SW_CALL Run(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                    uint64_t count) {
  const auto& call = *static_cast<const BoundCall*>(context);
  first += *static_cast<const uint64_t*>(dispatch->constants);
  const sw_host_dispatch* outer = std::exchange(running_routine, dispatch);
  sw_code code = SW_OK;
  try {
    for (uint64_t group = first; group < first + count; ++group) {
      call.caller(call.words.data(), dispatch->bindings, static_cast<int64_t>(group));
    }
  } catch (const std::bad_alloc&) {
    code = SW_OUT_OF_MEMORY;
  } catch (const RoutineStopped&) {
    code = SW_INTERRUPTED;
  }
  running_routine = outer;
  return code;
}

Ref<Executable> Load(Device& device, uint32_t binding_count,
                     const std::shared_ptr<BoundCall>& call) {
  const sw_host_function function = {Run, call.get()};
  const sw_executable_source source = {.struct_size = sizeof source,
                                       .workgroup_size = {1, 1, 1},
                                       .binding_count = binding_count,
                                       .constant_bytes = sizeof(uint64_t),
                                       .format = SW_FORMAT_HOST,
                                       .entry_point = kEntryPoint,
                                       .code = &function,
                                       .code_size = sizeof function};
  return MakeRef<Executable>(device, source, call);
}

}  // namespace

Dispatch HostRoutine(HostCaller caller, std::span<const std::byte> call,
                     std::vector<Dispatch::Binding> bindings, int64_t group_count, double cost) {
  const auto bound =
      std::make_shared<BoundCall>(BoundCall{caller, std::vector<uint64_t>((call.size() + 7) / 8)});
  std::memcpy(bound->words.data(), call.data(), call.size());
  const auto binding_count = static_cast<uint32_t>(bindings.size());
  return {.load = [=](Device& device) { return Load(device, binding_count, bound); },
          .bindings = std::move(bindings),
          .constants = {0},
          .group_count = group_count,
          .cost = cost};
}

}  // namespace sw::internal
