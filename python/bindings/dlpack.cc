#include "python/bindings/dlpack.h"

#include <dlpack/dlpack.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <array>
#include <atomic>
#include <tuple>

#include "python/bindings/buffer_protocol.h"
#include "python/bindings/call.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack_api.h"
#include "python/bindings/dtype.h"
#include "python/bindings/pytorch.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// What differs between the two generations of the protocol.
struct Versioned {
  using Tensor = DLManagedTensorVersioned;
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";
  static constexpr auto kExport = sw_dlpack_export_to_stream;
};
struct Legacy {
  using Tensor = DLManagedTensor;
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";
  static constexpr auto kExport = sw_dlpack_export_legacy_to_stream;
};

// Null if the capsule is of another generation, or has been consumed.
template <typename Protocol>
typename Protocol::Tensor* TensorIn(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, Protocol::kName) == 0) return nullptr;
  return static_cast<typename Protocol::Tensor*>(PyCapsule_GetPointer(capsule, Protocol::kName));
}

// A deleter may run Python code, which must not see or clear an exception that is on its way.
template <typename Tensor>
void Delete(Tensor* tensor) {
  const nb::error_scope pending_error;
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

// Our last use of a tensor may end on any thread, with or without the GIL, and at any time.
template <typename Tensor>
void EndImport(DLManagedTensorVersioned* stand_in) {
  const std::unique_ptr<DLManagedTensorVersioned> owned(stand_in);
  if (Py_IsInitialized() == 0) return;  // The producer, and even its deleter, may be gone.
  const WithGil gil;
  Delete(static_cast<Tensor*>(stand_in->manager_ctx));
}

// The core gets a stand-in for the tensor, with EndImport as its deleter. After a failure the
// tensor is still the caller's.
template <typename Tensor>
Handle<sw_view> Adopt(Tensor* tensor, DLPackVersion version, uint64_t tensor_flags,
                      sw_device* device, uint32_t flags) {
  auto stand_in = std::make_unique<DLManagedTensorVersioned>(DLManagedTensorVersioned{
      version, tensor, EndImport<Tensor>, tensor_flags, {.device = {kDLCPU, 0}}});
  if (version.major == DLPACK_MAJOR_VERSION) stand_in->dl_tensor = tensor->dl_tensor;
  if ((flags & SW_DLPACK_COPY_NEVER) != 0 && (tensor_flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) {
    Raise(PyExc_BufferError, "the producer made a copy, but copying is forbidden");
  }
  Handle<sw_view> view;
  CheckExchange(
      WithoutGil([&] { return sw_dlpack_import(stand_in.get(), device, flags, view.out()); },
                 ImportCopies(device, flags) || stand_in->dl_tensor.device.device_type != kDLCPU));
  std::ignore = stand_in.release();  // EndImport deletes it.
  return view;
}

// A legacy tensor has no flags, but its producer may say so through the buffer protocol. JAX does.
bool IsImmutable(nb::handle producer) {
  if (PyObject_CheckBuffer(producer.ptr()) == 0) return false;
  Py_buffer buffer;
  if (PyObject_GetBuffer(producer.ptr(), &buffer, PyBUF_STRIDES | PyBUF_WRITABLE) < 0) {
    PyErr_Clear();
    return true;
  }
  PyBuffer_Release(&buffer);
  return false;
}

template <typename Protocol>
nb::object Consume(nb::handle capsule, DLPackVersion version, uint64_t tensor_flags,
                   sw_device* device, uint32_t flags) {
  auto* tensor = TensorIn<Protocol>(capsule.ptr());
  // Claimed first, since other threads may run during the import.
  PyCapsule_SetName(capsule.ptr(), Protocol::kUsedName);
  Handle<sw_view> view;
  try {
    view = Adopt(tensor, version, tensor_flags, device, flags);
  } catch (...) {
    PyCapsule_SetName(capsule.ptr(), Protocol::kName);
    throw;
  }
  return WrapView(std::move(view));
}

template <typename Protocol>
void DeleteUnconsumed(PyObject* capsule) {
  if (auto* tensor = TensorIn<Protocol>(capsule)) Delete(tensor);
}

template <typename Protocol>
typename Protocol::Tensor* TensorOf(const Array& array, const sw_dlpack_device* device,
                                    uint32_t flags, int64_t stream) {
  typename Protocol::Tensor* tensor = nullptr;
  sw_view* view = array.view();
  sw_status* status = WithoutGil(
      [&] { return Protocol::kExport(view, device, flags, stream, &tensor); }, !array.is_brief());
  // Any other error comes from the work that the export waited for, such as a bad index.
  sw_status_code(status) == SW_UNSUPPORTED ? CheckExchange(status) : Check(status);
  return tensor;
}

// PyTorch, on meeting a type of device that it cannot use, calls the deleter and yet leaves the
// capsule unconsumed. So this stands in for the tensor, and lasts until both have let go.
template <typename Protocol>
struct DeletedOnce {
  using Tensor = typename Protocol::Tensor;

  static nb::object MakeCapsule(Tensor* tensor) {
    auto* self = new DeletedOnce{*tensor, tensor};
    self->stand_in.manager_ctx = self;
    self->stand_in.deleter = OnDelete;
    PyObject* capsule = PyCapsule_New(&self->stand_in, Protocol::kName, OnCapsuleEnd);
    if (capsule != nullptr) return nb::steal(capsule);
    delete self;
    Delete(tensor);
    nb::raise_python_error();
  }

  static void OnDelete(Tensor* stand_in) {
    auto* self = static_cast<DeletedOnce*>(stand_in->manager_ctx);
    Tensor* tensor = self->tensor.exchange(nullptr);
    if (tensor == nullptr) return;
    tensor->deleter(tensor);
    self->LetGo();
  }

  static void OnCapsuleEnd(PyObject* capsule) {
    auto* stand_in =
        static_cast<Tensor*>(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
    DeleteUnconsumed<Protocol>(capsule);
    static_cast<DeletedOnce*>(stand_in->manager_ctx)->LetGo();
  }

  void LetGo() {
    if (--holders == 0) delete this;
  }

  Tensor stand_in;
  std::atomic<Tensor*> tensor;
  std::atomic<int> holders = 2;
};

template <typename Protocol>
nb::object Produce(const Array& array, const sw_dlpack_device* device, uint32_t flags,
                   int64_t stream = SW_DLPACK_NO_STREAM) {
  auto* tensor = TensorOf<Protocol>(array, device, flags, stream);
  // Some consumers clear a capsule's destructor, which would leak the stand-in.
  const DLDeviceType type = tensor->dl_tensor.device.device_type;
  if (type != kDLCPU && type != kDLCUDA) return DeletedOnce<Protocol>::MakeCapsule(tensor);
  PyObject* capsule = PyCapsule_New(tensor, Protocol::kName, DeleteUnconsumed<Protocol>);
  if (capsule == nullptr) Delete(tensor);
  return Own(capsule);
}

// Pinned memory counts as the host's.
sw_dlpack_device PlaceOf(nb::handle producer) {
  const nb::object method = nb::getattr(producer, "__dlpack_device__", nb::none());
  if (method.is_none()) return {kDLCPU, 0};
  const nb::object place = method();
  const int type = nb::cast<int>(nb::int_(place[0]));
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost) return {kDLCPU, 0};
  return {type, nb::cast<int>(nb::int_(place[1]))};
}

// Whether memory of that type of GPU is worth taking as it is, on its way to `device`.
bool MayTakeInPlace(int type, sw_device* device) {
  if (type == kDLCPU) return false;
  if (type == kDLCUDAManaged || type == kDLOpenCL || type == kDLVulkan || type == kDLExtDev) {
    return true;
  }
  if (HasHostMemory(device)) return false;
  sw_dlpack_device place{};
  Check(WithoutGil([&] { return LocateDevice(device, &place); }));
  return place.device_type == type;
}

// Invalid if the producer is from before these keywords.
nb::object TryKeywords(nb::handle method, const nb::dict& keywords) {
  try {
    return method(**keywords);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return {};
}

// Adds SW_DLPACK_ORDERED to the flags if the producer has taken the stream.
nb::object RequestCapsule(nb::handle producer, bool on_host, int64_t stream, uint32_t& flags) {
  const nb::object method = producer.attr("__dlpack__");
  const bool has_stream = stream != SW_DLPACK_NO_STREAM;
  nb::dict keywords;
  keywords["max_version"] = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
  // A copy that is asked for is ours to make, straight onto the device.
  if ((flags & SW_DLPACK_COPY_NEVER) != 0) keywords["copy"] = false;
  if (on_host) keywords["dl_device"] = nb::make_tuple(int{kDLCPU}, 0);
  if (has_stream) keywords["stream"] = stream;
  nb::object capsule = TryKeywords(method, keywords);
  if (!capsule.is_valid() && has_stream) {
    keywords.clear();
    keywords["stream"] = stream;
    capsule = TryKeywords(method, keywords);
  }
  if (!capsule.is_valid()) return method();
  if (has_stream) flags |= SW_DLPACK_ORDERED;
  return capsule;
}

nb::object ImportCapsule(nb::handle producer, sw_dlpack_device place, sw_device* device,
                         uint32_t flags, bool through_host) {
  const int64_t stream = through_host ? SW_DLPACK_NO_STREAM : StreamForImport(place, device);
  const nb::object capsule = RequestCapsule(producer, through_host, stream, flags);
  if (const auto* tensor = TensorIn<Versioned>(capsule.ptr())) {
    return Consume<Versioned>(capsule, tensor->version, tensor->flags, device, flags);
  }
  const uint64_t read_only = IsImmutable(producer) ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  if (TensorIn<Legacy>(capsule.ptr()) != nullptr) {
    return Consume<Legacy>(capsule, {DLPACK_MAJOR_VERSION, 0}, read_only, device, flags);
  }
  Raise(PyExc_BufferError, "__dlpack__ returned %R, not an unused DLPack capsule", capsule.ptr());
}

nb::object ImportArray(nb::handle array, sw_device* device, std::optional<bool> copy) {
  sw_device* source = Unwrap(array).device();
  if (device == nullptr || device == source) {
    return copy == true ? CallOp(FindOp("copy"), std::array{array.ptr()}) : nb::borrow(array);
  }
  if (copy == false) {
    Raise(PyExc_BufferError, "moving an array from %s to %s needs a copy", DeviceName(source),
          DeviceName(device));
  }
  return MoveToDevice(array, device);
}

using IntPair = std::optional<std::pair<int32_t, int32_t>>;

sw_dlpack_device Locate(const Array& array) {
  sw_dlpack_device device{};
  // The first answer for a GPU may start CUDA.
  sw_view* view = array.view();
  CheckExchange(WithoutGil([&] { return sw_dlpack_locate(view, &device); }, !array.on_host()));
  return device;
}

// None is CUDA's default stream. For -1, "do not synchronise", an export waits all the same.
int64_t ConsumersStream(const Array& array, nb::handle stream, IntPair dl_device) {
  if (stream.is_none() ? array.on_host() : stream.equal(nb::int_(-1))) return SW_DLPACK_NO_STREAM;
  const int32_t type = dl_device ? dl_device->first : Locate(array).device_type;
  if (stream.is_none()) return type == kDLCUDA ? kCudaDefaultStream : SW_DLPACK_NO_STREAM;
  if (type != kDLCUDA && type != kDLROCM) {
    Raise(PyExc_ValueError, "__dlpack__: DLPack device type %d has no stream %R", type,
          stream.ptr());
  }
  const int64_t number = ToInt64(stream);
  if (type == kDLCUDA && number <= 0) {
    Raise(PyExc_ValueError, "__dlpack__: %R is no CUDA stream; the default one is 1", stream.ptr());
  }
  return number;
}

// Whether the memory itself must not be written, as that of bytes, JAX or a read-only mapping.
bool HasReadOnlyMemory(const Array& array) {
  sw_view_info view{sizeof view};
  Check(sw_view_describe(array.view(), &view));
  if ((view.flags & SW_FLAG_READ_ONLY) == 0 || view.buffer == nullptr) return false;
  sw_buffer_info buffer{sizeof buffer};
  Check(sw_buffer_describe(view.buffer, &buffer));
  return (buffer.flags & SW_FLAG_READ_ONLY) != 0;
}

// A copy in which the axes that were broadcast still are, so that it needs no more memory.
nb::object CompactCopy(nb::handle source) {
  const Array& array = Unwrap(source);
  nb::object compact = nb::borrow(source);
  for (int32_t axis = 0; axis < array.rank(); ++axis) {
    if (array.strides()[axis] != 0) continue;
    Handle<sw_view> first;
    Check(sw_view_slice(Unwrap(compact).view(), axis, 0, 1, 1, first.out()));
    compact = WrapView(std::move(first));
  }
  const nb::object copy = CallOp(FindOp("copy"), std::array{compact.ptr()});
  Handle<sw_view> view;
  Check(sw_view_broadcast(Unwrap(copy).view(), array.rank(), array.shape().data(), view.out()));
  return WrapView(std::move(view));
}

nb::object Export(nb::handle_t<Array> array, nb::handle stream, IntPair max_version,
                  IntPair dl_device, std::optional<bool> copy) {
  const int64_t consumer = ConsumersStream(Unwrap(array), stream, dl_device);
  const bool protects =
      !copy.has_value() && HasReadOnlyMemory(Unwrap(array)) && IsPytorchAskingForCapsule();
  const nb::object source = protects ? CompactCopy(array) : nb::borrow(array);
  const Array& self = Unwrap(source);
  sw_dlpack_device wanted{};
  if (dl_device) wanted = {dl_device->first, dl_device->second};
  const sw_dlpack_device* device = dl_device ? &wanted : nullptr;
  return max_version && max_version->first >= 1
             ? Produce<Versioned>(self, device, CopyFlags(copy), consumer)
             : Produce<Legacy>(self, device, CopyFlags(copy), consumer);
}

// Hands NumPy a capsule that has been made for it.
struct ReadyCapsule {
  nb::object capsule;
};

nb::object ToNumpy(const Array& self, nb::handle dtype, std::optional<bool> copy) {
  RaiseIgnoredBufferFailure();
  const sw_dlpack_device host = {kDLCPU, 0};
  ReadyCapsule ready;
  try {
    ready.capsule = Produce<Versioned>(self, &host, CopyFlags(copy) | SW_DLPACK_NEGATIVE_STRIDES);
  } catch (const nb::python_error& error) {
    if (copy != false || !error.matches(PyExc_BufferError)) throw;
    Raise(PyExc_ValueError, "an array on %s reaches NumPy only as a copy",
          DeviceName(self.device()));
  }
  const nb::module_ numpy = nb::module_::import_("numpy");
  // NumPy's DLPack knows only its own dtypes, so the others cross as their bits.
  const bool crosses_as_bits = NumpyLacks(self.dtype());
  if (crosses_as_bits) TensorIn<Versioned>(ready.capsule.ptr())->dl_tensor.dtype.code = kDLUInt;
  nb::object array = numpy.attr("from_dlpack")(std::move(ready));
  if (crosses_as_bits) array = array.attr("view")(ToNumpyDType(self.dtype()));
  if (dtype.is_none()) return array;
  return numpy.attr("asarray")(array, dtype, nb::arg("copy") = copy == false ? copy : std::nullopt);
}

}  // namespace

uint32_t CopyFlags(std::optional<bool> copy) {
  if (!copy) return 0;
  return *copy ? SW_DLPACK_COPY_ALWAYS : SW_DLPACK_COPY_NEVER;
}

bool ImportCopies(sw_device* device, uint32_t flags) {
  return (flags & SW_DLPACK_COPY_ALWAYS) != 0 || (device != nullptr && !HasHostMemory(device));
}

sw_status* LocateDevice(sw_device* device, sw_dlpack_device* out_place) {
  const int64_t extent = 0;
  Handle<sw_view> empty;
  sw_status* status = sw_view_allocate(device, SW_FLOAT32, 1, &extent, empty.out());
  return status != nullptr ? status : sw_dlpack_locate(empty.get(), out_place);
}

void CheckExchange(sw_status* status) {
  switch (sw_status_code(status)) {
    case SW_INVALID_ARGUMENT:
    case SW_WRONG_TYPE:
    case SW_OUT_OF_RANGE:
    case SW_OVERFLOW:
    case SW_UNSUPPORTED:
    case SW_READ_ONLY: RaiseStatus(status, PyExc_BufferError);
    default: Check(status);
  }
}

void TensorDeleter::operator()(DLManagedTensorVersioned* tensor) const { Delete(tensor); }

OwnedTensor ExportTensor(const Array& array, const sw_dlpack_device* device, uint32_t flags) {
  return OwnedTensor(TensorOf<Versioned>(array, device, flags, SW_DLPACK_NO_STREAM));
}

nb::object ImportTensor(OwnedTensor tensor, sw_device* device, uint32_t flags) {
  Handle<sw_view> view = Adopt(tensor.get(), tensor->version, tensor->flags, device, flags);
  std::ignore = tensor.release();
  return WrapView(std::move(view));
}

nb::object ImportDLPack(nb::handle producer, sw_device* device, std::optional<bool> copy) {
  if (MatchArray(producer) != nullptr) return ImportArray(producer, device, copy);
  RefuseMaskedArray(producer);
  const uint32_t flags = CopyFlags(copy);
  if (OwnedTensor tensor = TakeThroughExchangeApi(producer, device)) {
    return ImportTensor(std::move(tensor), device, flags | SW_DLPACK_ORDERED);
  }
  const sw_dlpack_device place = PlaceOf(producer);
  // An array leaves its GPU only if the caller has named a device.
  if (device == nullptr)
    return ImportCapsule(producer, place, device, flags, /*through_host=*/false);
  try {
    if (MayTakeInPlace(place.device_type, device)) {
      return ImportCapsule(producer, place, device, flags, /*through_host=*/false);
    }
  } catch (const nb::python_error& error) {
    if (copy == false || !error.matches(PyExc_BufferError)) throw;
  }
  return ImportCapsule(producer, place, device, flags,
                       /*through_host=*/place.device_type != kDLCPU);
}

void BindDLPack(nb::module_& module, ArrayClass& type) {
  using nb::arg;
  nb::class_<ReadyCapsule>(module, "_ReadyCapsule")
      .def("__dlpack__",
           [](const ReadyCapsule& self, const nb::kwargs& /*keywords*/) { return self.capsule; });
  type.def("_export", Export, arg("stream").none(), arg("max_version").none(),
           arg("dl_device").none(), arg("copy").none())
      .def("__dlpack_device__",
           [](const Array& self) {
             const sw_dlpack_device device = Locate(self);
             return std::pair(device.device_type, device.device_id);
           })
      .def("__array__", ToNumpy, arg("dtype") = nb::none(), arg("copy") = nb::none());
  BindExchangeApi(type);
  module.def(
      "_from_dlpack",
      [](nb::handle x, nb::handle device, std::optional<bool> copy) {
        Tracer* tracer = Tracer::Current();
        return tracer != nullptr && MatchArray(x) == nullptr
                   ? tracer->Convert(/*is_dlpack=*/true, x, std::nullopt, ToDevice(device), copy)
                   : ImportDLPack(x, ToDevice(device), copy);
      },
      arg("x").none(), arg("device").none(), arg("copy").none());
}

}  // namespace sw::python
