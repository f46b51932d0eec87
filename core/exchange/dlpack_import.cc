#include <dlpack/dlpack.h>

#include <algorithm>
#include <limits>

#include "core/device/choice.h"
#include "core/device/device.h"
#include "core/exchange/addressing.h"
#include "core/exchange/dlpack.h"
#include "core/exchange/external_memory.h"
#include "core/exchange/loan.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"
#include "stridewise/interop.h"
#include "stridewise/view.h"

namespace sw {
namespace {

// A tensor whose fields have been checked.
struct Offered {
  explicit Offered(const DLTensor& given);

  // Its first element's address, on a device that has those.
  uintptr_t CheckedAddress() const;
  sw_dlpack_device place() const { return {tensor.device.device_type, tensor.device.device_id}; }

  const DLTensor& tensor;
  DType dtype;
  Layout layout;
  uint64_t lead = 0;  // the bytes of its span that come before its first element
  uint64_t size = 0;  // of its span
};

DType DTypeOfTensor(const DLTensor& tensor) {
  if (tensor.dtype.lanes != 1) {
    Fail(SW_WRONG_TYPE, "a dtype of ", tensor.dtype.lanes, " lanes cannot be imported");
  }
  return CheckedDType(SW_DTYPE(sw_dtype{tensor.dtype.code}, tensor.dtype.bits));
}

Layout LayoutOfTensor(const DLTensor& tensor, DType dtype) {
  if (tensor.ndim < 0 || tensor.ndim > SW_MAX_RANK) {
    Fail(SW_INVALID_ARGUMENT, "rank ", tensor.ndim, " is outside 0 to ", SW_MAX_RANK);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) Fail(SW_INVALID_ARGUMENT, "the shape is null");
  const DimSpan shape(tensor.shape, tensor.ndim);
  CheckShape(shape, ItemSize(dtype));
  Layout layout = Layout::RowMajor(shape);
  if (tensor.strides != nullptr)
    layout.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  if (tensor.device.device_type == kDLCUDA || tensor.device.device_type == kDLCUDAManaged) {
    // CuPy divides a negative stride in bytes by the item size as if it were unsigned.
    const int64_t item_size = ItemSize(dtype);
    for (int64_t& stride : layout.strides) {
      stride = static_cast<int64_t>(static_cast<uint64_t>(stride) * item_size) / item_size;
    }
  }
  return layout;
}

Offered::Offered(const DLTensor& given)
    : tensor(given), dtype(DTypeOfTensor(given)), layout(LayoutOfTensor(given, dtype)) {
  if (layout.count() == 0) return;
  const Reach reach = ReachOf(layout.shape, layout.strides);
  lead = -reach.lowest * ItemSize(dtype);
  size = (reach.highest - reach.lowest + 1) * ItemSize(dtype);
  if (tensor.data == nullptr) {
    Fail(SW_INVALID_ARGUMENT, "the data is null, but the tensor is not empty");
  }
}

uintptr_t Offered::CheckedAddress() const {
  if (size == 0) return 0;
  const auto base = reinterpret_cast<uintptr_t>(tensor.data);
  if (tensor.byte_offset > std::numeric_limits<uintptr_t>::max() - base ||
      lead >= base + tensor.byte_offset) {
    Fail(SW_INVALID_ARGUMENT, "the tensor's offset and strides overflow the address space");
  }
  return base + tensor.byte_offset;
}

// What the importer wants.
struct Wish {
  Device* device;  // optional
  uint32_t flags;
  bool read_only;
};

struct Imported {
  Ref<View> view;
  Ref<Allocation> keeper;  // lasts as long as the tensor must
};

void WaitForAllCudaDevices() {
  for (Device* device : DevicesTaking(kDLCUDA)) WaitForAllStreams(*device);
}

// Any stream of any GPU may use managed memory at any time, so each use of ours waits for them all.
class ManagedMemoryUsers : public Borrower {
 public:
  // Null if the process has no CUDA, and so no such work.
  static std::unique_ptr<Borrower> WaitAndCreate() {
    try {
      WaitForAllCudaDevices();
    } catch (const Error& error) {
      if (error.code() != SW_UNAVAILABLE && error.code() != SW_UNSUPPORTED) throw;
      return nullptr;
    }
    return std::make_unique<ManagedMemoryUsers>();
  }

  bool IsSettled() const override { return false; }
  void WaitForWork() override { WaitForAllCudaDevices(); }
};

template <typename Copy>
Ref<View> CopyNowOrOnEachCall(const Copy& copy) {
  Trace* trace = Trace::Current();
  return trace == nullptr ? copy() : trace->Capture({copy(), copy});
}

Ref<View> ShareOrCopy(const Ref<View>& source, Device& device, uint32_t flags) {
  std::string reason;
  if (&source->device() != &device) {
    reason = "the array must move from " + source->device().name() + " to " + device.name();
  }
  if (!MustCopy(reason, flags)) return source;
  return CopyNowOrOnEachCall([source, &device] { return CopyToDevice(*source, device); });
}

// `buffer` is the producer's memory.
Imported ImportBorrowed(Offered& offered, const Ref<Buffer>& buffer, uint64_t byte_offset,
                        const Wish& wish) {
  const Ref<View> view =
      View::Create(buffer, offered.dtype, offered.layout, byte_offset, wish.read_only);
  buffer->AddSharers(1);
  return {ShareOrCopy(view, wish.device != nullptr ? *wish.device : buffer->device(), wish.flags),
          Ref<Allocation>::Retain(&buffer->allocation())};
}

// `borrower` is optional.
Imported ImportFromHost(Offered& offered, const Wish& wish,
                        std::unique_ptr<Borrower> borrower = nullptr) {
  // A GPU that can use host memory may do so across a bus, so it does only if it must.
  const bool in_place = wish.device != nullptr && (wish.device->traits().host_memory ||
                                                   (wish.flags & SW_DLPACK_COPY_NEVER) != 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  auto* lowest = reinterpret_cast<void*>(offered.CheckedAddress() - offered.lead);
  const Ref<Buffer> buffer =
      Buffer::Wrap(in_place ? *wish.device : HostDevice(), lowest, offered.size, wish.read_only);
  if (borrower) buffer->allocation().SetBorrower(std::move(borrower));
  return ImportBorrowed(offered, buffer, offered.lead, wish);
}

// The one that is wanted comes first, and then the one that the tensor names: two may have adopted
// the same context.
std::vector<Device*> OpenClCandidates(const DLTensor& tensor, const Device* wanted) {
  const auto all = DevicesTaking(kDLOpenCL);
  std::vector<Device*> devices;
  const auto add_if = [&](const auto& is_next) {
    for (Device* device : all) {
      if (is_next(*device) && std::count(devices.begin(), devices.end(), device) == 0) {
        devices.push_back(device);
      }
    }
  };
  add_if([&](const Device& device) { return &device == wanted; });
  add_if([&](const Device& device) {
    return std::cmp_equal(device.index(), tensor.device.device_id);
  });
  add_if([](const Device& /*device*/) { return true; });
  return devices;
}

Imported ImportFromOpenCl(Offered& offered, const Wish& wish) {
  const DLTensor& tensor = offered.tensor;
  const uint64_t byte_offset = offered.size == 0 ? 0 : tensor.byte_offset;
  const uint64_t size = byte_offset + (offered.size - offered.lead);
  if (size < byte_offset) Fail(SW_INVALID_ARGUMENT, "the tensor's offset and strides overflow");
  const sw_native_handle handle{"cl_mem", reinterpret_cast<uintptr_t>(tensor.data)};
  std::string reasons;
  for (Device* device : OpenClCandidates(tensor, wish.device)) {
    if (size > 0 && device->started_handle() == nullptr) continue;  // It has no context yet.
    Ref<Buffer> buffer;
    try {
      buffer = Buffer::WrapNative(*device, {&handle, 1}, size, wish.read_only);
    } catch (const Error& error) {
      if (error.code() != SW_INVALID_ARGUMENT) throw;
      absl::StrAppend(&reasons, reasons.empty() ? "" : ". ", error.what());
      continue;
    }
    return ImportBorrowed(offered, buffer, byte_offset, wish);
  }
  Fail(SW_UNSUPPORTED, "no OpenCL device can use the tensor: ",
       reasons.empty() ? "the cl_mem belongs to another context; adopt that first" : reasons);
}

// Makes the device's later work follow the producer's, unless the importer has seen to that.
void FollowProducer(Device& device, const Offered& offered, const Wish& wish) {
  const bool is_ordered =
      (wish.flags & SW_DLPACK_ORDERED) != 0 &&
      StreamForImport(offered.place(), wish.device) == device.traits().dlpack_stream;
  if (!is_ordered && offered.size > 0) WaitForAllStreams(device);
}

// The array holds the buffer itself, so it has no more need of the tensor.
Imported ImportOurOwn(Offered& offered, const Loan::Found& found, const Wish& wish) {
  const Ref<View> view = View::Create(found.buffer, offered.dtype, offered.layout,
                                      found.byte_offset, wish.read_only || found.read_only);
  if (ExchangesAddresses(view->device())) FollowProducer(view->device(), offered, wish);
  return {ShareOrCopy(view, wish.device != nullptr ? *wish.device : view->device(), wish.flags),
          MakeRef<Allocation>(view->device(), 0)};
}

bool IsImporterOfWanted(const Device& device, Device* wanted) {
  return wanted != nullptr && ImporterOf(*wanted) == &device;
}

// A driver that only exports memory cannot use the tensor's, so its importer copies that over.
Imported CopyToExporter(const Offered& offered, const Ref<Buffer>& buffer, const Wish& wish) {
  if (offered.size > 0) {
    MustCopy(absl::StrCat("the tensor is in memory that ", InterfaceName(buffer->device()),
                          " has allocated"),
             wish.flags);
  }
  const auto copy = [source = View::Create(buffer, offered.dtype, offered.layout, offered.lead,
                                           /*read_only=*/true),
                     device = wish.device,
                     is_managed = offered.place().device_type == kDLCUDAManaged] {
    if (is_managed) WaitForAllCudaDevices();
    return CopyFromImporter(*source, *device);
  };
  return {CopyNowOrOnEachCall(copy), Ref<Allocation>::Retain(&buffer->allocation())};
}

// `device` exchanges addresses, and can reach the tensor.
Imported ImportByAddress(Offered& offered, Device& device, const Wish& wish) {
  device.CheckUsable();
  Lease memory(
      Allocation::ImportAddress(device, offered.CheckedAddress() - offered.lead, offered.size));
  const Ref<Buffer> buffer = MakeRef<Buffer>(std::move(memory), offered.size, wish.read_only);
  if (IsImporterOfWanted(device, wish.device)) return CopyToExporter(offered, buffer, wish);
  if (offered.place().device_type == kDLCUDAManaged) {
    WaitForAllCudaDevices();
  } else {
    FollowProducer(device, offered, wish);
  }
  return ImportBorrowed(offered, buffer, offered.lead, wish);
}

// The host and every GPU can reach managed memory, and its device_id names none of them.
Imported ImportFromManagedMemory(Offered& offered, const Wish& wish) {
  Device* gpu = wish.device != nullptr ? AddressingDevice(*wish.device) : nullptr;
  if (gpu != nullptr && PlaceOf(*gpu).device_type == kDLCUDA) {
    return ImportByAddress(offered, *gpu, wish);
  }
  return ImportFromHost(offered, wish, ManagedMemoryUsers::WaitAndCreate());
}

Imported ImportFromAnywhere(const DLTensor& tensor, const Wish& wish) {
  const DLDeviceType type = tensor.device.device_type;
  Offered offered(tensor);
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost) {
    return ImportFromHost(offered, wish);
  }
  if (type == kDLCUDAManaged) return ImportFromManagedMemory(offered, wish);
  if (type == kDLOpenCL) return ImportFromOpenCl(offered, wish);
  if (auto found = Loan::Find(tensor, offered.lead, offered.size)) {
    const bool is_wanted_by_address = wish.device != nullptr &&
                                      wish.device != &found->buffer->device() &&
                                      IsAt(*wish.device, offered.place());
    if (!is_wanted_by_address) return ImportOurOwn(offered, *found, wish);
    return ImportByAddress(offered, *wish.device,
                           {wish.device, wish.flags, wish.read_only || found->read_only});
  }
  return ImportByAddress(offered, DeviceAt(offered.place(), wish.device), wish);
}

template <typename Managed>
Ref<View> ImportManaged(Managed& tensor, Device* device, uint32_t flags, uint64_t tensor_flags) {
  CheckDlpackFlags(flags);
  const bool read_only = (tensor_flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  const bool is_our_own_copy = (tensor_flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0 && !read_only;
  if (is_our_own_copy && Trace::Current() == nullptr) flags &= ~SW_DLPACK_COPY_ALWAYS;
  // A trace cannot tell memory that its body has just made from memory that lasts, so a write there
  // could wrongly carry over from one call to the next.
  Imported imported = ImportFromAnywhere(tensor.dl_tensor,
                                         {device, flags, read_only || Trace::Current() != nullptr});
  // Last, since after a failure the tensor is still the caller's.
  imported.keeper->SetDeleter(
      [](void* pointer) {
        auto* managed = static_cast<Managed*>(pointer);
        if (managed->deleter != nullptr) managed->deleter(managed);
      },
      &tensor);
  return std::move(imported.view);
}

}  // namespace

int64_t StreamForImport(sw_dlpack_device place, Device* device) {
  if (!HasDeviceAddresses(place.device_type)) return SW_DLPACK_NO_STREAM;
  try {
    const Device& landing = DeviceAt(place, device);
    const int64_t stream = landing.traits().dlpack_stream;
    return stream == 0 || IsImporterOfWanted(landing, device) ? SW_DLPACK_NO_STREAM : stream;
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED) throw;
    return SW_DLPACK_NO_STREAM;  // The import will say why.
  }
}

Ref<View> ImportTensor(DLManagedTensorVersioned& tensor, Device* device, uint32_t flags) {
  if (tensor.version.major != DLPACK_MAJOR_VERSION) {
    Fail(SW_UNSUPPORTED, "the tensor has DLPack version ", tensor.version.major, ".",
         tensor.version.minor, ", and this library reads major version ", DLPACK_MAJOR_VERSION);
  }
  return ImportManaged(tensor, device, flags, tensor.flags);
}

Ref<View> ImportTensor(DLManagedTensor& tensor, Device* device, uint32_t flags) {
  return ImportManaged(tensor, device, flags, 0);
}

}  // namespace sw
