// Arrays lend host memory through Python's buffer protocol.

#include <dlpack/dlpack.h>

#include <memory>
#include <vector>

#include "python/bindings/buffer_protocol.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/dtype.h"
#include "python/bindings/pytorch.h"

namespace sw::python {
namespace {

const char* FormatOf(sw_dtype dtype) {
  // As NumPy spells them, so that it sees its int64 rather than its longlong.
  constexpr bool kIsLongWide = sizeof(long) == sizeof(int64_t);
  switch (dtype) {
    case SW_BOOL: return "?";
    case SW_INT8: return "b";
    case SW_INT16: return "h";
    case SW_INT32: return "i";
    case SW_INT64: return kIsLongWide ? "l" : "q";
    case SW_UINT8: return "B";
    case SW_UINT16: return "H";
    case SW_UINT32: return "I";
    case SW_UINT64: return kIsLongWide ? "L" : "Q";
    case SW_FLOAT16: return "e";
    case SW_FLOAT32: return "f";
    case SW_FLOAT64: return "d";
    case SW_COMPLEX64: return "Zf";
    case SW_COMPLEX128: return "Zd";
    default:
      Raise(PyExc_BufferError, "the buffer protocol has no format for %s; use DLPack or tobytes",
            DTypeName(dtype));
  }
}

// What a Py_buffer points to.
struct Lent {
  OwnedTensor tensor;
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
};

bool Has(int request, int flags) { return (request & flags) == flags; }

void CheckRequest(const Py_buffer& buffer, int request) {
  if (Has(request, PyBUF_WRITABLE) && buffer.readonly != 0) {
    Raise(PyExc_BufferError, "the array is read-only");
  }
  const auto require = [&](bool is_asked, char order, const char* name) {
    if (is_asked && PyBuffer_IsContiguous(&buffer, order) == 0) {
      Raise(PyExc_BufferError, "the array is not %s", name);
    }
  };
  require(!Has(request, PyBUF_STRIDES) || Has(request, PyBUF_C_CONTIGUOUS), 'C', "C-contiguous");
  require(Has(request, PyBUF_F_CONTIGUOUS), 'F', "Fortran-contiguous");
  require(Has(request, PyBUF_ANY_CONTIGUOUS), 'A', "contiguous");
}

Py_buffer Lend(const Array& array, int request) {
  if (!array.on_host()) {
    Raise(PyExc_BufferError, "an array on %s is not in host memory; use to_device or tobytes",
          DeviceName(array.device()));
  }
  // A consumer that asks for no format reads bytes, which every dtype has.
  const char* format = Has(request, PyBUF_FORMAT) ? FormatOf(array.dtype()) : nullptr;
  const int64_t item_size = ItemSize(array.dtype());
  const sw_dlpack_device host = {kDLCPU, 0};
  auto lent = std::make_unique<Lent>(
      ExportTensor(array, &host, SW_DLPACK_COPY_NEVER | SW_DLPACK_NEGATIVE_STRIDES));
  const DLTensor& tensor = lent->tensor->dl_tensor;
  lent->shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  lent->strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  for (Py_ssize_t& stride : lent->strides) stride *= item_size;
  Py_buffer buffer = {
      // Consumers take a null address for a failure, even of no bytes.
      .buf = tensor.data != nullptr ? tensor.data : lent.get(),
      .len = array.size() * item_size,
      .itemsize = item_size,
      .readonly = (lent->tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 ? 1 : 0,
      .ndim = tensor.ndim,
      .format = const_cast<char*>(format),
      .shape = lent->shape.data(),
      .strides = lent->strides.data()};
  CheckRequest(buffer, request);
  if (!Has(request, PyBUF_STRIDES)) buffer.strides = nullptr;
  if (!Has(request, PyBUF_ND)) {
    buffer.ndim = 1;
    buffer.shape = nullptr;
  }
  buffer.internal = lent.release();
  return buffer;
}

// Why the thread's last request for a buffer failed, unless it was simply refused.
thread_local PyObject* last_failure = nullptr;

int GetBuffer(PyObject* self, Py_buffer* buffer, int request) {
  buffer->obj = nullptr;
  Py_CLEAR(last_failure);
  if (!Has(request, PyBUF_FORMAT) && IsPytorchAskingForBuffer()) {
    PyErr_SetString(PyExc_BufferError, "PyTorch would read raw bytes; use torch.from_dlpack");
    return -1;
  }
  const int result = ZeroOrRaised([&] {
    *buffer = Lend(Unwrap(self), request);
    buffer->obj = Py_NewRef(self);
  });
  if (result != 0 && PyErr_ExceptionMatches(PyExc_BufferError) == 0) {
    last_failure = PyErr_GetRaisedException();
    PyErr_SetRaisedException(Py_NewRef(last_failure));
  }
  return result;
}

void ReleaseBuffer(PyObject* /*self*/, Py_buffer* buffer) {
  delete static_cast<Lent*>(buffer->internal);
}

}  // namespace

void RaiseIgnoredBufferFailure() {
  if (last_failure == nullptr) return;
  PyErr_SetRaisedException(std::exchange(last_failure, nullptr));
  nb::raise_python_error();
}

void AddBufferSlots(std::vector<PyType_Slot>& slots) {
  slots.push_back(Slot(Py_bf_getbuffer, GetBuffer));
  slots.push_back(Slot(Py_bf_releasebuffer, ReleaseBuffer));
}

}  // namespace sw::python
