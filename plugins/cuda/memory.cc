#include "cuda/memory.h"

#include <unistd.h>

#include <tuple>

namespace sw::cuda {
namespace {

// A kernel that used such an address would ruin the context for every library in the process. The
// context must be current.
void CheckReachable(const Api& api, Address address) {
  constexpr int kDevicePointer = 3;  // of CUpointer_attribute
  constexpr Result kInvalidValue = 1;
  Address seen = 0;
  const Result result = api.cuPointerGetAttribute(&seen, kDevicePointer, address);
  if (result != kInvalidValue) api.Check(result, "cuPointerGetAttribute");
  if (seen != address) {
    throw Error(SW_INVALID_ARGUMENT, "the address is in no memory that this GPU can reach");
  }
}

}  // namespace

Memory::Memory(const Device& device)
    : device_(device),
      external_(device.context()),
      allocated_(device.context()),
      pinned_(device.context()) {}

// CUDA does not promise that freeing waits for the work of the library that had it. The core itself
// waits for that on external memory.
Memory::~Memory() {
  if (!is_lent_ || allocated_.get() == 0 || external_.get() != nullptr) return;
  TryInContext(device_.context(),
               [&] { device_.api().cuStreamSynchronize(device_.physical().shared_stream()); });
}

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  auto memory = std::make_unique<Memory>(device);
  const InContext current(device.context());
  if (kind == SW_MEMORY_DEVICE) {
    SW_CUDA_CALL(device.api(), cuMemAlloc, memory->allocated_.out(), size);
    memory->base_ = memory->allocated_.get();
  } else if (kind == SW_MEMORY_STAGING) {
    SW_CUDA_CALL(device.api(), cuMemHostAlloc, memory->pinned_.out(), size, 0);
    memory->base_ = reinterpret_cast<uintptr_t>(memory->pinned_.get());
  } else {
    throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
  }
  return memory;
}

std::unique_ptr<Memory> Memory::ImportNative(const Device& device,
                                             std::span<const sw_native_handle> handles,
                                             uint64_t size, uint32_t /*access*/) {
  const plugin::GivenHandles given(handles, {"CUdeviceptr", "offset"});
  const auto pointer = reinterpret_cast<uintptr_t>(given.Get<const void*>("CUdeviceptr"));
  auto memory = std::make_unique<Memory>(device);
  const InContext current(device.context());
  CheckReachable(device.api(), pointer);
  size_t whole_size = 0;
  SW_CUDA_CALL(device.api(), cuMemGetAddressRange, &memory->base_, &whole_size, pointer);
  const uint64_t lead = pointer - memory->base_;
  const uint64_t offset = given.NumberOrZero("offset");
  plugin::CheckWithin("CUdeviceptr's allocation", whole_size - lead, offset, size);
  if ((pointer + offset) % 16 != 0) {
    throw Error(SW_INVALID_ARGUMENT, "the CUdeviceptr, with its offset, is no multiple of 16");
  }
  memory->offset_ = lead + offset;
  return memory;
}

// A tensor may span several of the ranges that cuMemGetAddressRange knows, as in PyTorch's
// expandable segments, so only its ends are checked.
std::unique_ptr<Memory> Memory::ImportAddress(const Device& device, Address address,
                                              uint64_t size) {
  auto memory = std::make_unique<Memory>(device);
  const InContext current(device.context());
  CheckReachable(device.api(), address);
  CheckReachable(device.api(), address + size - 1);
  memory->base_ = address;
  return memory;
}

std::unique_ptr<Memory> Memory::ImportExported(const Device& device, std::string_view kind,
                                               const sw_exported_memory& block) {
  if (kind != "opaque_fd") {
    throw Error(SW_UNSUPPORTED, "CUDA imports no memory of the kind '" + std::string(kind) + "'");
  }
  const ExternalHandle handle{.descriptor = static_cast<int>(block.handle),
                              .size = block.block_size,
                              .is_dedicated = block.is_dedicated != 0 ? 1U : 0U};
  const auto close_file = [](const ExternalHandle* refused) { close(refused->descriptor); };
  std::unique_ptr<const ExternalHandle, decltype(close_file)> file(&handle);
  auto memory = std::make_unique<Memory>(device);
  const InContext current(device.context());
  SW_CUDA_CALL(device.api(), cuImportExternalMemory, memory->external_.out(), &handle);
  std::ignore = file.release();  // It is CUDA's now.
  const ExternalRange range{.size = block.block_size};
  SW_CUDA_CALL(device.api(), cuExternalMemoryGetMappedBuffer, memory->allocated_.out(),
               memory->external_.get(), &range);
  memory->base_ = memory->allocated_.get();
  return memory;
}

Address Memory::Lend() {
  is_lent_ = true;
  return base_ + offset_;
}

uint64_t Memory::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a CUDA buffer",
                            {Native("CUdeviceptr", base_), Native("offset", offset_)});
}

}  // namespace sw::cuda
