// The barriers in the Vulkan plugin's command buffers. A software device runs commands in order
// anyway, and the validation layer cannot see what a dispatch touches, so only this shows them.

#include "vulkan/recorder.h"

#include <gtest/gtest.h>

#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::test {
namespace {

std::vector<std::string> recorded;

void VKAPI_CALL RecordBarrier(VkCommandBuffer, VkPipelineStageFlags from, VkPipelineStageFlags to,
                              VkDependencyFlags, uint32_t count, const VkMemoryBarrier* barrier,
                              uint32_t, const VkBufferMemoryBarrier*, uint32_t,
                              const VkImageMemoryBarrier*) {
  const auto covers = [](VkFlags flags, VkFlags wanted) { return (flags & wanted) == wanted; };
  const VkFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  const VkFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  const VkFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  ASSERT_EQ(count, 1);
  EXPECT_TRUE(covers(from, stages) && covers(barrier->srcAccessMask, writes));
  if (covers(to, stages) && covers(barrier->dstAccessMask, reads | writes)) {
    recorded.emplace_back("barrier");
  }
  if (covers(to, VK_PIPELINE_STAGE_HOST_BIT) &&
      covers(barrier->dstAccessMask, VK_ACCESS_HOST_READ_BIT)) {
    recorded.emplace_back("host barrier");
  }
}

TEST(VulkanRecorder, PlacesBarriersAtBothEndsAndWhereAsked) {
  vulkan::DeviceApi api;
  api.vkBeginCommandBuffer = [](auto...) { return VK_SUCCESS; };
  api.vkEndCommandBuffer = [](auto...) { return VK_SUCCESS; };
  api.vkCmdBindPipeline = [](auto...) {};
  api.vkCmdCopyBuffer = [](auto...) { recorded.emplace_back("copy"); };
  api.vkCmdDispatch = [](auto...) { recorded.emplace_back("dispatch"); };
  api.vkCmdPipelineBarrier = RecordBarrier;

  const auto executable = CreateExecutable({});
  const Memory memory = Allocate(SW_MEMORY_DEVICE, 2);
  const sw_copy_command copy = Copy(memory, 0, memory, 1, 1);
  const sw_dispatch_command dependent = Dispatch(executable.get(), 1, nullptr);
  sw_dispatch_command independent = dependent;
  independent.header.flags = 0;
  const std::array<const sw_command*, 4> batch = {&independent.header, &independent.header,
                                                  &dependent.header, &copy.header};
  recorded.clear();
  vulkan::Recorder(api, 0).Record(batch, VK_NULL_HANDLE);
  EXPECT_EQ(recorded, (std::vector<std::string>{"barrier", "dispatch", "dispatch", "barrier",
                                                "dispatch", "barrier", "copy", "host barrier"}));
}

}  // namespace
}  // namespace sw::test
