#include "tests/plugins/level_zero/setup.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "core/compiler/ir/builder.h"

namespace sw {

const test::Backend test::kBackend = {SW_LEVEL_ZERO_PLUGIN, SW_FORMAT_SPIRV_KERNEL,
                                      CompileForLevelZero};

namespace level_zero {
namespace {

class Setup : public testing::Environment {
 public:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // The test driver has threads.
    setenv("ZE_ENABLE_ALT_DRIVERS", SW_LEVEL_ZERO_TEST_DRIVER, 1);
    setenv("STRIDEWISE_TEST_ZE_DEVICES", "integrated,copier,discrete,failing", 1);
    setenv("STRIDEWISE_TEST_ZE_INIT", "old", 1);
    setenv("ZEL_CERTIFICATION_CHECKER_VERSION", "1.0", 1);
    for (const char* name : {"ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_PARAMETER_VALIDATION",
                             "ZE_ENABLE_HANDLE_LIFETIME", "ZEL_ENABLE_EVENTS_CHECKER",
                             "ZEL_ENABLE_BASIC_LEAK_CHECKER", "ZEL_ENABLE_CERTIFICATION_CHECKER"}) {
      setenv(name, "1", 1);
    }
  }
};

const testing::Environment* const kSetup = testing::AddGlobalTestEnvironment(new Setup);

const PhysicalDevice& Find(std::string_view model) {
  for (const PhysicalDevice& device : TheInstance().devices().found()) {
    if (std::string_view(device.QueryString("description")).find(model) != std::string::npos) {
      return device;
    }
  }
  throw std::runtime_error("the test driver offers no such device");
}

sw_dispatch_command StepCommand(Executable& step, const sw_binding& binding,
                                const uint64_t& index) {
  return test::Dispatch(reinterpret_cast<sw_driver_executable*>(&step), 1, &binding, &index);
}

}  // namespace

const Instance& TheInstance() {
  static const auto* const instance = new Instance();
  return *instance;
}

Code::Code(const ir::Kernel& kernel)
    : bytes(CompileForLevelZero(kernel, {}).bytes), source(test::SourceOf(kernel, bytes)) {}

ir::Kernel Step(DType type) {
  ir::Builder b({1, 1, 1});
  const int data = b.AddBinding();
  const ir::Value index = b.Param(DType::kInt64, 0);
  const ir::Value x = b.Load(type, data, index);
  b.Store(data, index, (x * x.Like(3)) + x.Like(1));
  return std::move(b).Finish();
}

Rig::Rig(std::string_view model)
    : api(TheInstance().api()), device(api, Find(model)), queue(device) {}

test::Memory Rig::Allocate(uint32_t kind, uint64_t size) const {
  const std::shared_ptr<Memory> memory = Memory::Allocate(device, kind, size);
  return {{memory, reinterpret_cast<sw_driver_memory*>(memory.get())}, memory->host_address()};
}

uint64_t Rig::Submit(const std::vector<const sw_command*>& commands) {
  queue.Submit(commands, submitted_ + 1);
  return ++submitted_;
}

uint32_t Rig::StepTwice(Executable& step, const test::Memory& memory, uint32_t value,
                        uint64_t index) {
  const test::Memory staging = Allocate(SW_MEMORY_STAGING, 8);
  auto* words = static_cast<uint32_t*>(staging.host_address);
  words[0] = value;
  const sw_binding binding = {memory.handle.get(), 0, 4 * (index + 1),
                              SW_ACCESS_READ | SW_ACCESS_WRITE};
  const sw_copy_command up = test::Copy(staging, 0, memory, 4 * index, 4);
  const sw_dispatch_command dispatch = StepCommand(step, binding, index);
  const sw_copy_command down = test::Copy(memory, 4 * index, staging, 4, 4);
  Submit({&up.header, &dispatch.header, &dispatch.header, &down.header});
  Finish();
  return words[1];
}

uint32_t Rig::StepTwiceAcrossEngines(Executable& step, uint32_t value) {
  const test::Memory staging = Allocate(SW_MEMORY_STAGING, kBulkBytes);
  const test::Memory memory = Allocate(SW_MEMORY_DEVICE, kBulkBytes);
  auto* word = static_cast<uint32_t*>(staging.host_address);
  *word = value;
  const sw_binding binding = {memory.handle.get(), 0, 4, SW_ACCESS_READ | SW_ACCESS_WRITE};
  const uint64_t index = 0;
  const sw_copy_command up = test::Copy(staging, 0, memory, 0, kBulkBytes);
  const sw_dispatch_command dispatch = StepCommand(step, binding, index);
  const sw_copy_command down = test::Copy(memory, 0, staging, 0, kBulkBytes);
  for (const sw_command* command : {&up.header, &dispatch.header, &dispatch.header, &down.header}) {
    Submit({command});
  }
  Finish();
  return *word;
}

}  // namespace level_zero
}  // namespace sw
