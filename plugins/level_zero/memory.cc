#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

constexpr size_t kAlignment = 64;  // a cache line

// Executable sets the compiler flag that must go with this.
constexpr ze_relaxed_allocation_limits_exp_desc_t kRelaxedLimits = {
    .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
    .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};

void CheckReachable(const Device& device, const void* pointer) {
  ze_memory_allocation_properties_t properties{.stype =
                                                   ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ze_device_handle_t owner = nullptr;
  SW_ZE_CALL(device.api(), zeMemGetAllocProperties, device.context(), pointer, &properties, &owner);
  if (properties.type == ZE_MEMORY_TYPE_UNKNOWN) {
    throw Error(SW_INVALID_ARGUMENT,
                "the pointer is in no allocation of this context; if it is another context's, "
                "adopt that first");
  }
  if (owner != nullptr && owner != device.handle()) {
    throw Error(SW_INVALID_ARGUMENT, "the pointer is to memory of another device");
  }
}

}  // namespace

Memory::Memory(const Device& device, bool is_staging, uint64_t size)
    : device_(device), is_staging_(is_staging), allocation_bytes_(size) {
  const PhysicalDevice& physical = device.physical();
  const void* limits = physical.NeedsRelaxedLimits(size) ? &kRelaxedLimits : nullptr;
  const ze_host_mem_alloc_desc_t on_host{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                         .pNext = limits};
  const ze_device_mem_alloc_desc_t on_device{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
                                             .pNext = limits,
                                             .ordinal = physical.memory_ordinal()};
  if (is_staging) {
    SW_ZE_CALL(device.api(), zeMemAllocHost, device.context(), &on_host, size, kAlignment,
               &address_);
  } else if (physical.shares_memory()) {
    SW_ZE_CALL(device.api(), zeMemAllocShared, device.context(), &on_device, &on_host, size,
               kAlignment, device.handle(), &address_);
  } else {
    SW_ZE_CALL(device.api(), zeMemAllocDevice, device.context(), &on_device, size, kAlignment,
               device.handle(), &address_);
  }
  if (!is_staging) device.allocated_bytes() += size;
}

Memory::~Memory() {
  if (is_borrowed_) return;
  device_.api().zeMemFree(device_.context(), address_);
  if (!is_staging_) device_.allocated_bytes() -= allocation_bytes_;
}

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  if (kind != SW_MEMORY_DEVICE && kind != SW_MEMORY_STAGING) {
    throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
  }
  std::unique_ptr<Memory> memory(new Memory(device, kind == SW_MEMORY_STAGING, size));
  // A driver may put off finding the pages until a batch needs them. Running out must show here,
  // where the core can free memory and try again.
  if (!memory->is_staging_ && device.allocated_bytes() > device.physical().memory_bytes()) {
    throw Error(SW_OUT_OF_MEMORY, "out of device memory");
  }
  return memory;
}

std::unique_ptr<Memory> Memory::ImportNative(const Device& device,
                                             std::span<const sw_native_handle> handles,
                                             uint64_t size, uint32_t /*access*/) {
  const plugin::GivenHandles given(handles, {"pointer", "offset"});
  const auto* pointer = given.Get<const std::byte*>("pointer");
  CheckReachable(device, pointer);
  void* base = nullptr;
  size_t whole_size = 0;
  SW_ZE_CALL(device.api(), zeMemGetAddressRange, device.context(), pointer, &base, &whole_size);
  const uint64_t lead = pointer - static_cast<const std::byte*>(base);
  const uint64_t offset = given.NumberOrZero("offset");
  plugin::CheckWithin("pointer's allocation", whole_size - lead, offset, size);
  if ((reinterpret_cast<uintptr_t>(pointer) + offset) % 16 != 0) {
    throw Error(SW_INVALID_ARGUMENT, "the pointer, with its offset, is no multiple of 16");
  }
  return std::unique_ptr<Memory>(new Memory(device, base, whole_size, lead + offset));
}

uint64_t Memory::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a Level Zero buffer",
                            {Native("pointer", address_), Native("offset", offset_)});
}

}  // namespace sw::level_zero
