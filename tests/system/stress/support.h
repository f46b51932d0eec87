// What the tests of threads, size and random calls share.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "tools/cli/client.h"

namespace stridewise::test {

using sw::client::NewQueue;
using sw::client::NewSemaphore;
using sw::client::Query;
using Ints = std::vector<int32_t>;

// `count` times STRIDEWISE_TEST_SCALE, and at least 1.
int64_t Scaled(int64_t count);

// Repeats unless STRIDEWISE_TEST_SEED is changed.
class Random {
 public:
  explicit Random(int64_t stream);

  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
  }
  bool OneIn(int64_t count) { return Between(1, count) == 1; }
  template <typename Items>
  auto& Among(Items& items) {
    return items[Between(0, std::ssize(items) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

// Releases the status.
sw_code CodeOf(sw_status* status);
View Slice(sw_view* view, int64_t start, int64_t stop);
// 0, 1, 2 and so on, as int32.
View Counting(sw_device* device, int64_t count);

// Starts all at once, and waits for them. What one throws fails the test.
void OnThreads(int count, const std::function<void(int)>& body);

// Runs on each driver, and on the mock of a GPU.
class EachDriver : public testing::TestWithParam<const char*> {
 protected:
  EachDriver();

  // Whether a new kernel takes microseconds.
  bool is_quick() const;

  Device device;
};

}  // namespace stridewise::test
