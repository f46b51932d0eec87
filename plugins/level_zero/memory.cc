#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

constexpr size_t kAlignment = 64;  // a cache line

// Executable sets the compiler flag that must go with this.
constexpr ze_relaxed_allocation_limits_exp_desc_t kRelaxedLimits = {
    .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
    .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};

}  // namespace

Memory::Memory(const Device& device, bool is_staging, uint64_t size)
    : device_(device), is_staging_(is_staging) {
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
}

Memory::~Memory() { device_.api().zeMemFree(device_.context(), address_); }

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  if (kind != SW_MEMORY_DEVICE && kind != SW_MEMORY_STAGING) {
    throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
  }
  std::unique_ptr<Memory> memory(new Memory(device, kind == SW_MEMORY_STAGING, size));
  // A driver may put off finding the pages until a batch needs them. Running out must show here,
  // where the core can free memory and try again.
  SW_ZE_CALL(device.api(), zeContextMakeMemoryResident, device.context(), device.handle(),
             memory->address_, size);
  return memory;
}

}  // namespace sw::level_zero
