// A Vulkan layer that makes lavapipe behave as GPUs' drivers do. vulkan_layer.py switches it on.
//
// It always has the watchdog of tests/plugins/vulkan/watchdog.h. STRIDEWISE_TEST_VULKAN adds these
// words:
//
//   nvidia   The driver is NVIDIA's own. Buffer ownership is counted in `vulkan_layer`, below.
//   mesa-22  As in that version of lavapipe, a work-item's loops stop after 65,535 iterations.
//   anv      Subgroups have 8 to 32 work-items, and a workgroup at most 64 subgroups.
//   simd8    They have 8 to 32, and a workgroup any number. lavapipe's matrices need a size of 8.
//   radv     Subgroups have 32 to 64 work-items.
//
// With the last three, a pipeline fails to build if it uses subgroups and leaves their size open.
// Its results are right only if it asks for lavapipe's real size, which is 8, or 16 with
// LP_NATIVE_VECTOR_WIDTH=512.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

// What tests read.
struct VulkanLayerCounts {
  int64_t most_workgroups;    // of any submission
  int64_t pinned_pipelines;   // which asked for a subgroup size
  int64_t pinned_size;        // that the latest of those asked for
  int64_t matrix_pipelines;   // which use cooperative matrices
  int64_t exportable_blocks;  // ever allocated
  int64_t acquires;           // from VK_QUEUE_FAMILY_EXTERNAL
  int64_t releases;           // to it
  int64_t ownership_faults;   // uses of a buffer that is released, and acquires of one that is not
};

extern "C" {
[[gnu::visibility("default")]] extern VulkanLayerCounts vulkan_layer;
}

// Calls the function of the next layer or the driver.
#define SW_NEXT(name) reinterpret_cast<PFN_##name>(::sw::test_layer::Next(#name))
// For the body of a Find function: returns `function` if it stands in for `name`.
#define SW_INTERCEPT(function) \
  if (name == "vk" #function)  \
  return reinterpret_cast<PFN_vkVoidFunction>(PFN_vk##function{function})

namespace sw::test_layer {

bool Pretends(std::string_view word);
PFN_vkVoidFunction Next(const char* name);
// Guards all of the layer's state.
std::mutex& Mutex();

// The struct of that type in a chain, or null.
template <typename Struct>
Struct* FindStruct(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<Struct*>(const_cast<VkBaseInStructure*>(link));
}

std::vector<uint32_t> LimitLoops(std::span<const uint32_t> module);

// The layer's own function of that name, or null.
PFN_vkVoidFunction FindVendorFunction(std::string_view name);
PFN_vkVoidFunction FindQueueFunction(std::string_view name);

}  // namespace sw::test_layer
