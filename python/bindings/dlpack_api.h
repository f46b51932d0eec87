// DLPack's C exchange API, `__dlpack_c_exchange_api__`: ours, and that of other libraries.
#ifndef STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_
#define STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_

#include "python/bindings/dlpack.h"

namespace sw::python {

// The producer's host memory; null where only __dlpack__ will do.
OwnedTensor TakeThroughExchangeApi(nb::handle producer);

void BindExchangeApi(ArrayClass& type);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_
