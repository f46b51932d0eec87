// A driver around the first device of a real one. It lowers that device's limits and holds the core
// to them, makes calls fail, and counts what is alive.
//
// Any adoption succeeds and gives a new device, for which the core has cached nothing. A driver is
// initialized once, so the process must not also use the real one by its own name.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "stridewise/plugin.h"
#include "tests/system/faults/trigger.h"

namespace stridewise::test {

// Stays loaded. Throws if it cannot be.
const sw_driver_table& LoadRealDriver(const std::string& name);

// It must live for good, as drivers do.
struct Wrapper {
  // Answers to device_query that take the place of the real ones.
  using Limits = std::map<std::string, int64_t, std::less<>>;

  // It lists one device for each set of limits. Adopted ones have the first.
  Wrapper(std::string name, const std::string& real_name, std::vector<Limits> limits);

  const std::string name;
  const sw_driver_table& real;
  const std::vector<Limits> limits;
  sw_driver_table table;

  // Its events are the calls that return a status, from device_create on.
  Trigger trigger;
  // SW_DEVICE_LOST is for good. A batch that meets it is accepted, but never runs.
  std::atomic<sw_code> failure_code = SW_OUT_OF_MEMORY;
  std::atomic<const char*> failed_entry = "";  // the latest

  // Memory, executables, recordings, queues and started devices.
  std::atomic<int64_t> live_objects = 0;

  // The rest is the wrapper's own.
  std::mutex mutex;
  uint32_t device_count = 0;
  sw_driver_device* real_device = nullptr;
  // By code, and kept: a GPU's compiler is too slow to run anew for each adopted device.
  std::map<std::string, sw_driver_executable*> real_executables;
};

}  // namespace stridewise::test
