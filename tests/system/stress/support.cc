#include "tests/system/stress/support.h"

#include <cmath>
#include <cstdlib>
#include <latch>
#include <numeric>
#include <thread>

#include "tests/abi/mock_driver.h"

namespace stridewise::test {
namespace {

double NumberFromEnvironment(const char* variable, double otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stod(text);
}

}  // namespace

int64_t Scaled(int64_t count) {
  return std::llround(
      std::ceil(static_cast<double>(count) * NumberFromEnvironment("STRIDEWISE_TEST_SCALE", 1)));
}

Random::Random(int64_t stream)
    : engine_((std::llround(NumberFromEnvironment("STRIDEWISE_TEST_SEED", 0)) << 32) + stream) {}

sw_code CodeOf(sw_status* status) {
  const sw_code code = sw_status_code(status);
  sw_status_release(status);
  return code;
}

View Slice(sw_view* view, int64_t start, int64_t stop) {
  View slice;
  Check(sw_view_slice(view, 0, start, stop, 1, slice.out()));
  return slice;
}

View Counting(sw_device* device, int64_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return FromHost(device, {count}, values);
}

void OnThreads(int count, const std::function<void(int)>& body) {
  std::latch start(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      try {
        body(index);
      } catch (const std::exception& error) {
        ADD_FAILURE() << "thread " << index << ": " << error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

EachDriver::EachDriver() {
  [[maybe_unused]] static const auto* const mock = &sw::test::MockDriver::Register("mock");
  device = GetDevice(GetParam());
}

bool EachDriver::is_quick() const {
  const std::string_view driver = GetParam();
  return driver.starts_with("local-") || driver == "mock";
}

INSTANTIATE_TEST_SUITE_P(All, EachDriver,
                         testing::Values("local-sync", "local-task", "mock", "vulkan", "opencl",
                                         "level-zero"),
                         [](const testing::TestParamInfo<const char*>& parameter) {
                           std::string name = parameter.param;
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace stridewise::test
