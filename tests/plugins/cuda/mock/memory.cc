// The mock's memory, and copies.

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "tests/plugins/cuda/mock/state.h"

namespace mock {

struct External : Object {
  char* pages = nullptr;
  size_t file_size = 0;
  size_t lead = 0;
  size_t size = 0;
  bool is_mapped = false;
};

struct ExternalHandle {
  int type;
  union {
    int descriptor;
    std::array<void*, 2> pointers;
  };
  uint64_t size;
};

namespace {

constexpr size_t kMemoryBytes = size_t{256} << 20;
constexpr int kOutOfMemory = 2;

struct Allocation : Object {
  bool is_pinned = false;
  External* external = nullptr;
};

// By address. Both are guarded by the state's mutex.
auto& allocations = *new std::map<uint64_t, Allocation*>();
size_t allocated_bytes = 0;

Allocation& List(uint64_t address, size_t size) {
  TheState().memory[address] = address + size;
  return *(allocations[address] = Create<Allocation>());
}

// Fresh memory is not zero, as far as a test is likely to look.
uint64_t Allocate(size_t size, bool is_pinned) {
  Require(size > 0, "the size is 0");
  Current();
  if (!is_pinned && size > kMemoryBytes - allocated_bytes) throw Failure(kOutOfMemory);
  void* bytes = operator new(size, std::align_val_t{256});
  std::memset(bytes, 0xCD, std::min<size_t>(size, 1 << 16));
  List(reinterpret_cast<uint64_t>(bytes), size).is_pinned = is_pinned;
  if (!is_pinned) allocated_bytes += size;
  return reinterpret_cast<uint64_t>(bytes);
}

void Free(uint64_t address, bool is_pinned) {
  Require(allocations.contains(address), "the address is of no allocation");
  const Allocation& allocation = Use(allocations[address]);
  Require(allocation.is_pinned == is_pinned, "the memory is of the other kind");
  const Range range = FindMemory(address);
  RequireUnused(range);
  if (allocation.external != nullptr) {
    allocation.external->is_mapped = false;
    --controls.live_mappings;
  } else {
    operator delete(reinterpret_cast<void*>(address), std::align_val_t{256});
    if (!is_pinned) allocated_bytes -= range.end - range.begin;
  }
  Destroy(&allocation);
  allocations.erase(address);
  TheState().memory.erase(address);
}

void EnqueueCopy(uint64_t target, uint64_t source, size_t size, Stream* stream) {
  const auto copy = [=] {
    std::memcpy(reinterpret_cast<void*>(target), reinterpret_cast<void*>(source), size);
  };
  Enqueue(StreamOf(stream), {.uses = {target, source}, .run = copy});
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's, or in its manner.

// Makes a test's own memory pass for another library's on the GPUs.
MOCK_EXPORT int mock_declare_memory(uint64_t begin, uint64_t end) {
  return Call(__func__, [&] { TheState().foreign_memory.push_back({begin, end}); });
}

// Another library's copy, between any memory.
MOCK_EXPORT int mock_enqueue_copy(uint64_t target, uint64_t source, size_t size, Stream* stream) {
  return Call(__func__, [&] { EnqueueCopy(target, source, size, stream); });
}

MOCK_EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return Call(__func__, [&] {
    Primary(device);
    *bytes = kMemoryBytes;
  });
}

MOCK_EXPORT int cuMemAlloc_v2(uint64_t* address, size_t size) {
  return Call(__func__, [&] { *address = Allocate(size, /*is_pinned=*/false); });
}

MOCK_EXPORT int cuMemHostAlloc(uint64_t* address, size_t size, unsigned /*flags*/) {
  return Call(__func__, [&] { *address = Allocate(size, /*is_pinned=*/true); });
}

MOCK_EXPORT int cuMemFree_v2(uint64_t address) {
  return Call(__func__, [&] { Free(address, /*is_pinned=*/false); });
}

MOCK_EXPORT int cuMemFreeHost(uint64_t address) {
  return Call(__func__, [&] { Free(address, /*is_pinned=*/true); });
}

MOCK_EXPORT int cuPointerGetAttribute(uint64_t* value, int attribute, uint64_t address) {
  return Call(__func__, [&] {
    Require(attribute == 3, "only the device pointer is known");
    Current();
    if (FindMemory(address).end == 0) throw Failure(kInvalidValue);
    *value = address;
  });
}

MOCK_EXPORT int cuMemGetAddressRange_v2(uint64_t* base, size_t* size, uint64_t address) {
  return Call(__func__, [&] {
    Current();
    const Range range = FindMemory(address);
    Require(range.end != 0, "the address is of no allocation");
    *base = range.begin;
    *size = range.end - range.begin;
  });
}

MOCK_EXPORT int cuMemsetD32Async(uint32_t* target, uint32_t word, size_t count, Stream* stream) {
  return Call(__func__, [&] {
    const auto address = reinterpret_cast<uint64_t>(target);
    Require(address + (count * sizeof word) <= FindMemory(address).end,
            "the range is out of reach");
    Enqueue(StreamOf(stream),
            {.uses = {address}, .run = [=] { std::fill_n(target, count, word); }});
  });
}

MOCK_EXPORT int cuMemcpyAsync(uint64_t target, uint64_t source, size_t size, Stream* stream) {
  return Call(__func__, [&] {
    for (const uint64_t address : {target, source}) {
      Require(address + size <= FindMemory(address).end, "a side is out of bounds");
    }
    Require(target + size <= source || source + size <= target, "the sides overlap");
    EnqueueCopy(target, source, size, stream);
    ++controls.copies;
  });
}

// Mesa's opaque fd is a file that begins with its size and the offset of the memory.
MOCK_EXPORT int cuImportExternalMemory(External** memory, const ExternalHandle* given) {
  return Call(__func__, [&] {
    FailIfSet(controls.import_result);
    const int file = given->descriptor;
    std::array<size_t, 2> header{};
    struct stat status{};
    Require(Current().device == kFirstDevice + 1, "the memory is of another GPU");
    Require(given->type == 1 && fstat(file, &status) == 0 &&
                pread(file, header.data(), sizeof header, 0) == sizeof header &&
                header[1] + given->size <= static_cast<size_t>(status.st_size),
            "the handle is no opaque fd of that size");
    void* pages = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    Require(pages != MAP_FAILED, "the file cannot be mapped");
    close(file);
    External& external = *(*memory = Create<External>());
    external.pages = static_cast<char*>(pages);
    external.file_size = status.st_size;
    external.lead = header[1];
    external.size = given->size;
    ++controls.imports;
    ++controls.live_imports;
  });
}

MOCK_EXPORT int cuExternalMemoryGetMappedBuffer(uint64_t* address, External* memory,
                                                const uint64_t* range) {
  return Call(__func__, [&] {
    Require(!Use(memory).is_mapped && range[0] == 0 && range[1] <= memory->size, "a bad range");
    memory->is_mapped = true;
    *address = reinterpret_cast<uint64_t>(memory->pages + memory->lead);
    List(*address, range[1]).external = memory;
    ++controls.live_mappings;
  });
}

MOCK_EXPORT int cuDestroyExternalMemory(External* memory) {
  return Call(__func__, [&] {
    Require(!Use(memory).is_mapped, "it is still mapped");
    munmap(memory->pages, memory->file_size);
    Destroy(memory);
    --controls.live_imports;
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
