#include <dlpack/dlpack.h>

#include "core/base/status.h"
#include "core/device/choice.h"
#include "core/device/device.h"
#include "core/exchange/addressing.h"
#include "core/exchange/dlpack.h"
#include "core/exchange/loan.h"
#include "core/function/transfers.h"

namespace sw {
namespace {

// An exported tensor, with all that it points to.
template <typename Managed>
struct Exported {
  Exported(Ref<View> source, DLDevice device, int64_t stream)
      : layout(source->layout()), loan(std::move(source), device.device_type, stream) {
    const View& view = loan.view();
    // Strides that are never used can be anything, and consumers check them all the same.
    const Layout plain = Layout::RowMajor(layout.shape);
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
      const bool is_unused = layout.shape[axis] == 1 || layout.count() == 0;
      if (is_unused && static_cast<uint64_t>(layout.strides[axis]) > view.buffer().size()) {
        layout.strides[axis] = plain.strides[axis];
      }
    }
    managed.dl_tensor = {
        .data = loan.data(),
        .device = device,
        .ndim = static_cast<int32_t>(layout.rank()),
        .dtype = {static_cast<uint8_t>(Code(view.dtype())),
                  static_cast<uint8_t>(Bits(view.dtype())), 1},
        .shape = layout.shape.data(),
        .strides = layout.strides.data(),
        .byte_offset = loan.byte_offset(),
    };
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { delete static_cast<Exported*>(self->manager_ctx); };
  }

  Layout layout;
  Loan loan;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the constructor sets the device.
  Managed managed{};
};

bool HasNegativeStride(const Layout& layout) {
  return layout.count() > 0 && ReachOf(layout.shape, layout.strides).lowest < 0;
}

// On a device with host memory, only an application's native buffer is not.
bool IsPlainHostMemory(const View& view) {
  return view.device().traits().host_memory &&
         (view.is_placeholder() || view.buffer().size() == 0 ||
          view.buffer().allocation().host_address() != nullptr);
}

bool CanExportTo(Device& device, sw_dlpack_device target) {
  const int32_t type = target.device_type;
  if (type == kDLCPU) return target.device_id == 0;
  if (HasDeviceAddresses(type)) {
    const Device* addressing = AddressingDevice(device);
    return addressing != nullptr && IsAt(*addressing, target);
  }
  return type == device.traits().dlpack_device_type &&
         std::cmp_equal(target.device_id, device.index());
}

DLDevice ChooseTarget(const View& view, const sw_dlpack_device* wanted) {
  view.device().CheckUsable();
  const sw_dlpack_device target = wanted != nullptr ? *wanted : LocateForDlpack(view);
  if (!CanExportTo(view.device(), target)) {
    Fail(SW_UNSUPPORTED, "an array on ", view.device().name(),
         " cannot be exported to DLPack device (", target.device_type, ", ", target.device_id,
         "); move it there first, or ask for the host, which is (1, 0)");
  }
  return {static_cast<DLDeviceType>(target.device_type), target.device_id};
}

// Why the view's memory cannot be shared with that type of device; empty if it can.
std::string ObstacleInMemory(const View& view, DLDeviceType type) {
  Buffer& buffer = view.buffer();
  if (type == kDLCPU && !IsPlainHostMemory(view) && buffer.allocation().host_address() == nullptr) {
    return "the array must move from " + view.device().name() + " to the host";
  }
  if (view.layout().count() == 0) return "";
  if (HasDeviceAddresses(type)) {
    if (!ExchangesAddresses(view.device()) && !CanExport(buffer.allocation())) {
      return "the array is in memory that was imported";
    }
    if (view.extent().begin % ItemSize(view.dtype()) != 0) {
      return "the array is misaligned and other libraries' kernels fault on that";
    }
  }
  try {
    if (type == kDLOpenCL) buffer.NativeHandle("cl_mem");
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED) throw;
    return "the array is in memory that the host uses";
  }
  return "";
}

// The view, or a copy of it if a consumer needs one.
Ref<View> PrepareExport(View& view, DLDeviceType type, uint32_t flags, bool can_flag_read_only) {
  CheckDlpackFlags(flags);
  std::string reason;
  // Tensors with our own handles are for us, and we take any strides.
  const bool takes_negative = (flags & SW_DLPACK_NEGATIVE_STRIDES) != 0 || HasOurHandles(type);
  if (!takes_negative && HasNegativeStride(view.layout())) {
    reason = "the array has negative strides and some consumers abort on those";
  } else if (view.read_only() && !can_flag_read_only) {
    reason = "the array is read-only and a legacy DLPack tensor cannot say so";
  } else if ((flags & SW_DLPACK_COPY_ALWAYS) == 0) {
    reason = ObstacleInMemory(view, type);
  }
  Device& device = view.device();
  const bool moves = type == kDLCPU && !device.traits().host_memory;
  return MustCopy(reason, flags) ? CopyToDevice(view, moves ? HostDevice() : device)
                                 : Ref<View>::Retain(&view);
}

// Has the consumer's stream wait for the memory if it can, and otherwise waits itself. Returns the
// stream in the first case.
int64_t OrderConsumer(Allocation& memory, DLDeviceType type, int64_t stream) {
  Device& device = memory.device();
  const int64_t own = device.traits().dlpack_stream;
  if (stream == SW_DLPACK_NO_STREAM || own == 0 || type == kDLCPU || !ExchangesAddresses(device)) {
    memory.WaitForHost(SW_ACCESS_READ | SW_ACCESS_WRITE);
    return SW_DLPACK_NO_STREAM;
  }
  memory.Publish();
  if (stream != own) {
    ThrowIfFailed(device.driver().device_order_stream(device.Handle(), stream), device.name());
  }
  return stream;
}

template <typename Managed>
Exported<Managed>* Export(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                          int64_t stream) {
  if (stream < SW_DLPACK_NO_STREAM) Fail(SW_INVALID_ARGUMENT, stream, " is no DLPack stream");
  const DLDevice target = ChooseTarget(view, wanted);
  // Until the loan has its own.
  const HostAccess host =
      target.device_type == kDLCPU ? HostAccess(view.buffer().allocation()) : HostAccess();
  constexpr bool kHasFlags = std::is_same_v<Managed, DLManagedTensorVersioned>;
  Ref<View> lent = PrepareExport(view, target.device_type, flags, kHasFlags);
  stream = OrderConsumer(lent->buffer().allocation(), target.device_type, stream);
  return new Exported<Managed>(std::move(lent), target, stream);
}

}  // namespace

sw_dlpack_device LocateForDlpack(const View& view) {
  if (IsPlainHostMemory(view)) return {kDLCPU, 0};
  Device& device = view.device();
  if (const Device* addressing = AddressingDevice(device)) return PlaceOf(*addressing);
  return {device.traits().dlpack_device_type, static_cast<int32_t>(device.index())};
}

DLManagedTensorVersioned* ExportTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                                       int64_t stream) {
  auto* exported = Export<DLManagedTensorVersioned>(view, wanted, flags, stream);
  DLManagedTensorVersioned& managed = exported->managed;
  managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  if (exported->loan.view().read_only()) managed.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  if (&exported->loan.view() != &view) managed.flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return &managed;
}

DLManagedTensor* ExportLegacyTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                                    int64_t stream) {
  return &Export<DLManagedTensor>(view, wanted, flags, stream)->managed;
}

}  // namespace sw
