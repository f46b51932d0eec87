// One run of a scenario while something fails, and the judgement of what it has left behind.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "stridewise/stridewise.hpp"

namespace stridewise::test {

using Numbers = std::vector<float>;

class Trial {
 public:
  // Of the input. On the CPU that is more workgroups than the wrapper allows in one dispatch.
  static constexpr int64_t kRows = 6;
  static constexpr int64_t kColumns = 700;
  static constexpr int64_t kCount = kRows * kColumns;

  // `other` is a device that the driver's failures do not concern.
  Trial(Device device, Device other);

  // Notes what an array holds, unless reading it fails. Without values, reading it must fail.
  View Expect(const View& array, Numbers values);
  // The same, and reads it now.
  void Read(const View& array, const Numbers& values);
  // Makes a call that turns a known array into `values`. If it fails, the old ones may stay.
  void Overwrite(const View& array, const Numbers& values, const std::function<void()>& call);
  // What a function makes of each element of the input.
  Numbers Mapped(const std::function<float(float)>& function) const;

  // For when nothing fails any more. Each array that was noted must be right or give an error, and
  // the input must be intact unless the device is lost.
  void Judge(bool has_failed, bool is_lost) const;

  const Device device;
  const Device other;
  // Small whole numbers. They differ from trial to trial, so that stale memory is never right.
  const Numbers values;
  const View input;
  const View other_input;

 private:
  struct Claim {
    View array;
    Numbers values;
    Numbers alternative;
  };

  std::vector<Claim> claims_;
};

// Calls as a program would make them. The first that fails ends it with an Error.
struct Scenario {
  const char* name;
  void (*run)(Trial&);
  bool is_slow = false;
};

std::span<const Scenario> Scenarios();

// The numbers below `count`, or a seeded sample of about `most` times STRIDEWISE_TEST_SCALE of
// them.
std::vector<int64_t> Sample(int64_t count, double most);

}  // namespace stridewise::test
