// The DType class, and the other spellings of a dtype.
#ifndef STRIDEWISE_PYTHON_BINDINGS_DTYPE_H_
#define STRIDEWISE_PYTHON_BINDINGS_DTYPE_H_

#include <optional>
#include <string_view>

#include "python/bindings/support.h"

namespace sw::python {

// The one Python object of a dtype.
nb::object WrapDType(sw_dtype dtype);
// Understands a DType, a NumPy dtype or scalar type, and Python's number types, but not names.
std::optional<sw_dtype> MatchDType(nb::handle value);
// Understands "f4", "<f4", "f" and "single", but not "float32", which is the core's name.
std::optional<sw_dtype> MatchNumpySpelling(std::string_view text);
// Understands all of these, and raises TypeError for anything else.
sw_dtype ToDType(nb::handle value);

const char* DTypeName(sw_dtype dtype);
inline int64_t ItemSize(sw_dtype dtype) { return SW_DTYPE_BITS(dtype) / 8; }
inline bool IsIntegral(sw_dtype dtype) { return SW_DTYPE_CODE(dtype) <= SW_DTYPE_CODE(SW_UINT8); }
inline bool IsUnsigned(sw_dtype dtype) { return SW_DTYPE_CODE(dtype) == SW_DTYPE_CODE(SW_UINT8); }
inline bool IsInexact(sw_dtype dtype) { return dtype != SW_BOOL && !IsIntegral(dtype); }
inline bool IsComplex(sw_dtype dtype) { return dtype == SW_COMPLEX64 || dtype == SW_COMPLEX128; }

inline bool IsFloat8(sw_dtype dtype) {
  return dtype >= SW_FLOAT8_E3M4 && dtype <= SW_FLOAT8_E8M0FNU;
}

// False for a dtype of 64-bit numbers that the device cannot compute with.
bool IsWideEnough(sw_device* device, sw_dtype dtype);

// Whether it takes the package ml_dtypes to give NumPy the dtype.
inline bool NumpyLacks(sw_dtype dtype) { return dtype == SW_BFLOAT16 || IsFloat8(dtype); }
nb::object ToNumpyDType(sw_dtype dtype);

void BindDType(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DTYPE_H_
