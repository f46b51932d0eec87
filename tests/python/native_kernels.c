/* Host kernels for tests/python/test_native.py. */

#include <stridewise/native_kernel.h>

/* NOLINTBEGIN(readability-identifier-naming): named as on the other drivers */

/* const float32* x, float32* out, float32 a, int32 n */
SW_EXPORT void axpy(void* const* arguments, int64_t first, int64_t end) {
  const float* x = arguments[0];
  float* out = arguments[1];
  const float a = *(const float*)arguments[2];
  const int32_t n = *(const int32_t*)arguments[3];
  for (int64_t i = first; i < end && i < n; ++i) out[i] += a * x[i];
}

/* int64* starts, int8 a, uint64 b, float64 c, bool d, float64* numbers */
SW_EXPORT void report(void* const* arguments, int64_t first, int64_t end) {
  int64_t* starts = arguments[0];
  double* numbers = arguments[5];
  for (int64_t i = first; i < end; ++i) starts[i] = first;
  if (first > 0) return;
  numbers[0] = *(const int8_t*)arguments[1];
  numbers[1] = (double)*(const uint64_t*)arguments[2];
  numbers[2] = *(const double*)arguments[3];
  numbers[3] = *(const uint8_t*)arguments[4];
}

/* NOLINTEND(readability-identifier-naming) */
