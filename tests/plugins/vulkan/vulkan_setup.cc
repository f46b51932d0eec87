// Runs the tests on the Vulkan plugin. The validation layer is on, and any message from it fails
// the run.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::test {

const Backend kBackend = {SW_VULKAN_PLUGIN, SW_FORMAT_SPIRV_VULKAN, CompileForVulkan};

namespace {

class Validation : public testing::Environment {
 public:
  void SetUp() override {
    log_path_ = testing::TempDir() + "vulkan_test_" + std::to_string(getpid()) + ".log";
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    setenv("VK_LAYER_VALIDATE_SYNC", "1", 1);
    setenv("VK_LAYER_REPORT_FLAGS", "error,warn", 1);
    setenv("VK_LAYER_LOG_FILENAME", log_path_.c_str(), 1);
  }

  void TearDown() override {
    Device();  // in case no test that ran has loaded the layer
    const std::ifstream log(log_path_);
    ASSERT_TRUE(log.is_open()) << "the Vulkan validation layer did not load";
    std::ostringstream messages;
    messages << log.rdbuf();
    EXPECT_EQ(messages.str(), "");
    std::remove(log_path_.c_str());
  }

 private:
  std::string log_path_;
};

const testing::Environment* const kValidation = testing::AddGlobalTestEnvironment(new Validation);

}  // namespace
}  // namespace sw::test
