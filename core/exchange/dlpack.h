// DLPack import and export. `flags` are the SW_DLPACK_ ones; stridewise/dlpack.h has the contract.
#pragma once

#include <string>

#include "core/base/error.h"
#include "core/memory/view.h"
#include "stridewise/dlpack.h"

namespace sw {

// `device` is optional.
Ref<View> ImportTensor(DLManagedTensorVersioned& tensor, Device* device, uint32_t flags);
Ref<View> ImportTensor(DLManagedTensor& tensor, Device* device, uint32_t flags);

// `device` is optional.
int64_t StreamForImport(sw_dlpack_device place, Device* device);

sw_dlpack_device LocateForDlpack(const View& view);

// `wanted` is optional.
DLManagedTensorVersioned* ExportTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                                       int64_t stream);
DLManagedTensor* ExportLegacyTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                                    int64_t stream);

// The SW_DLPACK_ flags, for both directions.
inline void CheckDlpackFlags(uint32_t flags) {
  constexpr uint32_t kBothCopyFlags = SW_DLPACK_COPY_ALWAYS | SW_DLPACK_COPY_NEVER;
  if ((flags & kBothCopyFlags) == kBothCopyFlags ||
      (flags & ~(kBothCopyFlags | SW_DLPACK_NEGATIVE_STRIDES | SW_DLPACK_ORDERED)) != 0) {
    Fail(SW_INVALID_ARGUMENT, "the DLPack flags ", flags, " are unknown or contradict each other");
  }
}

// `reason` says why memory cannot be shared; it is empty if it can.
inline bool MustCopy(const std::string& reason, uint32_t flags) {
  if (!reason.empty() && (flags & SW_DLPACK_COPY_NEVER) != 0) {
    Fail(SW_UNSUPPORTED, reason, ", which needs a copy, but copying is forbidden");
  }
  return !reason.empty() || (flags & SW_DLPACK_COPY_ALWAYS) != 0;
}

}  // namespace sw
