#include "tests/abi/support.h"

#include <algorithm>
#include <numeric>

#include "tests/abi/mock_driver.h"

namespace sw::test {

testing::AssertionResult Fails(sw_status* status, sw_code code, const std::string& words) {
  const sw_code actual = sw_status_code(status);
  const std::string message = sw_status_message(status);
  sw_status_release(status);
  if (actual == code && message.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got code " << actual << ": '" << message << "'";
}

Owned<sw_device> GetDevice(const std::string& name) {
  [[maybe_unused]] static const MockDriver* const small = &MockDriver::Register("small");
  return stridewise::GetDevice(name.c_str());
}

Owned<sw_view> Upload(sw_device* device, const Floats& values, Shape shape) {
  if (shape.empty()) shape = {std::ssize(values)};
  Owned<sw_view> view;
  Check(sw_view_from_host(device, SW_FLOAT32, static_cast<int32_t>(shape.size()), shape.data(),
                          values.data(), values.size() * sizeof(float), view.out()));
  return view;
}

Floats Download(sw_view* view) {
  const sw_view_info info = Describe(view);
  Floats values(std::accumulate(info.shape, info.shape + info.rank, int64_t{1}, std::multiplies()));
  Check(sw_view_read(view, values.data(), values.size() * sizeof(float)));
  return values;
}

sw_view_info Describe(const sw_view* view) {
  sw_view_info info{.struct_size = sizeof info};
  Check(sw_view_describe(view, &info));
  return info;
}

Floats Counting(size_t count) {
  Floats values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

Owned<sw_view> CallOp(const char* name, const sw_list* arguments, sw_queue* queue,
                      sw_view* destination) {
  const Owned<sw_list> results = ListOf();
  Check(sw_op_call(name, queue, arguments, ListOf(destination), results));
  return ViewAt(results, 0);
}

std::string NameOfDriver(const testing::TestParamInfo<const char*>& parameter) {
  std::string name = parameter.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(All, DriverTest,
                         testing::Values("local-sync", "local-task", "vulkan", "small"),
                         NameOfDriver);

}  // namespace sw::test
