// The Python side of DLPack: capsules in and out, and conversion to NumPy.
#ifndef STRIDEWISE_PYTHON_BINDINGS_DLPACK_H_
#define STRIDEWISE_PYTHON_BINDINGS_DLPACK_H_

#include <memory>
#include <optional>

#include "python/bindings/array.h"

namespace sw::python {

// The SW_DLPACK_ flags for a `copy` keyword.
uint32_t CopyFlags(std::optional<bool> copy);
// Whether an import will copy, and so may take long.
bool ImportCopies(sw_device* device, uint32_t flags);
// Where a device's new arrays lie. It needs no GIL.
sw_status* LocateDevice(sw_device* device, sw_dlpack_device* out_place);
// As Check, but a refused exchange is a BufferError.
void CheckExchange(sw_status* status);

// Runs the body of a C callback that reports failure as -1 and a Python exception.
template <typename Body>
int ZeroOrRaised(Body body) noexcept {
  try {
    body();
    return 0;
  } catch (...) {
    SetPythonError();
    return -1;
  }
}

struct TensorDeleter {
  void operator()(DLManagedTensorVersioned* tensor) const;
};
// Destroyed with the GIL held.
using OwnedTensor = std::unique_ptr<DLManagedTensorVersioned, TensorDeleter>;

// `device` and `flags` are those of sw_dlpack_export and sw_dlpack_import.
OwnedTensor ExportTensor(const Array& array, const sw_dlpack_device* device, uint32_t flags);
nb::object ImportTensor(OwnedTensor tensor, sw_device* device, uint32_t flags);

// Imports any object with __dlpack__, an Array too. A null device leaves it where it is.
nb::object ImportDLPack(nb::handle producer, sw_device* device, std::optional<bool> copy);

void BindDLPack(nb::module_& module, ArrayClass& type);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DLPACK_H_
