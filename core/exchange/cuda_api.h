// The few functions of CUDA's driver library that exchange needs, found at run time. Nothing of
// CUDA is needed to build.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sw::cuda {

using Result = int;
using Address = uint64_t;

constexpr Result kOutOfMemory = 2;
constexpr Result kShutDown = 4;
// From this one on, they say that a stream is being captured into a graph.
constexpr Result kFirstCaptureError = 900;
constexpr Result kLastCaptureError = 908;

// CUDA_EXTERNAL_MEMORY_HANDLE_DESC
struct MemoryHandle {
  int type = 1;  // an opaque fd
  alignas(void*) int descriptor = -1;
  std::array<int, 3> rest_of_union{};
  uint64_t size = 0;
  uint32_t is_dedicated = 0;
  std::array<uint32_t, 16> reserved{};
};
static_assert(offsetof(MemoryHandle, size) == 24 && sizeof(MemoryHandle) == 104);

// CUDA_EXTERNAL_MEMORY_BUFFER_DESC
struct MemoryRange {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t flags = 0;
  std::array<uint32_t, 16> reserved{};
};

// Each one's name, the suffix of the version that is meant, and its parameters.
#define SW_CUDA_FUNCTIONS(X)                                                                   \
  X(cuCtxPopCurrent, "_v2", void** context)                                                    \
  X(cuCtxPushCurrent, "_v2", void* context)                                                    \
  X(cuCtxSynchronize, "", void)                                                                \
  X(cuDestroyExternalMemory, "", void* memory)                                                 \
  X(cuDeviceGet, "", int* device, int ordinal)                                                 \
  X(cuDeviceGetCount, "", int* count)                                                          \
  X(cuDeviceGetUuid, "_v2", char* uuid, int device)                                            \
  X(cuDevicePrimaryCtxGetState, "", int device, unsigned* flags, int* is_active)               \
  X(cuDevicePrimaryCtxRetain, "", void** context, int device)                                  \
  X(cuExternalMemoryGetMappedBuffer, "", Address* address, void* memory, const MemoryRange*)   \
  X(cuGetErrorName, "", Result result, const char** name)                                      \
  X(cuImportExternalMemory, "", void** memory, const MemoryHandle*)                            \
  X(cuInit, "", unsigned flags)                                                                \
  X(cuLaunchKernel, "", void* kernel, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, \
    unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,         \
    void* stream, void** arguments, void** extra)                                              \
  X(cuMemFree, "_v2", Address address)                                                         \
  X(cuMemcpyDtoDAsync, "_v2", Address target, Address source, size_t size, void* stream)       \
  X(cuModuleGetFunction, "", void** kernel, void* module, const char* name)                    \
  X(cuModuleLoadData, "", void** module, const void* code)

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot have any.
#define SW_CUDA_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  SW_CUDA_FUNCTIONS(SW_CUDA_DECLARE)
#undef SW_CUDA_DECLARE
};

// The first call opens and starts the library, for good. Fails with SW_UNAVAILABLE if it cannot.
const Api& Cu();

void Check(Result result, const char* call);

// Calls a function, and throws if it fails.
#define SW_CUDA_CALL(function, ...) \
  ::sw::cuda::Check(::sw::cuda::Cu().function(__VA_ARGS__), #function)

// Takes the descriptor of an exported block, even if it fails.
void* ImportBlock(int64_t descriptor, uint64_t size, bool is_dedicated);

}  // namespace sw::cuda
