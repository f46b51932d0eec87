// A Level Zero driver for tests only: see docs/level-zero.md. It has just the functions that our
// plugin calls. Where hardware would hang or compute nonsense, it ends the process with a message.
//
// This file has what all of its parts share. One mutex guards all state.
#pragma once

#include <ze_ddi.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

namespace sw::test_driver {

inline constexpr uint64_t kFourGib = uint64_t{1} << 32;
inline constexpr uint64_t kMemoryBytes = 4 * kFourGib;
inline constexpr uint64_t kMaxPlainAllocationBytes = kFourGib - 4096;
inline constexpr uint32_t kMaxGroupSize = 512;
inline constexpr uint32_t kMaxArgumentBytes = 2048;
// A coarse clock that wraps within minutes, as on some hardware.
inline constexpr uint64_t kTickNs = 52;
inline constexpr uint32_t kTimestampBits = 32;

[[noreturn]] void Fault(std::string_view message);

inline void Require(bool condition, std::string_view fault) {
  if (!condition) Fault(fault);
}

std::mutex& Mutex();

// For zeDriverGetLastErrorDescription.
inline thread_local const char* last_error = "";

// Converts to an entry of a dispatch table that calls the function under the mutex.
template <auto kFunction>
inline constexpr auto kLocked = [](auto... arguments) -> ze_result_t {
  const std::scoped_lock lock(Mutex());
  return kFunction(arguments...);
};

// What a handle points to. Submitted commands hold references to all that they use, and children
// to their parents, so a second reference means that an object is in use.
struct Object {
  virtual ~Object() = default;
};

void Register(std::shared_ptr<Object> object);
const std::shared_ptr<Object>& Lookup(const void* handle);
void RequireUnused(const void* handle, std::string_view fault);
ze_result_t Destroy(const void* handle);

template <typename Handle>
ze_result_t HandOut(std::shared_ptr<Object> object, Handle* out_handle) {
  *out_handle = reinterpret_cast<Handle>(object.get());
  Register(std::move(object));
  return ZE_RESULT_SUCCESS;
}

template <typename T>
std::shared_ptr<T> Get(const void* handle) {
  std::shared_ptr<T> object = std::dynamic_pointer_cast<T>(Lookup(handle));
  Require(object != nullptr, "a handle is of the wrong kind");
  return object;
}

template <typename Struct>
void RequireType(const Struct* structure, ze_structure_type_t type) {
  Require(structure->stype == type, "a structure has the wrong stype");
}

// A kind of device.
struct Model {
  std::string_view name;
  bool integrated = false;
  bool float64 = true;
  bool lost_at_first_launch = false;
  std::span<const ze_command_queue_group_property_flags_t> queue_groups;
};

struct Device : Object {
  explicit Device(const Model& kind) : model(kind) {}
  const Model& model;
};

struct Context : Object {
  bool is_hung = false;
  bool is_lost = false;  // once a wait has noticed the hang
};

}  // namespace sw::test_driver
