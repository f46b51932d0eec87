// DLPack import and export. `flags` are the SW_DLPACK_ ones; stridewise/dlpack.h has the contract.
#pragma once

#include "core/memory/view.h"
#include "stridewise/dlpack.h"

namespace sw {

// `device` is optional.
Ref<View> ImportTensor(DLManagedTensorVersioned& tensor, Device* device, uint32_t flags);
Ref<View> ImportTensor(DLManagedTensor& tensor, Device* device, uint32_t flags);

sw_dlpack_device LocateForDlpack(const View& view);

// `wanted` is optional.
DLManagedTensorVersioned* ExportTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags);
DLManagedTensor* ExportLegacyTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags);

}  // namespace sw
