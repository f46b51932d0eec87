// DLPack's C exchange API, `__dlpack_c_exchange_api__`: ours, and that of other libraries.
#ifndef STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_
#define STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_

#include "python/bindings/dlpack.h"

namespace sw::python {

// As __dlpack__ numbers it.
inline constexpr int64_t kCudaDefaultStream = 1;

// As sw_dlpack_stream.
int64_t StreamForImport(sw_dlpack_device place, sw_device* device);

// The producer's tensor, if an import onto `device` needs nothing done to follow the producer's
// work. Null where only __dlpack__ will do.
OwnedTensor TakeThroughExchangeApi(nb::handle producer, sw_device* device);

void BindExchangeApi(ArrayClass& type);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DLPACK_API_H_
