#include "core/exchange/dlpack.h"

#include <dlpack/dlpack.h>

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/function/trace.h"

using namespace sw;
using namespace sw::abi;

namespace {

View& GetForExport(sw_view* view) { return WithValues(Get<View>(view, "view"), "export an array"); }

}  // namespace

sw_status* sw_dlpack_import(DLManagedTensorVersioned* tensor, sw_device* device, uint32_t flags,
                            sw_view** out_view) {
  return Produce(out_view, [&] {
    return ImportTensor(Required(tensor, "tensor"), GetOptional<Device>(device, "device"), flags);
  });
}

sw_status* sw_dlpack_import_legacy(DLManagedTensor* tensor, sw_device* device, uint32_t flags,
                                   sw_view** out_view) {
  return Produce(out_view, [&] {
    return ImportTensor(Required(tensor, "tensor"), GetOptional<Device>(device, "device"), flags);
  });
}

sw_status* sw_dlpack_stream(const sw_dlpack_device* dl_device, sw_device* device,
                            int64_t* out_stream) {
  return Answer(out_stream, [&] {
    return StreamForImport(Required(dl_device, "dl_device"), GetOptional<Device>(device, "device"));
  });
}

sw_status* sw_dlpack_locate(const sw_view* view, sw_dlpack_device* out_device) {
  return Answer(out_device, [&] { return LocateForDlpack(Get<View>(view, "view")); });
}

sw_status* sw_dlpack_export(sw_view* view, const sw_dlpack_device* dl_device, uint32_t flags,
                            DLManagedTensorVersioned** out_tensor) {
  return sw_dlpack_export_to_stream(view, dl_device, flags, SW_DLPACK_NO_STREAM, out_tensor);
}

sw_status* sw_dlpack_export_legacy(sw_view* view, const sw_dlpack_device* dl_device, uint32_t flags,
                                   DLManagedTensor** out_tensor) {
  return sw_dlpack_export_legacy_to_stream(view, dl_device, flags, SW_DLPACK_NO_STREAM, out_tensor);
}

sw_status* sw_dlpack_export_to_stream(sw_view* view, const sw_dlpack_device* dl_device,
                                      uint32_t flags, int64_t stream,
                                      DLManagedTensorVersioned** out_tensor) {
  return Answer(out_tensor,
                [&] { return ExportTensor(GetForExport(view), dl_device, flags, stream); });
}

sw_status* sw_dlpack_export_legacy_to_stream(sw_view* view, const sw_dlpack_device* dl_device,
                                             uint32_t flags, int64_t stream,
                                             DLManagedTensor** out_tensor) {
  return Answer(out_tensor,
                [&] { return ExportLegacyTensor(GetForExport(view), dl_device, flags, stream); });
}
