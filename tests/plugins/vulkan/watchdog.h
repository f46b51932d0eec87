// The kernel's GPU watchdog, as the Level Zero test driver and the Vulkan test layer simulate it.
//
// amdgpu resets a GPU whose submission runs for 2 s, and xe after 5 s. Here a submission's length
// is its number of workgroups, so that a busy machine changes nothing. Both variables are read at
// each submission, so a test may change them as it goes.
//
//   STRIDEWISE_TEST_WATCHDOG_GROUPS=N   A submission of more than N workgroups in all is accepted,
//                                       but never ends, and the device is lost.
//   STRIDEWISE_TEST_GROUP_NS=T          The host sees a submission end no sooner than T nanoseconds
//                                       for each of its workgroups after the one before it.
//
// Together they make a device whose watchdog fires after N * T nanoseconds. On a busy machine it
// can only seem slower than that, never faster.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>

namespace sw::test {

inline uint64_t NumberFromEnvironment(const char* name, uint64_t if_unset) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? if_unset : std::strtoull(text, nullptr, 10);
}

inline bool TripsWatchdog(uint64_t workgroups) {
  return workgroups > NumberFromEnvironment("STRIDEWISE_TEST_WATCHDOG_GROUPS", UINT64_MAX);
}

inline std::chrono::nanoseconds SimulatedDuration(uint64_t workgroups) {
  return std::chrono::nanoseconds(workgroups *
                                  NumberFromEnvironment("STRIDEWISE_TEST_GROUP_NS", 0));
}

}  // namespace sw::test
