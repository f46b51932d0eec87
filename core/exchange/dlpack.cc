#include "core/exchange/dlpack.h"

#include <dlpack/dlpack.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/exchange/arrays.h"
#include "core/function/trace.h"
#include "stridewise/view.h"

namespace sw {
namespace {

void CheckFlags(uint32_t flags) {
  constexpr uint32_t kBothCopyFlags = SW_DLPACK_COPY_ALWAYS | SW_DLPACK_COPY_NEVER;
  if ((flags & kBothCopyFlags) == kBothCopyFlags ||
      (flags & ~(kBothCopyFlags | SW_DLPACK_NEGATIVE_STRIDES)) != 0) {
    Fail(SW_INVALID_ARGUMENT, "the DLPack flags ", flags, " are unknown or contradict each other");
  }
}

// `reason` says why memory cannot be shared; it is empty if it can.
bool MustCopy(const std::string& reason, uint32_t flags) {
  if (!reason.empty() && (flags & SW_DLPACK_COPY_NEVER) != 0) {
    Fail(SW_UNSUPPORTED, reason, ", which needs a copy, but copying is forbidden");
  }
  return !reason.empty() || (flags & SW_DLPACK_COPY_ALWAYS) != 0;
}

Layout LayoutOf(const DLTensor& tensor, DType dtype) {
  if (tensor.ndim < 0 || tensor.ndim > SW_MAX_RANK) {
    Fail(SW_INVALID_ARGUMENT, "rank ", tensor.ndim, " is outside 0 to ", SW_MAX_RANK);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) Fail(SW_INVALID_ARGUMENT, "the shape is null");
  const DimSpan shape(tensor.shape, tensor.ndim);
  CheckShape(shape, ItemSize(dtype));
  Layout layout = Layout::RowMajor(shape);
  if (tensor.strides != nullptr)
    layout.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  return layout;
}

// A view of the producer's memory that does not own it yet.
Ref<View> Borrow(const DLTensor& tensor, Device& device, bool read_only) {
  const DLDeviceType where = tensor.device.device_type;
  if (where != kDLCPU && where != kDLCUDAHost && where != kDLROCMHost) {
    Fail(SW_UNSUPPORTED, "only host memory can be imported, not that of DLPack device type ",
         where);
  }
  if (tensor.dtype.lanes != 1) {
    Fail(SW_WRONG_TYPE, "a dtype of ", tensor.dtype.lanes, " lanes cannot be imported");
  }
  const DType dtype = CheckedDType(SW_DTYPE(sw_dtype{tensor.dtype.code}, tensor.dtype.bits));
  Layout layout = LayoutOf(tensor, dtype);
  uint64_t lead = 0;
  uint64_t size = 0;
  std::byte* lowest = nullptr;
  if (layout.count() > 0) {
    const Reach reach = ReachOf(layout.shape, layout.strides);
    lead = -reach.lowest * ItemSize(dtype);
    size = (reach.highest - reach.lowest + 1) * ItemSize(dtype);
    const auto base = reinterpret_cast<uintptr_t>(tensor.data);
    if (base == 0) Fail(SW_INVALID_ARGUMENT, "the data is null, but the tensor is not empty");
    if (tensor.byte_offset > std::numeric_limits<uintptr_t>::max() - base ||
        lead >= base + tensor.byte_offset) {
      Fail(SW_INVALID_ARGUMENT, "the tensor's offset and strides overflow the address space");
    }
    lowest = static_cast<std::byte*>(tensor.data) + tensor.byte_offset - lead;
  }
  return View::Create(Buffer::Wrap(device, lowest, size, read_only), dtype, std::move(layout), lead,
                      read_only);
}

Ref<View> CopyNowOrOnEachCall(const Ref<View>& source, Device& device) {
  const auto copy = [source, &device] { return CopyToDevice(*source, device); };
  Trace* trace = Trace::Current();
  return trace == nullptr ? copy() : trace->Capture({copy(), copy});
}

template <typename Managed>
Ref<View> Import(Managed& tensor, Device* device, uint32_t flags, uint64_t tensor_flags) {
  CheckFlags(flags);
  // A GPU that can use host memory may do so across a bus, so it does only if it must.
  const bool in_place =
      device == nullptr || device->traits().host_memory || (flags & SW_DLPACK_COPY_NEVER) != 0;
  Device& borrower = in_place && device != nullptr ? *device : HostDevice();
  const bool read_only = (tensor_flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  const bool is_our_own_copy = (tensor_flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0 && !read_only;
  if (is_our_own_copy && Trace::Current() == nullptr) flags &= ~SW_DLPACK_COPY_ALWAYS;

  // A trace cannot tell memory that its body has just made from memory that lasts, so a write there
  // could wrongly carry over from one call to the next.
  const Ref<View> borrowed =
      Borrow(tensor.dl_tensor, borrower, read_only || Trace::Current() != nullptr);
  borrowed->buffer().AddSharers(1);
  const bool copies = !in_place || (flags & SW_DLPACK_COPY_ALWAYS) != 0;
  Ref<View> view = copies ? CopyNowOrOnEachCall(borrowed, in_place ? borrower : *device) : borrowed;
  // Last, since after a failure the tensor is still the caller's.
  borrowed->buffer().allocation().SetDeleter(
      [](void* pointer) {
        auto* managed = static_cast<Managed*>(pointer);
        if (managed->deleter != nullptr) managed->deleter(managed);
      },
      &tensor);
  return view;
}

// An exported tensor, with all that it points to.
template <typename Managed>
struct Exported {
  explicit Exported(Ref<View> source) : view(std::move(source)), layout(view->layout()) {
    // Strides that are never used can be anything, and consumers check them all the same.
    const Layout plain = Layout::RowMajor(layout.shape);
    for (size_t axis = 0; axis < layout.rank(); ++axis) {
      const bool is_unused = layout.shape[axis] == 1 || layout.count() == 0;
      if (is_unused && static_cast<uint64_t>(layout.strides[axis]) > view->buffer().size()) {
        layout.strides[axis] = plain.strides[axis];
      }
    }
    std::byte* memory = view->buffer().allocation().host_address();
    managed.dl_tensor = {
        .data = layout.count() == 0 ? nullptr : memory + view->byte_offset(),
        .device = {kDLCPU, 0},
        .ndim = static_cast<int32_t>(layout.rank()),
        .dtype = {static_cast<uint8_t>(Code(view->dtype())),
                  static_cast<uint8_t>(Bits(view->dtype())), 1},
        .shape = layout.shape.data(),
        .strides = layout.strides.data(),
    };
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { delete static_cast<Exported*>(self->manager_ctx); };
    view->buffer().AddSharers(1);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() { view->buffer().AddSharers(-1); }

  Ref<View> view;
  Layout layout;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the constructor sets the device.
  Managed managed{};
};

bool HasNegativeStride(const Layout& layout) {
  return layout.count() > 0 && ReachOf(layout.shape, layout.strides).lowest < 0;
}

// The view, or a copy of it, ready for a consumer on the host.
Ref<View> PrepareExport(View& view, const sw_dlpack_device* wanted, uint32_t flags,
                        bool can_flag_read_only) {
  CheckFlags(flags);
  Device& device = view.device();
  const sw_dlpack_device target = wanted != nullptr ? *wanted : LocateForDlpack(device);
  if (target.device_type != kDLCPU || target.device_id != 0) {
    Fail(SW_UNSUPPORTED, "an array on ", device.name(), " cannot be exported to DLPack device (",
         target.device_type, ", ", target.device_id,
         "); move it to a CPU device first, or ask for the device (1, 0)");
  }
  const bool is_host = device.traits().host_memory;
  std::string reason;
  if (!is_host && view.buffer().allocation().host_address() == nullptr) {
    reason = "the array must move from " + device.name() + " to the host";
  } else if ((flags & SW_DLPACK_NEGATIVE_STRIDES) == 0 && HasNegativeStride(view.layout())) {
    reason = "the array has negative strides and some consumers abort on those";
  } else if (view.read_only() && !can_flag_read_only) {
    reason = "the array is read-only and a legacy DLPack tensor cannot say so";
  }
  Ref<View> result = MustCopy(reason, flags) ? CopyToDevice(view, is_host ? device : HostDevice())
                                             : Ref<View>::Retain(&view);
  result->buffer().allocation().WaitForHost(SW_ACCESS_READ | SW_ACCESS_WRITE);
  return result;
}

}  // namespace

Ref<View> ImportTensor(DLManagedTensorVersioned& tensor, Device* device, uint32_t flags) {
  if (tensor.version.major != DLPACK_MAJOR_VERSION) {
    Fail(SW_UNSUPPORTED, "the tensor has DLPack version ", tensor.version.major, ".",
         tensor.version.minor, ", and this library reads major version ", DLPACK_MAJOR_VERSION);
  }
  return Import(tensor, device, flags, tensor.flags);
}

Ref<View> ImportTensor(DLManagedTensor& tensor, Device* device, uint32_t flags) {
  return Import(tensor, device, flags, 0);
}

sw_dlpack_device LocateForDlpack(const Device& device) {
  if (device.traits().host_memory) return {kDLCPU, 0};
  return {device.traits().dlpack_device_type, static_cast<int32_t>(device.index())};
}

DLManagedTensorVersioned* ExportTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags) {
  auto* exported = new Exported<DLManagedTensorVersioned>(PrepareExport(view, wanted, flags, true));
  DLManagedTensorVersioned& managed = exported->managed;
  managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  if (exported->view->read_only()) managed.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  if (exported->view.get() != &view) managed.flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return &managed;
}

DLManagedTensor* ExportLegacyTensor(View& view, const sw_dlpack_device* wanted, uint32_t flags) {
  return &(new Exported<DLManagedTensor>(PrepareExport(view, wanted, flags, false)))->managed;
}

}  // namespace sw
