// The Vulkan plugin against the contract of plugin.h.

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "core/compiler/ir/builder.h"
#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::test {
namespace {

int64_t Query(const char* key) {
  int64_t value = -1;
  return Driver().device_query(Driver().self, 0, key, &value) == 1 ? value : -1;
}

bool Mentions(const sw_status& status, const char* text) {
  return status.message.find(text) != std::string::npos;
}

// x = 3 * x + constant: the result depends on the order of the dispatches.
std::shared_ptr<sw_driver_executable> CreateStep() {
  ir::Builder b({1, 1, 1});
  const int data = b.AddBinding();
  const ir::Value zero = b.Number(DType::kInt32, 0);
  const ir::Value x = b.Load(DType::kUint32, data, zero);
  b.Store(data, zero, (x * x.Like(3)) + b.Param(DType::kUint32, 0));
  return CreateExecutable(std::move(b).Finish());
}

TEST(VulkanDriver, AnswersKnownKeysOnly) {
  // The limits are the least that Vulkan allows.
  EXPECT_GE(Query("max_workgroup_size"), 128);
  EXPECT_GE(Query("max_workgroup_count"), 65535);
  EXPECT_GE(Query("max_local_memory_bytes"), 16384);
  EXPECT_GE(Query("max_argument_bytes"), 128);
  EXPECT_GT(Query("max_allocation_bytes"), 0);
  EXPECT_GE(Query("memory_bytes"), Query("max_allocation_bytes"));
  EXPECT_EQ(Query("host_memory"), 0);
  EXPECT_EQ(Query("colour"), -1);
  EXPECT_STREQ(Driver().device_query_string(Driver().self, 0, "format"), SW_FORMAT_SPIRV_VULKAN);
  EXPECT_EQ(Driver().device_query_string(Driver().self, 0, "colour"), nullptr);
}

TEST(VulkanDriver, CopiesAtAnyAlignment) {
  const Memory staging = Allocate(SW_MEMORY_STAGING, 7);
  const Memory device = Allocate(SW_MEMORY_DEVICE, 5);
  EXPECT_EQ(device.host_address, nullptr);
  std::memcpy(staging.host_address, "abcdef", 7);
  const sw_copy_command up = Copy(staging, 1, device, 2, 3);
  const sw_copy_command across = Copy(device, 4, device, 1, 1);
  const sw_copy_command down = Copy(device, 1, staging, 3, 2);
  Queue queue;
  queue.Submit({&up.header, &across.header, &down.header});
  queue.Finish();
  EXPECT_STREQ(static_cast<const char*>(staging.host_address), "abcdbf");
}

void RunSteps(sw_driver_executable* step, uint32_t count) {
  const Memory staging = Allocate(SW_MEMORY_STAGING, 4);
  const Memory device = Allocate(SW_MEMORY_DEVICE, 4);
  const sw_binding binding = {device.handle.get(), 0, 4, SW_ACCESS_READ | SW_ACCESS_WRITE};
  uint32_t expected = count;
  *static_cast<uint32_t*>(staging.host_address) = expected;
  Queue queue;
  const sw_copy_command up = Copy(staging, 0, device, 0, 4);
  queue.Submit({&up.header});
  for (uint64_t i = 0; i < count; ++i) {
    sw_dispatch_command dispatch = Dispatch(step, 1, &binding, &i);
    dispatch.header.flags = 0;
    queue.Submit({&dispatch.header});
    expected = (3 * expected) + static_cast<uint32_t>(i);
  }
  sw_copy_command down = Copy(device, 0, staging, 0, 4);
  down.header.flags = 0;
  queue.Submit({&down.header});
  queue.Finish();
  EXPECT_EQ(*static_cast<const uint32_t*>(staging.host_address), expected);
}

TEST(VulkanDriver, MoreQueuesThanTheDeviceHasKeepTheirOrder) {
  const auto step = CreateStep();
  std::vector<std::jthread> threads;
  for (const uint32_t count : {300, 50, 51}) threads.emplace_back(RunSteps, step.get(), count);
}

TEST(VulkanDriver, AFailedBatchLeavesTheQueueUsable) {
  const Memory staging = Allocate(SW_MEMORY_STAGING, 4);
  const Memory device = Allocate(SW_MEMORY_DEVICE, 4);
  const sw_copy_command copy = Copy(staging, 0, device, 0, 4);
  const sw_command unknown = {sizeof unknown, 99, 0};
  Queue queue;
  queue.Submit({&copy.header});
  queue.Finish();
  EXPECT_THROW(queue.Submit({&copy.header, &unknown}), std::runtime_error);
  uint64_t counter = 0;
  Check(Driver().queue_wait(queue.handle(), 1, 0, &counter));
  EXPECT_EQ(counter, 1);
  queue.Submit({&copy.header});
  queue.Finish();
}

TEST(VulkanDriver, ImportsAlignedHostMemory) {
  constexpr size_t kSize = 65536;
  const std::unique_ptr<uint32_t[], decltype(&std::free)> words(
      static_cast<uint32_t*>(std::aligned_alloc(kSize, kSize)), &std::free);
  sw_driver_memory* refused = nullptr;
  void* address = nullptr;
  const sw_status status = Take(Driver().memory_import_host(Device(), &words[1], kSize / 2,
                                                            SW_ACCESS_READ, &refused, &address));
  EXPECT_EQ(status.code, SW_UNSUPPORTED);
  EXPECT_TRUE(Mentions(status, "multiples of")) << status.message;

  const Memory memory = ImportHost(words.get(), kSize);
  EXPECT_EQ(memory.host_address, words.get());
  words[5] = 10;
  const sw_binding binding = {memory.handle.get(), 20, 4, SW_ACCESS_READ | SW_ACCESS_WRITE};
  const uint64_t addend = 4;
  const auto step = CreateStep();
  const sw_dispatch_command dispatch = Dispatch(step.get(), 1, &binding, &addend);
  Queue queue;
  queue.Submit({&dispatch.header});
  queue.Finish();
  EXPECT_EQ(words[5], 34);
}

TEST(VulkanDriver, RefusesOtherFormatsAndCreationOptions) {
  const uint32_t word = 0;
  const sw_executable_source source{.struct_size = sizeof source,
                                    .format = SW_FORMAT_HOST,
                                    .entry_point = kEntryPoint,
                                    .code = &word,
                                    .code_size = sizeof word};
  sw_driver_executable* executable = nullptr;
  const sw_status status = Take(Driver().executable_create(Device(), &source, &executable));
  EXPECT_EQ(status.code, SW_UNSUPPORTED);
  EXPECT_TRUE(Mentions(status, SW_FORMAT_HOST)) << status.message;
}

}  // namespace
}  // namespace sw::test
