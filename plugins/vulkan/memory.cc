#include "vulkan/memory.h"

#include <algorithm>

#include "common/findings.h"

namespace sw::vulkan {
namespace {

// Neighbouring work-items then share as few memory transactions as they can.
constexpr VkDeviceSize kAlignment = 256;
// From this size a buffer has memory of its own, which returns to the system when it is freed.
constexpr uint64_t kDedicatedBytes = uint64_t{16} << 20;

constexpr VkBufferUsageFlags kCopyUsage =
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
constexpr VkMemoryPropertyFlags kCoherent =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
// Memory of these types takes features that are not enabled.
constexpr VkMemoryPropertyFlags kForbidden =
    VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD | VK_MEMORY_PROPERTY_PROTECTED_BIT;
constexpr auto kHostHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

VmaAllocationCreateInfo PlacementOf(uint32_t kind) {
  if (kind == SW_MEMORY_DEVICE) return {.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  if (kind == SW_MEMORY_STAGING) {
    return {.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT,
            .requiredFlags = kCoherent,
            .preferredFlags = VK_MEMORY_PROPERTY_HOST_CACHED_BIT};
  }
  throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
}

void CheckImportable(const Device& device, const void* data, uint64_t size) {
  const uint64_t alignment = device.physical().import_alignment();
  if (alignment == 0) {
    throw Error(
        SW_UNSUPPORTED,
        "cannot import host memory: the device lacks VK_EXT_external_memory_host for buffers");
  }
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0 || size % alignment != 0) {
    throw Error(SW_UNSUPPORTED, "cannot import host memory: its address and its size (" +
                                    std::to_string(size) + ") must be multiples of " +
                                    std::to_string(alignment));
  }
}

// A coherent memory type that suits both the host memory and the buffer.
uint32_t ImportType(const Device& device, const void* data, VkBuffer buffer, uint64_t size) {
  VkMemoryHostPointerPropertiesEXT host{.sType =
                                            VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  Check(device.api().vkGetMemoryHostPointerPropertiesEXT(device.handle(), kHostHandle, data, &host),
        "vkGetMemoryHostPointerPropertiesEXT");
  VkMemoryRequirements needs{};
  device.api().vkGetBufferMemoryRequirements(device.handle(), buffer, &needs);
  if (needs.size > size) {
    throw Error(SW_UNSUPPORTED, "cannot import host memory: a buffer of " + std::to_string(size) +
                                    " bytes needs " + std::to_string(needs.size));
  }
  const VkPhysicalDeviceMemoryProperties& memory = device.physical().memory();
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    const bool allowed = (host.memoryTypeBits & needs.memoryTypeBits & (1U << i)) != 0;
    const VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
    if (allowed && (flags & (kCoherent | kForbidden)) == kCoherent) return i;
  }
  throw Error(SW_UNSUPPORTED, "cannot import host memory: no coherent memory type can hold it");
}

// The core knows nothing of the offset, so it must spoil no alignment that the core relies on.
void CheckPart(const Device& device, VkBuffer buffer, uint64_t offset, uint64_t size) {
  const VkPhysicalDeviceLimits& limits = device.physical().limits();
  const VkDeviceSize alignment = std::max({VkDeviceSize{16}, limits.minStorageBufferOffsetAlignment,
                                           limits.minUniformBufferOffsetAlignment});
  if (offset % alignment != 0) {
    throw Error(SW_INVALID_ARGUMENT, "the offset " + std::to_string(offset) +
                                         " is no multiple of " + std::to_string(alignment));
  }
  // Vulkan does not tell a buffer's size, only this bound of it.
  VkMemoryRequirements needs{};
  device.api().vkGetBufferMemoryRequirements(device.handle(), buffer, &needs);
  plugin::Findings::ThrowOwn();
  plugin::CheckWithin("VkBuffer", needs.size, offset, size);
}

}  // namespace

Memory::Memory(const Device& device)
    : device_(device), imported_(device.handle(), device.api().vkFreeMemory) {}

Memory::~Memory() {
  if (!is_borrowed_) vmaDestroyBuffer(device_.allocator(), buffer_, allocation_);
}

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  VmaAllocationCreateInfo placement = PlacementOf(kind);
  const BlockCount::Place place(device.blocks());
  if (!place.is_within_limit()) {
    placement.flags |= VMA_ALLOCATION_CREATE_NEVER_ALLOCATE_BIT;
  } else if (size >= kDedicatedBytes) {
    placement.flags |= VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT;
  }
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = size,
                          .usage = kind == SW_MEMORY_DEVICE ? kDeviceBufferUsage : kCopyUsage};
  if (kind == SW_MEMORY_DEVICE) device.MakeExportable(info, placement);
  std::unique_ptr<Memory> memory(new Memory(device));
  VmaAllocationInfo allocation{};
  Check(vmaCreateBufferWithAlignment(device.allocator(), &info, &placement, kAlignment,
                                     &memory->buffer_, &memory->allocation_, &allocation),
        "vmaCreateBufferWithAlignment");
  if (kind == SW_MEMORY_DEVICE) {
    memory->FindDeviceAddress();
    memory->is_exportable_ = device.physical().exports_memory();
  } else {
    memory->host_address_ = allocation.pMappedData;
  }
  return memory;
}

// Vulkan has no read-only import: a driver that needs writable pages refuses others itself.
std::unique_ptr<Memory> Memory::ImportHost(const Device& device, void* data, uint64_t size,
                                           uint32_t /*access*/) {
  CheckImportable(device, data, size);
  const DeviceApi& api = device.api();
  std::unique_ptr<Memory> memory(new Memory(device));
  if (!memory->imported_place_.emplace(device.blocks()).is_within_limit()) {
    throw Error(SW_OUT_OF_MEMORY,
                "cannot import host memory: the device allows only " +
                    std::to_string(device.physical().limits().maxMemoryAllocationCount) +
                    " allocations and imports at a time");
  }

  const VkExternalMemoryBufferCreateInfo external{
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, .handleTypes = kHostHandle};
  const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .pNext = &external,
                                       .size = size,
                                       .usage = kDeviceBufferUsage};
  VkBuffer buffer = VK_NULL_HANDLE;
  Check(api.vkCreateBuffer(device.handle(), &buffer_info, nullptr, &buffer), "vkCreateBuffer");
  memory->buffer_ = buffer;

  const VkImportMemoryHostPointerInfoEXT pointer{
      .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
      .handleType = kHostHandle,
      .pHostPointer = data};
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .pNext = &pointer,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &flags,
                                  .allocationSize = size,
                                  .memoryTypeIndex = ImportType(device, data, buffer, size)};
  memory->imported_.Create(api.vkAllocateMemory, info, "vkAllocateMemory");
  Check(api.vkBindBufferMemory(device.handle(), buffer, memory->imported_.get(), 0),
        "vkBindBufferMemory");
  memory->FindDeviceAddress();
  memory->host_address_ = data;
  return memory;
}

std::unique_ptr<Memory> Memory::ImportNative(const Device& device,
                                             std::span<const sw_native_handle> handles,
                                             uint64_t size, uint32_t /*access*/) {
  const plugin::GivenHandles given(handles, {"VkBuffer", "offset", "VkDevice"});
  // A buffer cannot be asked for its device.
  if (given.Has("VkDevice") && given.Get<VkDevice>("VkDevice") != device.handle()) {
    throw Error(SW_INVALID_ARGUMENT, "the VkBuffer belongs to another VkDevice; adopt that first");
  }
  std::unique_ptr<Memory> memory(new Memory(device));
  memory->is_borrowed_ = true;
  memory->buffer_ = given.Get<VkBuffer>("VkBuffer");
  memory->offset_ = given.NumberOrZero("offset");
  CheckPart(device, memory->buffer_, memory->offset_, size);
  memory->FindDeviceAddress();
  if (memory->device_address_ == memory->offset_ || memory->device_address_ % 16 != 0) {
    throw Error(SW_INVALID_ARGUMENT, "the VkBuffer has no device address that is a multiple of 16");
  }
  return memory;
}

uint64_t Memory::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a Vulkan buffer",
                            {Native("VkBuffer", buffer_), Native("offset", offset_)});
}

sw_exported_memory Memory::Export(std::string_view kind) {
  if (!is_exportable_ || (kind != "opaque_fd" && kind != "identity")) {
    throw Error(SW_UNSUPPORTED, "the memory cannot be exported as " + std::string(kind));
  }
  is_exported_ = true;
  VmaAllocationInfo2 place{};
  vmaGetAllocationInfo2(device_.allocator(), allocation_, &place);
  VkDeviceMemory block = place.allocationInfo.deviceMemory;
  sw_exported_memory exported{.is_dedicated = place.dedicatedMemory,
                              .handle = reinterpret_cast<intptr_t>(block),
                              .block_size = place.blockSize,
                              .offset = place.allocationInfo.offset};
  if (kind == "identity") return exported;
  const VkMemoryGetFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                  .memory = block,
                                  .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
  int descriptor = -1;
  Check(device_.api().vkGetMemoryFdKHR(device_.handle(), &info, &descriptor), "vkGetMemoryFdKHR");
  exported.handle = descriptor;
  return exported;
}

void Memory::FindDeviceAddress() {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                       .buffer = buffer_};
  device_address_ = device_.api().vkGetBufferDeviceAddress(device_.handle(), &info) + offset_;
}

}  // namespace sw::vulkan
