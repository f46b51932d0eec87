#include "opencl/memory.h"

namespace sw::opencl {
namespace {

// A GPU uses host memory in place only if it has these multiples as its address and size.
constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kCacheLineBytes = 64;

uint64_t RoundUp(uint64_t size, uint64_t step) { return (size + step - 1) / step * step; }

void CheckImportable(const PhysicalDevice& device, const void* data, uint64_t size) {
  if (device.sharing() == Sharing::kNone) {
    throw Error(SW_UNSUPPORTED, "cannot import host memory: the device has memory of its own");
  }
  const bool is_aligned =
      reinterpret_cast<uintptr_t>(data) % kPageBytes == 0 && size % kCacheLineBytes == 0;
  if (!is_aligned && !device.shares_at_any_alignment()) {
    throw Error(SW_UNSUPPORTED, "cannot import host memory: its address must be a multiple of " +
                                    std::to_string(kPageBytes) + " and its size (" +
                                    std::to_string(size) + ") a multiple of " +
                                    std::to_string(kCacheLineBytes));
  }
}

}  // namespace

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  if (kind != SW_MEMORY_DEVICE && kind != SW_MEMORY_STAGING) {
    throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
  }
  std::unique_ptr<Memory> memory(new Memory(device, size));
  memory->is_staging_ = kind == SW_MEMORY_STAGING;
  if (device.physical().sharing() != Sharing::kNone) {
    memory->AllocatePages();
  } else if (kind == SW_MEMORY_STAGING) {
    memory->AllocatePinned();
  } else {
    memory->AllocateOnDevice();
  }
  return memory;
}

std::unique_ptr<Memory> Memory::ImportHost(const Device& device, void* data, uint64_t size,
                                           uint32_t access) {
  CheckImportable(device.physical(), data, size);
  std::unique_ptr<Memory> memory(new Memory(device, size));
  memory->is_writable_ = (access & SW_ACCESS_WRITE) != 0;
  memory->Share(data);
  return memory;
}

// The wait is for the owner of the pages, which may free them next. A failure has no one to go to.
Memory::~Memory() {
  if (!is_mapped_) return;
  Cl().clEnqueueUnmapMemObject(device_.service_queue(), buffer_.get(), host_address_, 0, nullptr,
                               nullptr);
  Cl().clFinish(device_.service_queue());
}

void Memory::EnqueueUnmap(cl_command_queue queue) {
  Check(Cl().clEnqueueUnmapMemObject(queue, buffer_.get(), host_address_, 0, nullptr, nullptr),
        "clEnqueueUnmapMemObject");
  is_mapped_ = false;
}

// A buffer that is made on host memory is always mapped at that address.
void Memory::EnqueueMap(cl_command_queue queue, cl_bool blocking, cl_event* event) {
  const cl_map_flags flags = is_writable_ ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ;
  cl_int result = CL_SUCCESS;
  void* address = Cl().clEnqueueMapBuffer(queue, buffer_.get(), blocking, flags, 0, size_, 0,
                                          nullptr, event, &result);
  Check(result, "clEnqueueMapBuffer");
  if (host_address_ == nullptr) host_address_ = static_cast<std::byte*>(address);
  is_mapped_ = true;
}

void Memory::CreateBuffer(cl_mem_flags flags, void* data) {
  buffer_ = Create("clCreateBuffer", Cl().clCreateBuffer, device_.context(), flags, size_, data);
}

// Drivers put off allocating until a buffer's first use. A lack of memory must show now, while the
// core can still make room.
void Memory::AllocateOnDevice() {
  CreateBuffer(CL_MEM_READ_WRITE, nullptr);
  const char zero = 0;
  Check(Cl().clEnqueueWriteBuffer(device_.service_queue(), buffer_.get(), CL_TRUE, 0, 1, &zero, 0,
                                  nullptr, nullptr),
        "clEnqueueWriteBuffer");
  // A blocking write may return as soon as the driver has a copy of the byte.
  Check(Cl().clFinish(device_.service_queue()), "clFinish");
}

// Drivers pin the mapping of such a buffer, and then read and write it by DMA.
void Memory::AllocatePinned() {
  CreateBuffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, nullptr);
  EnqueueMap(device_.service_queue(), CL_TRUE, nullptr);
}

void Memory::AllocatePages() {
  const uint64_t alignment =
      device_.physical().shares_at_any_alignment() ? kCacheLineBytes : kPageBytes;
  size_ = RoundUp(size_, kCacheLineBytes);
  pages_.reset(std::aligned_alloc(alignment, RoundUp(size_, alignment)));
  if (!pages_) throw std::bad_alloc();
  Share(pages_.get());
}

void Memory::Share(void* data) {
  host_address_ = static_cast<std::byte*>(data);
  if (is_staging_ || device_.physical().sharing() == Sharing::kPointers) return;
  claim_.emplace(data, size_);
  CreateBuffer(CL_MEM_USE_HOST_PTR | (is_writable_ ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY), data);
  EnqueueMap(device_.service_queue(), CL_TRUE, nullptr);
}

}  // namespace sw::opencl
