#include "tests/plugins/level_zero/driver/objects.h"

#include <cstdio>
#include <cstdlib>
#include <unordered_map>

namespace sw::test_driver {
namespace {

// This and all other state is never destroyed, since the engine's thread outlives main.
std::unordered_map<const void*, std::shared_ptr<Object>>& Objects() {
  static auto* const objects = new std::unordered_map<const void*, std::shared_ptr<Object>>();
  return *objects;
}

}  // namespace

void Fault(std::string_view message) {
  std::fprintf(stderr, "Level Zero test driver: %.*s\n", static_cast<int>(message.size()),
               message.data());
  std::abort();
}

std::mutex& Mutex() {
  static auto* const mutex = new std::mutex();
  return *mutex;
}

void Register(std::shared_ptr<Object> object) {
  const void* handle = object.get();
  Objects().emplace(handle, std::move(object));
}

const std::shared_ptr<Object>& Lookup(const void* handle) {
  const auto found = Objects().find(handle);
  Require(found != Objects().end(), "a handle was never made, or has been destroyed");
  return found->second;
}

void RequireUnused(const void* handle, std::string_view fault) {
  Require(Lookup(handle).use_count() == 1, fault);
}

ze_result_t Destroy(const void* handle) {
  RequireUnused(handle, "an object was destroyed while in use, or before its children");
  Objects().erase(handle);
  return ZE_RESULT_SUCCESS;
}

}  // namespace sw::test_driver
