#include "tests/plugins/level_zero/driver/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

namespace sw::test_driver {
namespace {

using Kind = Allocation::Kind;

// Fresh memory holds no zeros on hardware. Spoiling all of a huge allocation would make it real.
constexpr size_t kSpoiledBytes = size_t{1} << 20;

size_t RoundUp(size_t size, size_t step) { return (size + step - 1) / step * step; }

std::map<const std::byte*, std::shared_ptr<Allocation>>& Allocations() {
  static auto* const allocations = new std::map<const std::byte*, std::shared_ptr<Allocation>>();
  return *allocations;
}

bool RelaxesLimits(const void* chain) {
  const auto* limits = static_cast<const ze_relaxed_allocation_limits_exp_desc_t*>(chain);
  if (limits == nullptr) return false;
  RequireType(limits, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
  return (limits->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE) != 0;
}

ze_result_t Allocate(ze_context_handle_t context, Kind kind, const void* chain, size_t size,
                     size_t alignment, void** out) {
  const uint64_t limit = RelaxesLimits(chain) ? kMemoryBytes : kMaxPlainAllocationBytes;
  if (size == 0 || size > limit) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  const auto allocation = std::make_shared<Allocation>(kind, size, std::max<size_t>(alignment, 1));
  allocation->context = Get<Context>(context);
  Allocations().emplace(allocation->address, allocation);
  *out = allocation->address;
  return ZE_RESULT_SUCCESS;
}

ze_result_t AllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t* on_host,
                      size_t size, size_t alignment, void** out) {
  RequireType(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  return Allocate(context, Kind::kHost, on_host->pNext, size, alignment, out);
}

ze_result_t AllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* on_device,
                        size_t size, size_t alignment, ze_device_handle_t /*device*/, void** out) {
  RequireType(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  return Allocate(context, Kind::kDevice, on_device->pNext, size, alignment, out);
}

ze_result_t AllocShared(ze_context_handle_t context, const ze_device_mem_alloc_desc_t* on_device,
                        const ze_host_mem_alloc_desc_t* on_host, size_t size, size_t alignment,
                        ze_device_handle_t device, void** out) {
  RequireType(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  RequireType(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  Require(device != nullptr, "shared memory names no device, but none can share across devices");
  return Allocate(context, Kind::kShared, on_device->pNext, size, alignment, out);
}

ze_result_t Free(ze_context_handle_t /*context*/, void* pointer) {
  const auto found = Allocations().find(static_cast<std::byte*>(pointer));
  Require(found != Allocations().end(), "an address that starts no allocation was freed");
  Require(found->second.use_count() == 1, "memory was freed while in use");
  Allocations().erase(found);
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetAllocProperties(ze_context_handle_t context, const void* pointer,
                               ze_memory_allocation_properties_t* properties,
                               ze_device_handle_t* out_device) {
  RequireType(properties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  const auto allocation = FindAllocation(*Get<Context>(context), pointer, 1);
  if (out_device != nullptr) *out_device = nullptr;
  properties->type = ZE_MEMORY_TYPE_UNKNOWN;
  if (!allocation) return ZE_RESULT_SUCCESS;
  properties->type = allocation->kind == Kind::kHost ? ZE_MEMORY_TYPE_HOST : ZE_MEMORY_TYPE_DEVICE;
  if (allocation->kind == Kind::kShared) properties->type = ZE_MEMORY_TYPE_SHARED;
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetAddressRange(ze_context_handle_t context, const void* pointer, void** out_base,
                            size_t* out_size) {
  const auto allocation = FindAllocation(*Get<Context>(context), pointer, 1);
  Require(allocation != nullptr, "the range of an address in no allocation was asked for");
  *out_base = allocation->address;
  *out_size = allocation->size;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

Mapping::Mapping(size_t size, size_t alignment, bool accessible) {
  const auto page = static_cast<size_t>(getpagesize());
  Require(alignment <= page, "alignments beyond a page are not implemented");
  const size_t usable = RoundUp(size, page);
  length_ = usable + (2 * page);
  void* pages =
      mmap(nullptr, length_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Require(pages != MAP_FAILED, "the process is out of addresses");
  pages_ = static_cast<std::byte*>(pages);
  data_ = pages_ + page + usable - RoundUp(size, alignment);
  if (accessible) {
    Require(mprotect(pages_ + page, usable, PROT_READ | PROT_WRITE) == 0, "mprotect failed");
  }
}

Mapping::~Mapping() { munmap(pages_, length_); }

Allocation::Allocation(Kind of_kind, size_t bytes, size_t alignment)
    : kind(of_kind),
      size(bytes),
      storage(size, alignment, /*accessible=*/true),
      facade(kind == Kind::kDevice ? new Mapping(size, alignment, /*accessible=*/false) : nullptr),
      address(facade ? facade->data() : storage.data()) {
  std::memset(storage.data(), 0xCD, std::min(size, kSpoiledBytes));
}

std::shared_ptr<Allocation> FindAllocation(const Context& context, const void* pointer,
                                           size_t size) {
  const auto* first = static_cast<const std::byte*>(pointer);
  const auto next = Allocations().upper_bound(first);
  if (next == Allocations().begin()) return nullptr;
  const std::shared_ptr<Allocation>& allocation = std::prev(next)->second;
  const bool holds = static_cast<size_t>(first - allocation->address) + size <= allocation->size;
  return holds && allocation->context.get() == &context ? allocation : nullptr;
}

ze_result_t MakeResident(ze_context_handle_t /*context*/, ze_device_handle_t /*device*/,
                         void* /*pointer*/, size_t /*size*/) {
  Fault("memory was made resident explicitly, which on i915 slows every later submission");
}

extern "C" ZE_DLLEXPORT ze_result_t zeGetMemProcAddrTable(ze_api_version_t /*version*/,
                                                          ze_mem_dditable_t* table) {
  table->pfnAllocHost = kLocked<AllocHost>;
  table->pfnAllocDevice = kLocked<AllocDevice>;
  table->pfnAllocShared = kLocked<AllocShared>;
  table->pfnGetAllocProperties = kLocked<GetAllocProperties>;
  table->pfnGetAddressRange = kLocked<GetAddressRange>;
  table->pfnFree = kLocked<Free>;
  return ZE_RESULT_SUCCESS;
}

}  // namespace sw::test_driver
