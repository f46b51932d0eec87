// Dispatches of ordinary C++ functions, for the few algorithms that the CPU does its own way.
//
//   void Reverse(const Rows& rows, void* const* bindings, int64_t row);
//   return HostRoutine(Reverse, Rows{...}, {{x.storage, SW_ACCESS_WRITE}}, row_count, cost);
#pragma once

#include <type_traits>

#include "core/compiler/codegen/dispatch.h"

namespace sw {

// Runs one workgroup; different ones may run at the same time. Each binding is the address of its
// storage's first byte. It may throw std::bad_alloc. If it can take long, see host_polling.h.
template <typename Arguments>
using HostFunction = void (*)(const Arguments& arguments, void* const* bindings, int64_t group);

namespace internal {
using HostCaller = void (*)(const void* call, void* const* bindings, int64_t group);
Dispatch HostRoutine(HostCaller caller, std::span<const std::byte> call,
                     std::vector<Dispatch::Binding> bindings, int64_t group_count, double cost);
}  // namespace internal

// Only for devices whose format is SW_FORMAT_HOST. `cost` is as in Dispatch.
template <typename Arguments>
Dispatch HostRoutine(HostFunction<Arguments> function, const Arguments& arguments,
                     std::vector<Dispatch::Binding> bindings, int64_t group_count, double cost) {
  struct Call {
    HostFunction<Arguments> function;
    Arguments arguments;
  };
  static_assert(std::is_trivially_copyable_v<Call> && alignof(Call) <= alignof(uint64_t));
  const internal::HostCaller caller = [](const void* bytes, void* const* addresses, int64_t group) {
    const Call& call = *static_cast<const Call*>(bytes);
    call.function(call.arguments, addresses, group);
  };
  const Call call{function, arguments};
  return internal::HostRoutine(caller, std::as_bytes(std::span(&call, 1)), std::move(bindings),
                               group_count, cost);
}

}  // namespace sw
