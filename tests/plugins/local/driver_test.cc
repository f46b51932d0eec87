// local-task through its driver table.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "stridewise/plugin.h"

struct sw_status {
  sw_code code;
  std::string message;
};

namespace {

using Status = std::unique_ptr<sw_status>;

const sw_driver_table& Driver() { return *sw_plugin_entry(); }

Status Initialize(const char* threads) {
  static const char* setting;
  static const sw_plugin_host kHost = {
      sizeof kHost, [](sw_code code, const char* message) { return new sw_status{code, message}; },
      [](const char*) { return setting; }};
  setting = threads;
  uint32_t count = 0;
  return Status(Driver().initialize(Driver().self, &kHost, &count));
}

class LocalTask : public testing::Test {
 protected:
  static void SetUpTestSuite() { ASSERT_EQ(Initialize("3"), nullptr); }

  void SetUp() override {
    ASSERT_EQ(Driver().device_create(Driver().self, 0, &device), nullptr);
    ASSERT_EQ(Driver().queue_create(device, &queue), nullptr);
  }
  void TearDown() override { Driver().queue_destroy(device, queue); }

  Status Submit(const sw_command& command) const {
    const sw_command* commands = &command;
    return Status(Driver().queue_submit(queue, &commands, 1, 0));
  }

  sw_driver_device* device = nullptr;
  sw_driver_queue* queue = nullptr;
};

TEST_F(LocalTask, TakesItsThreadCountFromTheSetting) {
  int64_t threads = 0;
  ASSERT_EQ(Driver().device_query(Driver().self, 0, "compute_units", &threads), 1);
  EXPECT_EQ(threads, 3);
  for (const std::string text : {"0", "-1", "two", "2x", "1.5", "4097", "99999999999"}) {
    const Status status = Initialize(text.c_str());
    ASSERT_NE(status, nullptr) << text;
    EXPECT_EQ(status->code, SW_INVALID_ARGUMENT);
    EXPECT_NE(status->message.find("not '" + text + "'"), std::string::npos) << status->message;
  }
}

TEST_F(LocalTask, CopiesExactlyTheRange) {
  constexpr size_t kLength = 1'000'003;
  std::vector<uint8_t> bytes((2 * kLength) + 10);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i % 251;
  std::vector<uint8_t> wanted = bytes;
  std::copy_n(bytes.begin() + 1, kLength, wanted.begin() + kLength + 5);

  sw_driver_memory* memory = nullptr;
  void* address = nullptr;
  ASSERT_EQ(Driver().memory_import_host(device, bytes.data(), bytes.size(),
                                        SW_ACCESS_READ | SW_ACCESS_WRITE, &memory, &address),
            nullptr);
  const sw_copy_command copy = {
      {sizeof copy, SW_COMMAND_COPY}, memory, 1, memory, kLength + 5, kLength};
  EXPECT_EQ(Submit(copy.header), nullptr);
  Driver().memory_free(device, memory);
  EXPECT_TRUE(bytes == wanted);
}

TEST_F(LocalTask, ReportsAFailureOfAnyRange) {
  std::atomic<uint64_t> groups = 0;
  const sw_host_function function = {
      [](void* context, const sw_host_dispatch*, uint64_t first, uint64_t count) {
        *static_cast<std::atomic<uint64_t>*>(context) += count;
        return first + count == 600 ? SW_OUT_OF_MEMORY : SW_OK;
      },
      &groups};
  const sw_executable_source source = {.struct_size = sizeof source,
                                       .format = SW_FORMAT_HOST,
                                       .code = &function,
                                       .code_size = sizeof function};
  sw_dispatch_command dispatch = {.header = {sizeof dispatch, SW_COMMAND_DISPATCH},
                                  .workgroup_count = {100, 3, 2},
                                  .cost = 1'000'000};
  ASSERT_EQ(Driver().executable_create(device, &source, &dispatch.executable), nullptr);
  const Status status = Submit(dispatch.header);
  Driver().executable_destroy(device, dispatch.executable);
  ASSERT_NE(status, nullptr);
  EXPECT_EQ(status->code, SW_OUT_OF_MEMORY);
  EXPECT_GT(groups, 0);
  EXPECT_LE(groups, 600);  // the others stop early
}

}  // namespace
