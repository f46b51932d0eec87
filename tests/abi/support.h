// What the tests of the C interface share.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "tools/cli/client.h"

namespace sw::test {

using client::Check;
using client::Owned;
using client::Query;
using stridewise::ViewAt;
using Shape = std::vector<int64_t>;
using Floats = std::vector<float>;

// Whether this run has validation on, which a driver sees as more copies and larger blocks.
inline bool IsValidating() {
  const char* setting = std::getenv("STRIDEWISE_VALIDATE");
  return setting != nullptr && *setting != '\0' && std::strcmp(setting, "0") != 0;
}

// Releases the status.
testing::AssertionResult Fails(sw_status* status, sw_code code, const std::string& words);

Owned<sw_device> GetDevice(const std::string& name);
Owned<sw_view> Upload(sw_device* device, const Floats& values, Shape shape = {});
Floats Download(sw_view* view);
sw_view_info Describe(const sw_view* view);
Floats Counting(size_t count);

template <typename... Items>
Owned<sw_list> ListOf(const Items&... items) {
  Owned<sw_list> list;
  Check(sw_list_create(list.out()));
  [[maybe_unused]] const auto append = [&]<typename T>(const T& item) {
    if constexpr (std::is_same_v<T, bool>) {
      Check(sw_list_set_bool(list, SW_APPEND, item));
    } else if constexpr (std::is_integral_v<T>) {
      Check(sw_list_set_int64(list, SW_APPEND, item));
    } else if constexpr (std::is_floating_point_v<T>) {
      Check(sw_list_set_float64(list, SW_APPEND, item));
    } else {
      Check(sw_list_set_object(list, SW_APPEND, item));
    }
  };
  (append(items), ...);
  return list;
}

Owned<sw_view> CallOp(const char* name, const sw_list* arguments, sw_queue* queue = nullptr,
                      sw_view* destination = nullptr);

// As part of a test's name.
std::string NameOfDriver(const testing::TestParamInfo<const char*>& parameter);

// Runs on each driver, and on the small mock.
class DriverTest : public testing::TestWithParam<const char*> {
 protected:
  const Owned<sw_device> device = GetDevice(GetParam());
};

}  // namespace sw::test
