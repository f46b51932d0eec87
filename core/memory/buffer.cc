#include "core/memory/buffer.h"

#include <algorithm>
#include <limits>

#include "core/device/device.h"
#include "core/memory/transfer.h"

namespace sw {

Ref<Buffer> Buffer::Allocate(Device& device, uint64_t size, const Stream* stream) {
  return MakeRef<Buffer>(device.memory().Acquire(size, stream), size);
}

Ref<Buffer> Buffer::Wrap(Device& device, void* data, uint64_t size, bool read_only) {
  if (data == nullptr && size > 0)
    Fail(SW_INVALID_ARGUMENT, "the data of ", size, " bytes is null");
  if (size > std::numeric_limits<int64_t>::max() ||
      size > std::numeric_limits<uintptr_t>::max() - reinterpret_cast<uintptr_t>(data)) {
    Fail(SW_INVALID_ARGUMENT, size, " bytes from that address overflow the address space");
  }
  const uint32_t access = read_only ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE;
  return MakeRef<Buffer>(Lease(Allocation::Import(device, data, size, access)), size, read_only);
}

void Buffer::CheckAccess(uint64_t offset, uint64_t length, uint32_t access) const {
  if (offset > size_ || length > size_ - offset) {
    Fail(SW_OUT_OF_RANGE, length, " bytes at offset ", offset, " reach past a buffer of ", size_,
         " bytes");
  }
  if (read_only_ && (access & SW_ACCESS_WRITE) != 0) Fail(SW_READ_ONLY, "the buffer is read-only");
}

void* Buffer::Map(uint64_t offset, uint64_t length, uint32_t access) {
  if (access == 0 || access > (SW_ACCESS_READ | SW_ACCESS_WRITE)) {
    Fail(SW_INVALID_ARGUMENT, "access ", access, " is not read, write or both");
  }
  CheckAccess(offset, length, access);
  Mapping mapping{nullptr, offset, length, access, HostAccess(*memory_)};
  if (std::byte* address = mapping.host.address()) {
    memory_->WaitForHost(access);
    mapping.data = address + offset;
  } else {
    // Read even for writing, so that the bytes which the caller leaves alone stay as they are.
    mapping.copy = std::make_unique_for_overwrite<std::byte[]>(length);
    mapping.data = mapping.copy.get();
    ReadBuffer(*this, offset, mapping.data, length);
  }
  const std::scoped_lock lock(device().mutex());
  return mappings_.emplace_back(std::move(mapping)).data;
}

void Buffer::Unmap(void* data) {
  device().CheckUsable();
  std::unique_lock lock(device().mutex());
  const auto found = std::ranges::find(mappings_, data, &Mapping::data);
  if (found == mappings_.end())
    Fail(SW_INVALID_ARGUMENT, "the buffer has no mapping at that address");
  Mapping mapping = std::move(*found);
  mappings_.erase(found);
  lock.unlock();
  if (!mapping.copy || (mapping.access & SW_ACCESS_WRITE) == 0) return;
  try {
    WriteBuffer(*this, mapping.offset, data, mapping.length);
  } catch (...) {
    lock.lock();  // It stays mapped, so that what was written is not lost.
    mappings_.push_back(std::move(mapping));
    throw;
  }
}

std::string Buffer::Details() const {
  return absl::StrCat(" of ", size_, " bytes on ", device().name());
}

}  // namespace sw
