// What the Vulkan plugin writes for a replay. Results show neither whether a command buffer was
// used again nor, on a software device, a missing barrier.

#include <gtest/gtest.h>

#include <array>
#include <utility>

#include "core/compiler/ir/builder.h"
#include "tests/core/compiler/targets/gpu/test_device.h"
#include "vulkan/device.h"

namespace sw::test {
namespace {

vulkan::DeviceApi real;
// B is a barrier, D a dispatch, X the execution of a secondary buffer, and F the freeing of one.
std::string calls;

template <auto kFunction, char kLetter>
void Watch(vulkan::DeviceApi& api) {
  api.*kFunction = [](auto... arguments) {
    calls += kLetter;
    (real.*kFunction)(arguments...);
  };
}

// Its recording has two dispatches that may overlap, and a third that must follow them.
class VulkanRecording : public testing::Test {
 protected:
  VulkanRecording() {
    real = api_;
    Watch<&vulkan::DeviceApi::vkCmdPipelineBarrier, 'B'>(api_);
    Watch<&vulkan::DeviceApi::vkCmdDispatch, 'D'>(api_);
    Watch<&vulkan::DeviceApi::vkCmdExecuteCommands, 'X'>(api_);
    Watch<&vulkan::DeviceApi::vkFreeCommandBuffers, 'F'>(api_);
    Record();
  }
  ~VulkanRecording() override {
    Destroy();
    api_ = real;
  }

  // Returns the calls between the barriers that begin and end the batch.
  std::string Replay(uint64_t value, uint64_t offset = 0) {
    const sw_binding entry{memory_.handle.get(), offset, 8, kAccess};
    const sw_replay_command replay{{sizeof replay, SW_COMMAND_REPLAY}, recording_, &entry, &value};
    calls.clear();
    queue_.Submit({&replay.header});
    queue_.Finish();
    return calls.substr(1, calls.size() - 2);
  }

  void Destroy() {
    calls.clear();
    if (recording_ != nullptr) Driver().recording_destroy(Device(), std::exchange(recording_, {}));
  }

 private:
  static constexpr uint32_t kAccess = SW_ACCESS_READ | SW_ACCESS_WRITE;

  void Record() {
    ir::Builder b({1, 1, 1});
    const int data = b.AddBinding();
    const ir::Value zero = b.Number(DType::kInt32, 0);
    b.Store(data, zero, b.Load(DType::kUint32, data, zero) + b.Param(DType::kUint32, 0));
    executable_ = CreateExecutable(std::move(b).Finish());
    const std::array<sw_recorded_binding, 2> parts = {{{0, kAccess, 0, 4}, {0, kAccess, 4, 4}}};
    const sw_recorded_field field{.size = 4};
    const uint64_t constants = 0;
    const auto dispatch = [&](int part, uint32_t flags) {
      return sw_recorded_dispatch{.struct_size = sizeof(sw_recorded_dispatch),
                                  .flags = flags,
                                  .workgroup_count = {1, 1, 1},
                                  .field_count = 1,
                                  .executable = executable_.get(),
                                  .bindings = &parts[part],
                                  .constants = &constants,
                                  .fields = &field};
    };
    const sw_recorded_dispatch first = dispatch(0, 0);
    const sw_recorded_dispatch beside = dispatch(1, 0);
    const sw_recorded_dispatch after = dispatch(0, SW_COMMAND_FLAG_AFTER_BARRIER);
    const std::array dispatches = {&first, &beside, &after};
    const sw_recording_source source{sizeof source, 1, 1, 3, dispatches.data()};
    Check(Driver().recording_create(Device(), &source, &recording_));
  }

  vulkan::DeviceApi& api_ =
      const_cast<vulkan::DeviceApi&>(reinterpret_cast<vulkan::Device*>(Device())->api());
  Memory memory_ = Allocate(SW_MEMORY_DEVICE, 16);
  std::shared_ptr<sw_driver_executable> executable_;
  sw_driver_recording* recording_ = nullptr;
  Queue queue_;
};

TEST_F(VulkanRecording, KeepsACommandBufferForArgumentsThatRecur) {
  for (const char* expected : {"DDBD", "DDBDX", "X", "X"}) {
    EXPECT_EQ(Replay(1), expected);
    EXPECT_EQ(Replay(2), expected);
    EXPECT_EQ(Replay(1, /*offset=*/8), expected);
  }
  Destroy();
  EXPECT_EQ(calls, "FFF");
}

TEST_F(VulkanRecording, KeepsNoneForArgumentsThatAlwaysChange) {
  for (uint64_t value = 0; value < 20; ++value) EXPECT_EQ(Replay(value), "DDBD");
}

TEST_F(VulkanRecording, KeepsOnlyAFew) {
  for (uint64_t value = 0; value < 20; ++value) {
    Replay(value);
    EXPECT_EQ(Replay(value), value < 4 ? "DDBDX" : "DDBDFX");
  }
}

}  // namespace
}  // namespace sw::test
