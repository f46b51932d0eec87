#include "tests/system/faults/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

namespace stridewise::test {
namespace {

Numbers NextValues() {
  static int64_t trials = 0;
  const int64_t base = ++trials % 97;
  Numbers values(Trial::kCount);
  for (int64_t i = 0; i < Trial::kCount; ++i) values[i] = static_cast<float>(base + (i * 7 % 11));
  return values;
}

double FromEnvironment(const char* name, double fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stod(text);
}

}  // namespace

std::vector<int64_t> Sample(int64_t count, double most) {
  // Evenly spaced, from a start that differs for each call.
  static std::mt19937_64 engine(static_cast<uint64_t>(FromEnvironment("STRIDEWISE_TEST_SEED", 0)));
  const double wanted = std::ceil(most * FromEnvironment("STRIDEWISE_TEST_SCALE", 1));
  const int64_t taken = std::min(count, static_cast<int64_t>(wanted));
  std::vector<int64_t> numbers(taken);
  const auto start = static_cast<int64_t>(engine() % std::max<int64_t>(count, 1));
  for (int64_t i = 0; i < taken; ++i) numbers[i] = (start + (i * count)) / taken;
  return numbers;
}

Trial::Trial(Device device, Device other)
    : device(std::move(device)),
      other(std::move(other)),
      values(NextValues()),
      input(FromHost(this->device, {kRows, kColumns}, values)),
      other_input(FromHost(this->other, {kRows, kColumns}, values)) {
  Check(sw_device_synchronize(this->device, SW_WAIT_FOREVER));
}

View Trial::Expect(const View& array, Numbers values) {
  claims_.push_back({array, std::move(values)});
  return array;
}

void Trial::Read(const View& array, const Numbers& values) {
  EXPECT_TRUE(ToHost<float>(Expect(array, values)) == values);
}

void Trial::Overwrite(const View& array, const Numbers& values, const std::function<void()>& call) {
  Claim& claim = *std::find_if(claims_.begin(), claims_.end(),
                               [&](const Claim& known) { return known.array == array; });
  claim.alternative = std::exchange(claim.values, values);
  call();
  claim.alternative.clear();
}

Numbers Trial::Mapped(const std::function<float(float)>& function) const {
  Numbers mapped(values.size());
  std::transform(values.begin(), values.end(), mapped.begin(), function);
  return mapped;
}

void Trial::Judge(bool has_failed, bool is_lost) const {
  for (size_t i = 0; i < claims_.size(); ++i) {
    try {
      const Numbers read = ToHost<float>(claims_[i].array);
      EXPECT_TRUE(read == claims_[i].values || read == claims_[i].alternative) << "array " << i;
    } catch (const Error& error) {
      EXPECT_TRUE(has_failed || claims_[i].values.empty()) << error.what();
    }
  }
  try {
    EXPECT_TRUE(ToHost<float>(input) == values);
  } catch (const Error& error) {
    EXPECT_TRUE(is_lost && error.code() == SW_DEVICE_LOST) << error.what();
  }
  EXPECT_TRUE(ToHost<float>(Op("negative", other_input)) == Mapped(std::negate()));
}

}  // namespace stridewise::test
