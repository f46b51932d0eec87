// The Vulkan plugin's classes on devices that are stricter than a software one. Each test replaces
// functions of the instance, so that the device passes for another.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/core/compiler/targets/gpu/test_device.h"
#include "vulkan/executable.h"
#include "vulkan/memory.h"

namespace sw::vulkan {
namespace {

template <typename Handle>
Handle Native(const char* kind) {
  uint64_t value = 0;
  test::Check(test::Driver().native_handle(test::Device(), nullptr, nullptr, kind, &value));
  return reinterpret_cast<Handle>(value);
}

const InstanceApi& Real() {
  static const InstanceApi api = InstanceApi::Load(
      Native<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr"), Native<VkInstance>("VkInstance"));
  return api;
}

// Null if the chain has none.
template <typename Struct>
Struct* Find(void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<Struct*>(link);
}

template <typename Body>
sw_code CodeOf(const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.code();
  }
  return SW_OK;
}

class OtherDevice : public testing::Test {
 protected:
  void TearDown() override {
    if (!device_) return;
    VkDevice handle = device_->handle();
    device_.reset();
    Real().vkDestroyDevice(handle, nullptr);
  }

  const PhysicalDevice& Physical() {
    return physical_.emplace(api, Native<VkPhysicalDevice>("VkPhysicalDevice"));
  }
  const Device& Start() { return device_.emplace(api, Physical()); }

  InstanceApi api = Real();

 private:
  std::optional<PhysicalDevice> physical_;
  std::optional<Device> device_;
};

TEST_F(OtherDevice, ThePortabilitySubsetIsEnabled) {
  static constexpr std::string_view kSubset = "VK_KHR_portability_subset";
  api.vkEnumerateDeviceExtensionProperties = [](auto, auto, uint32_t* count, auto* extensions) {
    *count = 1;
    if (extensions != nullptr) kSubset.copy(extensions->extensionName, kSubset.size());
    return VK_SUCCESS;
  };
  static std::vector<std::string> enabled;
  api.vkCreateDevice = [](auto, const VkDeviceCreateInfo* info, auto, auto) {
    const char* const* names = info->ppEnabledExtensionNames;
    enabled.assign(names, names + info->enabledExtensionCount);
    return VK_ERROR_INITIALIZATION_FAILED;
  };
  EXPECT_EQ(CodeOf([&] { Start(); }), SW_UNAVAILABLE);
  EXPECT_EQ(enabled, std::vector{std::string(kSubset)});
}

TEST_F(OtherDevice, SubgroupsArePromisedOnlyWithTheirFeatures) {
  ASSERT_EQ(Physical().Query("subgroup_shuffle"), 1);
  api.vkGetPhysicalDeviceFeatures2 = [](auto device, VkPhysicalDeviceFeatures2* features) {
    Real().vkGetPhysicalDeviceFeatures2(device, features);
    Find<VkPhysicalDeviceVulkan12Features>(features,
                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
        ->shaderSubgroupExtendedTypes = VK_FALSE;
    Find<VkPhysicalDeviceVulkan13Features>(features,
                                           VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)
        ->computeFullSubgroups = VK_FALSE;
  };
  EXPECT_EQ(Physical().Query("subgroup_shuffle"), 0);
  EXPECT_EQ(Physical().Query("subgroup_size"), std::nullopt);
}

TEST_F(OtherDevice, MatricesGetFullSubgroupsWhereSizesVary) {
  api.vkGetPhysicalDeviceProperties2 = [](auto device, VkPhysicalDeviceProperties2* properties) {
    Real().vkGetPhysicalDeviceProperties2(device, properties);
    if (auto* sizes = Find<VkPhysicalDeviceSubgroupSizeControlProperties>(
            properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES)) {
      sizes->minSubgroupSize = 32;
      sizes->maxSubgroupSize = 64;
    }
  };
  // Neither the module nor the pipeline is really made.
  static VkPipelineShaderStageCreateFlags flags = 0;
  const Device& device = Start();
  auto& functions = const_cast<DeviceApi&>(device.api());
  functions.vkCreateShaderModule = [](auto...) { return VK_SUCCESS; };
  functions.vkCreateComputePipelines = [](auto, auto, auto, const auto* info, auto, auto) {
    flags = info->stage.flags;
    return VK_SUCCESS;
  };
  const auto flags_with = [&](uint32_t capability) {
    const std::array<uint32_t, 9> words = {0x07230203, 0x10500, 0,       1,         0,
                                           0x20011,    1,       0x20011, capability};
    const Executable executable(device, {.workgroup_size = {128, 1, 1},
                                         .format = SW_FORMAT_SPIRV_VULKAN,
                                         .code = words.data(),
                                         .code_size = sizeof words});
    return flags;
  };
  EXPECT_EQ(flags_with(/*CooperativeMatrixKHR*/ 6022),
            VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT);
  EXPECT_EQ(flags_with(/*Int64*/ 11), 0);
}

TEST_F(OtherDevice, HostMemoryIsImportedOnlyIfBuffersCanTakeIt) {
  ASSERT_NE(Physical().import_alignment(), 0);
  api.vkGetPhysicalDeviceExternalBufferProperties = [](auto, auto, auto* properties) {
    properties->externalMemoryProperties.externalMemoryFeatures =
        VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;
  };
  EXPECT_EQ(Physical().import_alignment(), 0);
}

TEST_F(OtherDevice, AllocationsAndImportsShareOneLimit) {
  api.vkGetPhysicalDeviceProperties = [](auto device, VkPhysicalDeviceProperties* properties) {
    Real().vkGetPhysicalDeviceProperties(device, properties);
    properties->limits.maxMemoryAllocationCount = 3;
  };
  constexpr size_t kPage = 65536;
  const std::unique_ptr<std::byte[], decltype(&std::free)> pages(
      static_cast<std::byte*>(std::aligned_alloc(kPage, 3 * kPage)), &std::free);
  const Device& device = Start();
  const auto share = [&](size_t i) {
    return Memory::ImportHost(device, &pages[i * kPage], kPage, 0);
  };
  const auto allocate = [&](uint64_t size) {
    return Memory::Allocate(device, SW_MEMORY_DEVICE, size);
  };
  constexpr uint64_t kOwnBlock = 20 << 20;

  const auto small = allocate(4);
  const auto first = share(0);
  auto second = share(1);
  EXPECT_EQ(CodeOf([&] { share(2); }), SW_OUT_OF_MEMORY);
  EXPECT_EQ(CodeOf([&] { allocate(kOwnBlock); }), SW_OUT_OF_MEMORY);
  EXPECT_EQ(CodeOf([&] { allocate(4); }), SW_OK);  // beside `small`
  second.reset();
  EXPECT_EQ(CodeOf([&] { allocate(kOwnBlock); }), SW_OK);
  EXPECT_EQ(CodeOf([&] { share(2); }), SW_OK);
}

}  // namespace
}  // namespace sw::vulkan
