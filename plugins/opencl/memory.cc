#include "opencl/memory.h"

#include <algorithm>

namespace sw::opencl {
namespace {

// A GPU uses host memory in place only if its size is a multiple of this.
constexpr uint64_t kCacheLineBytes = 64;
// A CPU's runtime keeps a copy of host memory that is not aligned for the largest type.
constexpr uint64_t kLargestTypeBytes = sizeof(cl_long16);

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

template <typename T>
T Info(cl_mem buffer, cl_mem_info key) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles.
  Check(Cl().clGetMemObjectInfo(buffer, key, sizeof value, static_cast<void*>(&value), nullptr),
        "clGetMemObjectInfo");
  return value;
}

// Kernels read even what they write, and transfers are reads and writes by the host.
void CheckUsable(const Device& device, cl_mem buffer, uint32_t access) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw Error(SW_INVALID_ARGUMENT, std::string("the cl_mem ") + otherwise);
  };
  require(Info<cl_context>(buffer, CL_MEM_CONTEXT) == device.context(),
          "belongs to another context; adopt that first");
  require(Info<cl_mem_object_type>(buffer, CL_MEM_TYPE) == CL_MEM_OBJECT_BUFFER, "is no buffer");
  const auto flags = Info<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  require((flags & (CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0,
          "has flags that forbid kernels or the host to read it");
  require(
      (access & SW_ACCESS_WRITE) == 0 || (flags & (CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY)) == 0,
      "has flags that forbid kernels or the host to write it; mark it as read-only");
}

}  // namespace

std::unique_ptr<Memory> Memory::Allocate(const Device& device, uint32_t kind, uint64_t size) {
  if (kind != SW_MEMORY_DEVICE && kind != SW_MEMORY_STAGING) {
    throw Error(SW_UNSUPPORTED, "unknown kind of memory " + std::to_string(kind));
  }
  std::unique_ptr<Memory> memory(new Memory(device, size));
  memory->is_staging_ = kind == SW_MEMORY_STAGING;
  const bool is_unified = device.physical().sharing() != Sharing::kNone;
  if (memory->is_staging_ ? is_unified : device.allocates_in_host_memory()) {
    memory->AllocatePages();
  } else if (memory->is_staging_) {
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

// A sub-buffer stands for a range of its parent: it could have no sub-buffers of its own, and
// OpenCL leaves undefined its use together with others that it overlaps.
std::unique_ptr<Memory> Memory::ImportNative(const Device& device,
                                             std::span<const sw_native_handle> handles,
                                             uint64_t size, uint32_t access) {
  const plugin::GivenHandles given(handles, {"cl_mem", "offset"});
  auto* buffer = given.Get<cl_mem>("cl_mem");
  CheckUsable(device, buffer, access);
  std::unique_ptr<Memory> memory(new Memory(device, size));
  memory->offset_ = given.NumberOrZero("offset");
  plugin::CheckWithin("cl_mem", Info<size_t>(buffer, CL_MEM_SIZE), memory->offset_, size);
  // The core knows nothing of the offset, so it must spoil no alignment that the core relies on.
  const auto step =
      std::max<uint64_t>(16, device.physical().Query("storage_offset_alignment").value_or(0));
  if (memory->offset_ % step != 0) {
    throw Error(SW_INVALID_ARGUMENT, "the offset " + std::to_string(memory->offset_) +
                                         " is no multiple of " + std::to_string(step));
  }
  if (auto* parent = Info<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    memory->offset_ += Info<size_t>(buffer, CL_MEM_OFFSET);
    buffer = parent;
  }
  Check(Cl().clRetainMemObject(buffer), "clRetainMemObject");
  memory->buffer_.reset(buffer);
  return memory;
}

uint64_t Memory::NativeHandle(std::string_view kind) {
  using plugin::Native;
  return plugin::PickNative(
      kind, "an OpenCL buffer",
      {Native("cl_mem", kind == "cl_mem" ? Lend() : nullptr), Native("offset", offset_)});
}

cl_mem Memory::Lend() {
  if (host_address_ == nullptr) return buffer_.get();
  if (buffer_) {
    const std::shared_ptr<CommandQueue> queue = device_.MakeQueue();
    std::unique_lock lock(queue->mutex);
    if (is_mapped_) EnqueueUnmap(queue->handle.get());
    lock.unlock();
    Check(Cl().clFinish(queue->handle.get()), "clFinish");
    return buffer_.get();
  }
  if (reinterpret_cast<uintptr_t>(host_address_) % kLargestTypeBytes != 0) {
    throw Error(SW_UNSUPPORTED, "host memory has a cl_mem only if its address is a multiple of " +
                                    std::to_string(kLargestTypeBytes) + "; make a copy");
  }
  const std::scoped_lock lock(lent_mutex_);
  if (!lent_) {
    lent_ = Create("clCreateBuffer", Cl().clCreateBuffer, device_.context(),
                   CL_MEM_USE_HOST_PTR | (is_writable_ ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY),
                   size_, host_address_);
  }
  return lent_.get();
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
      device_.physical().shares_at_any_alignment() ? kLargestTypeBytes : kPageBytes;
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
