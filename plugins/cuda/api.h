// The functions of CUDA's driver library that the plugin calls, found at run time, and their
// results as errors. They are declared here so that nothing of CUDA is needed to build. All are in
// CUDA 11.4.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/library.h"
#include "common/status.h"

namespace sw::cuda {

using Result = int;
using Address = uint64_t;

// The library's handles. Each points to a type of its own, so that the compiler tells them apart.
using Context = struct ContextHandle*;
using Stream = struct StreamHandle*;
using Event = struct EventHandle*;
using Module = struct ModuleHandle*;
using Function = struct FunctionHandle*;
using Linker = struct LinkerHandle*;
using Graph = struct GraphHandle*;
using GraphNode = struct GraphNodeHandle*;
using GraphExec = struct GraphExecHandle*;
using ExternalMemory = struct ExternalMemoryHandle*;

// The values of CUresult that the plugin acts on.
inline constexpr Result kSuccess = 0;
inline constexpr Result kDeinitialized = 4;
inline constexpr Result kNotReady = 600;

// CUDA numbers its default streams as DLPack does.
inline constexpr int64_t kLegacyStream = 1;
inline constexpr int64_t kPerThreadStream = 2;

// CUevent_flags
inline constexpr unsigned kEventWithTiming = 0;
inline constexpr unsigned kEventWithoutTiming = 2;

// CUDA_KERNEL_NODE_PARAMS_v1
struct KernelLaunch {
  Function function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned dynamic_shared_bytes = 0;
  void** parameters;
  void** extra = nullptr;
};
static_assert(offsetof(KernelLaunch, parameters) == 40 && sizeof(KernelLaunch) == 56);

// CUDA_EXTERNAL_MEMORY_HANDLE_DESC
struct ExternalHandle {
  int type = 1;  // an opaque fd
  alignas(void*) int descriptor = -1;
  std::array<int, 3> rest_of_union{};
  uint64_t size = 0;
  uint32_t is_dedicated = 0;
  std::array<uint32_t, 16> reserved{};
};
static_assert(offsetof(ExternalHandle, size) == 24 && sizeof(ExternalHandle) == 104);

// CUDA_EXTERNAL_MEMORY_BUFFER_DESC
struct ExternalRange {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t flags = 0;
  std::array<uint32_t, 16> reserved{};
};

// Each one's name, the suffix of the version that is meant, and its parameters.
#define SW_CUDA_FUNCTIONS(X)                                                                  \
  X(cuCtxGetDevice, "", int* device)                                                          \
  X(cuCtxPopCurrent, "_v2", Context* context)                                                 \
  X(cuCtxPushCurrent, "_v2", Context context)                                                 \
  X(cuCtxSynchronize, "", void)                                                               \
  X(cuDestroyExternalMemory, "", ExternalMemory memory)                                       \
  X(cuDeviceGet, "", int* device, int ordinal)                                                \
  X(cuDeviceGetAttribute, "", int* value, int attribute, int device)                          \
  X(cuDeviceGetCount, "", int* count)                                                         \
  X(cuDeviceGetName, "", char* name, int length, int device)                                  \
  X(cuDeviceGetUuid, "_v2", uint8_t* uuid, int device)                                        \
  X(cuDevicePrimaryCtxGetState, "", int device, unsigned* flags, int* is_active)              \
  X(cuDevicePrimaryCtxRelease, "_v2", int device)                                             \
  X(cuDevicePrimaryCtxRetain, "", Context* context, int device)                               \
  X(cuDeviceTotalMem, "_v2", size_t* bytes, int device)                                       \
  X(cuDriverGetVersion, "", int* version)                                                     \
  X(cuEventCreate, "", Event* event, unsigned flags)                                          \
  X(cuEventDestroy, "_v2", Event event)                                                       \
  X(cuEventElapsedTime, "", float* milliseconds, Event start, Event end)                      \
  X(cuEventQuery, "", Event event)                                                            \
  X(cuEventRecord, "", Event event, Stream stream)                                            \
  X(cuExternalMemoryGetMappedBuffer, "", Address* address, ExternalMemory memory,             \
    const ExternalRange* range)                                                               \
  X(cuFuncGetAttribute, "", int* value, int attribute, Function function)                     \
  X(cuGetErrorName, "", Result result, const char** name)                                     \
  X(cuGraphAddKernelNode, "", GraphNode* node, Graph graph, const GraphNode* dependencies,    \
    size_t count, const KernelLaunch* launch)                                                 \
  X(cuGraphCreate, "", Graph* graph, unsigned flags)                                          \
  X(cuGraphDestroy, "", Graph graph)                                                          \
  X(cuGraphExecDestroy, "", GraphExec graph)                                                  \
  X(cuGraphExecKernelNodeSetParams, "", GraphExec graph, GraphNode node,                      \
    const KernelLaunch* launch)                                                               \
  X(cuGraphInstantiateWithFlags, "", GraphExec* instance, Graph graph, uint64_t flags)        \
  X(cuGraphLaunch, "", GraphExec graph, Stream stream)                                        \
  X(cuImportExternalMemory, "", ExternalMemory* memory, const ExternalHandle* handle)         \
  X(cuInit, "", unsigned flags)                                                               \
  X(cuLaunchKernel, "", Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_shared_bytes,      \
    Stream stream, void** parameters, void** extra)                                           \
  X(cuLinkAddData, "_v2", Linker linker, int type, void* data, size_t size, const char* name, \
    unsigned option_count, int* options, void** values)                                       \
  X(cuLinkComplete, "", Linker linker, void** cubin, size_t* size)                            \
  X(cuLinkCreate, "_v2", unsigned option_count, int* options, void** values, Linker* linker)  \
  X(cuLinkDestroy, "", Linker linker)                                                         \
  X(cuMemAlloc, "_v2", Address* address, size_t size)                                         \
  X(cuMemFree, "_v2", Address address)                                                        \
  X(cuMemFreeHost, "", void* address)                                                         \
  X(cuMemGetAddressRange, "_v2", Address* base, size_t* size, Address address)                \
  X(cuMemHostAlloc, "", void** address, size_t size, unsigned flags)                          \
  X(cuMemcpyAsync, "", Address target, Address source, size_t size, Stream stream)            \
  X(cuMemsetD32Async, "", Address target, unsigned word, size_t count, Stream stream)         \
  X(cuModuleGetFunction, "", Function* function, Module module, const char* name)             \
  X(cuModuleLoadData, "", Module* module, const void* image)                                  \
  X(cuModuleUnload, "", Module module)                                                        \
  X(cuPointerGetAttribute, "", void* value, int attribute, Address address)                   \
  X(cuStreamCreate, "", Stream* stream, unsigned flags)                                       \
  X(cuStreamDestroy, "_v2", Stream stream)                                                    \
  X(cuStreamGetCtx, "", Stream stream, Context* context)                                      \
  X(cuStreamSynchronize, "", Stream stream)                                                   \
  X(cuStreamWaitEvent, "", Stream stream, Event event, unsigned flags)

// Calls a function of an Api, and throws if it fails.
#define SW_CUDA_CALL(api, function, ...) (api).Check((api).function(__VA_ARGS__), #function)

using plugin::Error;

struct Api {
  // Opens and starts the library, for good. Throws SW_UNAVAILABLE if it cannot.
  static Api Load();

  Error ErrorOf(Result result, const char* call) const;
  void Check(Result result, const char* call) const {
    if (result != kSuccess) throw ErrorOf(result, call);
  }

// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name cannot have any.
#define SW_CUDA_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  SW_CUDA_FUNCTIONS(SW_CUDA_DECLARE)
#undef SW_CUDA_DECLARE

  // Null before CUDA 12.4.
  Result (*cuFuncGetParamInfo)(Function function, size_t index, size_t* offset,
                               size_t* size) = nullptr;
};

}  // namespace sw::cuda
