// Python's buffer protocol: arrays of other objects' memory, and arrays that lend their own.
#ifndef STRIDEWISE_PYTHON_BINDINGS_BUFFER_PROTOCOL_H_
#define STRIDEWISE_PYTHON_BINDINGS_BUFFER_PROTOCOL_H_

#include "python/bindings/support.h"

namespace sw::python {

// Raises TypeError for an array of numpy.ma, which would lend its data without its mask.
void RefuseMaskedArray(nb::handle value);

// An object's memory. Made and destroyed with the GIL held.
class BorrowedMemory {
 public:
  BorrowedMemory(nb::handle owner, int request) {
    RefuseMaskedArray(owner);
    if (PyObject_GetBuffer(owner.ptr(), &buffer_, request) < 0) nb::raise_python_error();
  }
  BorrowedMemory(const BorrowedMemory&) = delete;
  BorrowedMemory& operator=(const BorrowedMemory&) = delete;
  ~BorrowedMemory() { PyBuffer_Release(&buffer_); }

  const Py_buffer& operator*() const { return buffer_; }
  const Py_buffer* operator->() const { return &buffer_; }

 private:
  Py_buffer buffer_{};
};

// `device` and `flags` are those of sw_dlpack_import.
nb::object ImportBuffer(nb::handle owner, sw_device* device, uint32_t flags);

void AddBufferSlots(std::vector<PyType_Slot>& slots);

// NumPy asks for a buffer, ignores any error and then calls __array__, which must call this. A late
// error of the device, such as a bad index, comes only once and would otherwise be lost.
void RaiseIgnoredBufferFailure();

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_BUFFER_PROTOCOL_H_
