// A driver for seeing what the core does to drivers, and how it takes their failures.
//
// It runs host functions, but looks like a small GPU: the host cannot address its memory, it is not
// synchronous, it has no float64, and its limits are tiny.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "stridewise/plugin.h"

namespace sw::test {

struct MockDriver {
  static constexpr int64_t kMaxWorkgroups = 3;
  static constexpr int64_t kMaxArgumentBytes = 64;
  static constexpr int64_t kMaxAllocationBytes = int64_t{64} << 20;

  // It lives for good, as drivers must. `adapt` may replace entries of its table.
  static MockDriver& Register(const std::string& name,
                              const std::function<void(sw_driver_table&)>& adapt = {});

  std::string name;
  sw_driver_table table{};

  std::atomic<bool> shows_memory = false;  // new device memory has a host address after all

  // What to do wrong. The codes are for the next call only.
  std::atomic<sw_code> submit_failure = SW_OK;
  std::atomic<sw_code> wait_failure = SW_OK;
  std::atomic<int64_t> capacity = INT64_MAX;  // of device memory

  // What it has seen.
  std::atomic<int64_t> allocated = 0;
  std::atomic<int> queues = 0;  // alive
  std::mutex mutex;
  std::vector<std::string> batches;  // a letter for each command, and '|' for each barrier
};

}  // namespace sw::test
