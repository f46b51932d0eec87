// The Level Zero functions that the driver calls, found at run time, and their results as errors.
#pragma once

#include <ze_api.h>

#include <memory>
#include <type_traits>
#include <vector>

#include "common/library.h"
#include "common/status.h"

// All are in version 1.0 of the specification.
#define SW_LEVEL_ZERO_FUNCTIONS(X)           \
  X(zeCommandListAppendBarrier)              \
  X(zeCommandListAppendLaunchKernel)         \
  X(zeCommandListAppendMemoryCopy)           \
  X(zeCommandListAppendWaitOnEvents)         \
  X(zeCommandListAppendWriteGlobalTimestamp) \
  X(zeCommandListClose)                      \
  X(zeCommandListCreate)                     \
  X(zeCommandListDestroy)                    \
  X(zeCommandListReset)                      \
  X(zeCommandQueueCreate)                    \
  X(zeCommandQueueDestroy)                   \
  X(zeCommandQueueExecuteCommandLists)       \
  X(zeContextCreate)                         \
  X(zeDeviceGet)                             \
  X(zeDeviceGetCommandQueueGroupProperties)  \
  X(zeDeviceGetComputeProperties)            \
  X(zeDeviceGetMemoryAccessProperties)       \
  X(zeDeviceGetMemoryProperties)             \
  X(zeDeviceGetModuleProperties)             \
  X(zeDeviceGetProperties)                   \
  X(zeDriverGet)                             \
  X(zeDriverGetExtensionProperties)          \
  X(zeDriverGetProperties)                   \
  X(zeEventCreate)                           \
  X(zeEventDestroy)                          \
  X(zeEventHostReset)                        \
  X(zeEventPoolCreate)                       \
  X(zeEventPoolDestroy)                      \
  X(zeFenceCreate)                           \
  X(zeFenceDestroy)                          \
  X(zeFenceHostSynchronize)                  \
  X(zeFenceReset)                            \
  X(zeInit)                                  \
  X(zeKernelCreate)                          \
  X(zeKernelDestroy)                         \
  X(zeKernelGetProperties)                   \
  X(zeKernelSetArgumentValue)                \
  X(zeKernelSetGroupSize)                    \
  X(zeKernelSetIndirectAccess)               \
  X(zeMemAllocDevice)                        \
  X(zeMemAllocHost)                          \
  X(zeMemAllocShared)                        \
  X(zeMemFree)                               \
  X(zeMemGetAddressRange)                    \
  X(zeMemGetAllocProperties)                 \
  X(zeModuleBuildLogDestroy)                 \
  X(zeModuleBuildLogGetString)               \
  X(zeModuleCreate)                          \
  X(zeModuleDestroy)                         \
  X(zeModuleGetNativeBinary)

// Calls a function of an Api, and throws if it fails.
#define SW_ZE_CALL(api, function, ...) \
  ::sw::level_zero::Check((api).function(__VA_ARGS__), #function)

namespace sw::level_zero {

struct Api {
  static Api Load(const plugin::Library& loader);

#define SW_LEVEL_ZERO_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(*-parentheses)
  SW_LEVEL_ZERO_FUNCTIONS(SW_LEVEL_ZERO_DECLARE)
#undef SW_LEVEL_ZERO_DECLARE
};

using plugin::Error;

Error ErrorOf(ze_result_t result, const char* call);

inline void Check(ze_result_t result, const char* call) {
  if (result != ZE_RESULT_SUCCESS) throw ErrorOf(result, call);
}

// A handle with the function that destroys it.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, ze_result_t(ZE_APICALL*)(Handle)>;

// Asks `list(owner, &count, items)` for the count and then for the items, which start as `blank`.
template <typename Item, typename List, typename... Owner>
std::vector<Item> Enumerate(const char* call, const Item& blank, List list, Owner... owner) {
  uint32_t count = 0;
  Check(list(owner..., &count, nullptr), call);
  std::vector<Item> items(count, blank);
  if (count != 0) Check(list(owner..., &count, items.data()), call);
  items.resize(count);
  return items;
}

}  // namespace sw::level_zero
