#include "python/bindings/dlpack_api.h"

#include <dlpack/dlpack.h>

#include <string>

#include "python/bindings/device.h"

namespace sw::python {
namespace {

constexpr const char* kAttribute = "__dlpack_c_exchange_api__";
constexpr const char* kCapsuleName = "dlpack_exchange_api";

// ---- Another library's ----

nb::handle Interned(const char* text) { return Own(PyUnicode_InternFromString(text)).release(); }

// Null if it has no table of our major version.
const DLPackExchangeAPI* TableIn(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return nullptr;
  const auto* header =
      static_cast<DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) {
    header = header->prev_api;
  }
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

// A subclass with a __dlpack__ of its own does not inherit the table, which would bypass that.
const DLPackExchangeAPI* FindTable(nb::handle type) {
  static const nb::handle mro = Interned("__mro__");
  static const nb::handle dict = Interned("__dict__");
  static const nb::handle table = Interned(kAttribute);
  static const nb::handle method = Interned("__dlpack__");
  for (const nb::handle base : nb::borrow<nb::tuple>(nb::getattr(type, mro))) {
    const nb::object members = nb::getattr(base, dict);
    if (PySequence_Contains(members.ptr(), table.ptr()) == 1) return TableIn(members[table]);
    if (PySequence_Contains(members.ptr(), method.ptr()) == 1) break;
  }
  return nullptr;
}

// The table orders no work on a device, so it serves only where the producer works on the very
// stream that the import follows.
bool IsInOrder(const DLPackExchangeAPI& table, DLDevice place, sw_device* device) {
  if (place.device_type != kDLCUDA) return place.device_type == kDLCPU;
  if (table.current_work_stream == nullptr || (device != nullptr && HasHostMemory(device))) {
    return false;
  }
  void* stream = nullptr;
  if (table.current_work_stream(place.device_type, place.device_id, &stream) != 0) {
    PyErr_Clear();
    return false;
  }
  const int64_t number =
      stream == nullptr ? kCudaDefaultStream : reinterpret_cast<intptr_t>(stream);
  return number == StreamForImport({place.device_type, place.device_id}, device);
}

// PyTorch's table skips two refusals of its __dlpack__: of tensors that record gradients, and of
// complex ones whose conjugation is still to be done.
bool NeedsMethod(nb::handle producer, const DLManagedTensorVersioned& tensor) {
  static const nb::handle requires_grad = Interned("requires_grad");
  return tensor.version.major != DLPACK_MAJOR_VERSION ||
         tensor.dl_tensor.dtype.code == kDLComplex ||
         nb::getattr(producer, requires_grad, nb::none()).is(Py_True);
}

// PyTorch exports such a tensor's memory by either way, though the values are its negations.
void RefusePendingNegation(nb::handle producer) {
  static const nb::handle is_neg = Interned("is_neg");
  const nb::object method = nb::getattr(producer, is_neg, nb::none());
  if (!method.is_none() && method().is(Py_True)) {
    Raise(PyExc_BufferError, "the tensor has a negation pending; call its resolve_neg first");
  }
}

// ---- Ours ----

const Array& RequireArray(void* object) {
  const Array* array = MatchArray(static_cast<PyObject*>(object));
  if (array == nullptr) Raise(PyExc_TypeError, "this exchange API takes only a stridewise.Array");
  return *array;
}

sw_status* FindAllocator(DLDevice place, Handle<sw_device>& device) {
  if (place.device_type == kDLCPU && place.device_id == 0) {
    return sw_device_get("local-task", device.out());
  }
  for (int index = 0; place.device_type == kDLCUDA; ++index) {
    Handle<sw_device> candidate;
    sw_dlpack_device found{};
    sw_status* status = sw_device_get(("cuda:" + std::to_string(index)).c_str(), candidate.out());
    if (status == nullptr) status = LocateDevice(candidate.get(), &found);
    if (status != nullptr) {
      sw_status_release(status);
      break;
    }
    if (found.device_type == kDLCUDA && found.device_id == place.device_id) {
      device = std::move(candidate);
      return nullptr;
    }
  }
  return sw_status_create(SW_UNSUPPORTED,
                          "only the DLPack device (1, 0) can be allocated on, and CUDA's devices");
}

sw_status* TryAllocate(const DLTensor& prototype, DLManagedTensorVersioned** out) {
  if (prototype.dtype.lanes != 1) return sw_status_create(SW_WRONG_TYPE, "a dtype has one lane");
  Handle<sw_device> device;
  if (sw_status* status = FindAllocator(prototype.device, device)) return status;
  const sw_dtype dtype = SW_DTYPE(sw_dtype{prototype.dtype.code}, prototype.dtype.bits);
  Handle<sw_view> view;
  sw_status* status =
      sw_view_allocate(device.get(), dtype, prototype.ndim, prototype.shape, view.out());
  return status != nullptr ? status : sw_dlpack_export(view.get(), nullptr, 0, out);
}

// The one entry that may be called without the GIL.
int Allocate(DLTensor* prototype, DLManagedTensorVersioned** out, void* error_context,
             void (*set_error)(void* context, const char* kind, const char* message)) {
  *out = nullptr;
  sw_status* status = TryAllocate(*prototype, out);
  if (status == nullptr) return 0;
  const bool lacks_memory = sw_status_code(status) == SW_OUT_OF_MEMORY;
  set_error(error_context, lacks_memory ? "MemoryError" : "BufferError", sw_status_message(status));
  sw_status_release(status);
  return -1;
}

int ExportManaged(void* object, DLManagedTensorVersioned** out) {
  *out = nullptr;
  return ZeroOrRaised([&] { *out = ExportTensor(RequireArray(object), nullptr, 0).release(); });
}

int ImportManaged(DLManagedTensorVersioned* tensor, void** out) {
  *out = nullptr;
  return ZeroOrRaised(
      [&] { *out = ImportTensor(OwnedTensor(tensor), nullptr, 0).release().ptr(); });
}

int Describe(void* object, DLTensor* out) {
  return ZeroOrRaised([&] {
    const Array& array = RequireArray(object);
    const OwnedTensor tensor = ExportTensor(array, nullptr, SW_DLPACK_COPY_NEVER);
    if ((tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      Raise(PyExc_BufferError, "the array is read-only and a bare DLTensor cannot say so");
    }
    if (tensor->dl_tensor.device.device_type == kDLCUDA) {
      Raise(PyExc_BufferError,
            "a bare DLTensor has no deleter to say when CUDA's work on the array has been started; "
            "take a managed tensor");
    }
    *out = tensor->dl_tensor;
    // These last as long as the array does.
    out->shape = const_cast<int64_t*>(array.shape().data());
    out->strides = const_cast<int64_t*>(array.strides().data());
  });
}

// An export waits for its array, so there is no work for a consumer to follow. And whichever of
// CUDA's streams it uses, we wait for that.
int CurrentStream(DLDeviceType /*device_type*/, int32_t /*device_id*/, void** out) {
  *out = nullptr;
  return 0;
}

constexpr DLPackExchangeAPI kTable = {
    .header = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}},
    .managed_tensor_allocator = Allocate,
    .managed_tensor_from_py_object_no_sync = ExportManaged,
    .managed_tensor_to_py_object_no_sync = ImportManaged,
    .dltensor_from_py_object_no_sync = Describe,
    .current_work_stream = CurrentStream,
};

}  // namespace

int64_t StreamForImport(sw_dlpack_device place, sw_device* device) {
  int64_t stream = SW_DLPACK_NO_STREAM;
  if (place.device_type == kDLCPU) return stream;
  CheckExchange(WithoutGil([&] { return sw_dlpack_stream(&place, device, &stream); }));
  return stream;
}

OwnedTensor TakeThroughExchangeApi(nb::handle producer, sw_device* device) {
  const DLPackExchangeAPI* table = FindTable(producer.type());
  if (table == nullptr) return nullptr;
  RefusePendingNegation(producer);
  DLManagedTensorVersioned* taken = nullptr;
  if (table->managed_tensor_from_py_object_no_sync(producer.ptr(), &taken) != 0) {
    // __dlpack__ may do better, by a copy, or else gives the exception that the standard names.
    PyErr_Clear();
    return nullptr;
  }
  OwnedTensor tensor(taken);
  if (tensor != nullptr &&
      (NeedsMethod(producer, *tensor) || !IsInOrder(*table, tensor->dl_tensor.device, device))) {
    tensor.reset();
  }
  return tensor;
}

void BindExchangeApi(ArrayClass& type) {
  type.attr(kAttribute) =
      Own(PyCapsule_New(const_cast<DLPackExchangeAPI*>(&kTable), kCapsuleName, nullptr));
}

}  // namespace sw::python
