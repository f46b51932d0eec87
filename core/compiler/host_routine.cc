#include "core/compiler/host_routine.h"

#include <cstring>
#include <new>

#include "core/compiler/targets/target.h"
#include "core/device/device.h"

namespace sw::internal {
namespace {

// The constants are the first workgroup, the caller and then the call.
constexpr size_t kCallWord = 2;

sw_code SW_CALL Run(void* /*context*/, const sw_host_dispatch* dispatch, uint64_t first,
                    uint64_t count) {
  const auto* words = static_cast<const uint64_t*>(dispatch->constants);
  HostCaller caller = nullptr;
  std::memcpy(static_cast<void*>(&caller), &words[1], sizeof caller);
  try {
    for (uint64_t group = words[0] + first; count > 0; ++group, --count) {
      caller(&words[kCallWord], dispatch->bindings, static_cast<int64_t>(group));
    }
  } catch (const std::bad_alloc&) {
    return SW_OUT_OF_MEMORY;
  }
  return SW_OK;
}

Ref<Executable> Load(Device& device, uint32_t binding_count, uint32_t constant_bytes) {
  static constexpr sw_host_function kFunction = {Run, nullptr};
  const sw_executable_source source = {.struct_size = sizeof source,
                                       .workgroup_size = {1, 1, 1},
                                       .binding_count = binding_count,
                                       .constant_bytes = constant_bytes,
                                       .format = SW_FORMAT_HOST,
                                       .entry_point = kEntryPoint,
                                       .code = &kFunction,
                                       .code_size = sizeof kFunction};
  return MakeRef<Executable>(device, source, nullptr);
}

}  // namespace

Dispatch HostRoutine(HostCaller caller, std::span<const std::byte> call,
                     std::vector<Dispatch::Binding> bindings, int64_t group_count, double cost) {
  std::vector<uint64_t> constants(kCallWord + ((call.size() + 7) / 8));
  std::memcpy(&constants[1], static_cast<const void*>(&caller), sizeof caller);
  std::memcpy(&constants[kCallWord], call.data(), call.size());
  const auto binding_count = static_cast<uint32_t>(bindings.size());
  const auto constant_bytes = static_cast<uint32_t>(constants.size() * sizeof(uint64_t));
  return {.load = [=](Device& device) { return Load(device, binding_count, constant_bytes); },
          .bindings = std::move(bindings),
          .constants = std::move(constants),
          .group_count = group_count,
          .cost = cost};
}

}  // namespace sw::internal
