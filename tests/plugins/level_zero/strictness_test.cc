// Shows that the test driver and the loader catch faults, mostly by putting one into the plugin.
// Without a fault two steps take 5 to 49, as plugin_test.cc shows.

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "tests/plugins/level_zero/setup.h"

namespace sw::level_zero {
namespace {

const Api& Real() { return TheInstance().api(); }

constexpr auto kDoNothing = [](auto...) { return ZE_RESULT_SUCCESS; };

class Strictness : public testing::Test {
 protected:
  uint32_t StepTwice(uint64_t allocation_bytes = 4) {
    Executable step(rig.device, Code(Step()).source);
    return rig.StepTwice(step, rig.Allocate(SW_MEMORY_DEVICE, allocation_bytes), 5);
  }

  uint32_t StepTwiceAcrossEngines() {
    Executable step(rig.device, Code(Step()).source);
    return rig.StepTwiceAcrossEngines(step, 5);
  }

  Rig rig{"discrete"};
};

using StrictnessDeathTest = Strictness;

TEST_F(Strictness, TheLoaderValidatesParametersAndHandles) {
  ze_command_list_handle_t list = nullptr;
  EXPECT_EQ(Real().zeCommandListCreate(rig.device.context(), rig.device.handle(), nullptr, &list),
            ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  const ze_command_list_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
  SW_ZE_CALL(Real(), zeCommandListCreate, rig.device.context(), rig.device.handle(), &description,
             &list);
  SW_ZE_CALL(Real(), zeCommandListDestroy, list);
  EXPECT_EQ(Real().zeCommandListClose(list), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

TEST_F(Strictness, NothingRunsUntilTheHostAsks) {
  const test::Memory memory = rig.Allocate(SW_MEMORY_STAGING, 2);
  auto* bytes = static_cast<uint8_t*>(memory.host_address);
  bytes[0] = 1;
  bytes[1] = 2;
  const sw_copy_command copy = test::Copy(memory, 0, memory, 1, 1);
  const uint64_t value = rig.Submit({&copy.header});
  EXPECT_LT(rig.queue.Wait(value, 0), value);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(bytes[1], 2);
  while (rig.queue.Wait(value, 0) < value) std::this_thread::yield();
  EXPECT_EQ(bytes[1], 1);
}

TEST_F(Strictness, AMissingBarrierGivesAWrongResult) {
  rig.api.zeCommandListAppendBarrier = [](auto list, ze_event_handle_t event, auto... waits) {
    return event == nullptr ? ZE_RESULT_SUCCESS
                            : Real().zeCommandListAppendBarrier(list, event, waits...);
  };
  EXPECT_NE(StepTwice(), 49);
}

TEST_F(Strictness, AMissingWaitForAnotherEngineGivesAWrongResult) {
  rig.api.zeCommandListAppendWaitOnEvents = kDoNothing;
  EXPECT_NE(StepTwiceAcrossEngines(), 49);
}

TEST_F(Strictness, ALargeAllocationNeedsRelaxedLimits) {
  rig.api.zeMemAllocDevice = [](auto context, const auto* description, auto... rest) {
    ze_device_mem_alloc_desc_t plain = *description;
    plain.pNext = nullptr;
    return Real().zeMemAllocDevice(context, &plain, rest...);
  };
  EXPECT_THROW(rig.Allocate(SW_MEMORY_DEVICE, kFourGib + 8), Error);
}

TEST_F(StrictnessDeathTest, ALargeAllocationNeedsTheCompilerFlag) {
  rig.api.zeModuleCreate = [](auto context, auto device, const auto* description, auto... rest) {
    ze_module_desc_t plain = *description;
    plain.pBuildFlags = nullptr;
    return Real().zeModuleCreate(context, device, &plain, rest...);
  };
  EXPECT_DEATH(StepTwice(kFourGib + 8), "built for 32-bit offsets");
}

TEST_F(StrictnessDeathTest, TheHostCannotTouchDeviceMemory) {
  const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, 4);
  auto* word = static_cast<volatile uint32_t*>(Memory::Of(memory.handle.get()).DeviceAddress(0));
  EXPECT_DEATH(*word = 1, "");
}

TEST_F(Strictness, TheDriversOwnCopiesWrapAtFourGib) {
  rig.api.zeMemGetAddressRange = [](auto context, auto pointer, auto base, size_t* size) {
    const ze_result_t result = Real().zeMemGetAddressRange(context, pointer, base, size);
    *size = kFourGib - 1;
    return result;
  };
  const test::Memory memory = rig.Allocate(SW_MEMORY_STAGING, kFourGib + 1);
  auto* bytes = static_cast<uint8_t*>(memory.host_address);
  bytes[0] = 1;
  bytes[kFourGib] = 2;
  // The plugin takes this alias for a smaller allocation, and leaves its copies to the driver.
  const sw_native_handle pointer = {"pointer", reinterpret_cast<uint64_t>(bytes)};
  const auto alias = Memory::ImportNative(rig.device, {&pointer, 1}, 16, SW_ACCESS_WRITE);
  sw_copy_command copy = test::Copy(memory, kFourGib, memory, 1, 1);
  copy.source = copy.target = reinterpret_cast<sw_driver_memory*>(alias.get());
  rig.Submit({&copy.header});
  rig.Finish();
  EXPECT_EQ(bytes[1], 1);
}

TEST_F(StrictnessDeathTest, ArgumentsMustBeOfTheModulesKinds) {
  rig.api.zeKernelSetArgumentValue = [](auto kernel, uint32_t index, auto... rest) {
    return Real().zeKernelSetArgumentValue(kernel, 1 - index, rest...);
  };
  EXPECT_DEATH(StepTwice(), "a pointer argument is in none");
}

TEST_F(Strictness, ArgumentsMustHaveTheModulesSizes) {
  rig.api.zeKernelSetArgumentValue = [](auto kernel, auto index, size_t, auto value) {
    return Real().zeKernelSetArgumentValue(kernel, index, 4, value);
  };
  EXPECT_THROW(StepTwice(), Error);
}

TEST_F(StrictnessDeathTest, KernelsNeedAGroupThatComputes) {
  rig.api.zeCommandListCreate = [](auto context, auto device, const auto* description, auto list) {
    ze_command_list_desc_t of_first_group = *description;
    of_first_group.commandQueueGroupOrdinal = 0;
    return Real().zeCommandListCreate(context, device, &of_first_group, list);
  };
  EXPECT_DEATH(StepTwice(), "only copies");
}

TEST_F(StrictnessDeathTest, EventsMustBeReset) {
  rig.api.zeEventHostReset = kDoNothing;
  EXPECT_DEATH((StepTwice(), StepTwice()), "without a reset");
}

TEST_F(StrictnessDeathTest, NothingIsFreedWhileInUse) {
  rig.api.zeFenceHostSynchronize = kDoNothing;
  EXPECT_DEATH(StepTwice(), "freed while in use");
}

}  // namespace
}  // namespace sw::level_zero
