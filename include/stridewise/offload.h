/* Whole ops that a driver may take for a library of its own, through offload_create in plugin.h.
 *
 * The core offers an op when it makes a plan. A driver that takes it returns an executable for
 * exactly those dtypes, shapes and strides, and otherwise the core's kernels run. The executable is
 * destroyed by executable_destroy, and runs as an SW_COMMAND_DISPATCH of one workgroup:
 *
 * - It has a binding for each tensor, which begins at its first element. One more follows if the
 *   driver has asked for a workspace. That is aligned to 16 bytes, and its contents are arbitrary.
 * - It has no constants, unless the op says so.
 * - It is ordered as any dispatch is. Runs may be unfinished on several queues at once, each with
 *   its own workspace. None is ever part of a recording, or split to keep a batch short.
 * - Its results are those of the core's kernels but for rounding, and the same on every run.
 *   Compute in the tensors' own precision, and sum half floats in float32. Bad numbers are no
 *   failure: an op must end, and a NaN must not spread to other members of a batch.
 *
 * A name fixes an op's meaning for good, so decline the names that you do not know. Later versions
 * may append fields and flags, but only such as a driver may ignore. */
#ifndef STRIDEWISE_OFFLOAD_H_
#define STRIDEWISE_OFFLOAD_H_

#include "stridewise/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* No extent is 0 and no stride is negative. That of an axis of extent 1 may be anything else. A
 * tensor that is written shares no element with another, or with itself. */
typedef struct sw_offload_tensor {
  uint32_t struct_size;
  sw_dtype dtype;
  uint32_t access; /* SW_ACCESS_ bits; without SW_ACCESS_WRITE, not a bit of it may change */
  uint32_t rank;
  const int64_t* shape;
  const int64_t* strides; /* in elements */
  /* A power of two that divides the first element's address; at least the size of a real part. */
  uint64_t alignment;
} sw_offload_tensor;

/* Take the op if you can, even where the core would be faster. `stridewise check` asks so. */
#define SW_OFFLOAD_FLAG_ALWAYS 1U

/* Valid only during offload_create. */
typedef struct sw_offload_request {
  uint32_t struct_size;
  uint32_t flags;
  const char* name;
  const void* parameters; /* the struct that the op names, or NULL */
  const sw_offload_tensor* const* tensors;
  uint64_t tensor_count;
  /* The core's kernels would also do some neighbouring elementwise work. If the op is taken,
   * further kernels read and write about so many bytes for that, which the driver's gain must
   * outweigh. */
  uint64_t extra_bytes;
} sw_offload_request;

typedef struct sw_offload_answer {
  uint32_t struct_size;
  uint32_t reserved; /* 0 */
  sw_driver_executable* executable;
  uint64_t workspace_bytes;
  const char* library; /* valid for good, or NULL; explanations and timelines show it */
} sw_offload_answer;

/* ---- Products and layers, of real floats ---- */

/* c = a b, for a (batch..., m, k), b (batch..., k, n) and c (batch..., m, n). There is at least one
 * axis of the batch, and m, n and k exceed 1. The matrices of c are row-major, and those of a and b
 * are row-major or column-major, all with any gaps between their lines. The three have one dtype,
 * except that halves may give float32. A complex product comes as a real one. */
#define SW_OFFLOAD_MATMUL "matmul-v1"

/* x (batch, channels, ...) and w (filters, channels / groups, ...) give y (batch, filters, ...),
 * with 1 to 3 spatial axes and dtypes as for a product. Along each of those axes, tap t of result i
 * takes the element i * stride + t * dilation - padding, which is 0 outside x. */
#define SW_OFFLOAD_CONVOLUTION "convolution-v1"
typedef struct sw_offload_convolution {
  uint32_t struct_size;
  uint32_t groups;
  int64_t strides[3];
  int64_t dilations[3];
  int64_t padding[3];
} sw_offload_convolution;

/* q (batch..., queries, d), k (batch..., keys, d) and v (batch..., keys, e) give
 * y (batch..., queries, e) = softmax(scale q k^T + mask) v. The four have one dtype, and heads that
 * share their keys have a stride of 0 there. The scale is the one constant, a float64.
 *
 * The mask (batch..., queries, keys) is an optional fifth tensor, of any float dtype, or of bools
 * that hide a key where they are 0. A query that sees no key gives zeros. */
#define SW_OFFLOAD_ATTENTION "attention-v1"
typedef struct sw_offload_attention {
  uint32_t struct_size;
  uint32_t is_causal; /* query i sees only the keys up to i */
} sw_offload_attention;

/* ---- Fourier transforms ---- */

/* x gives y, unscaled. Both are dense and row-major, of shape (outer, signal..., inner), where the
 * transform is over the signal's axes and the other two are batches. If one of the tensors is real,
 * the other has n / 2 + 1 frequencies for the n samples of the signal's last axis. A real y has one
 * such axis; x is then writable, and is real at the frequencies 0 and n / 2. */
#define SW_OFFLOAD_FFT "fft-v1"
typedef struct sw_offload_fft {
  uint32_t struct_size;
  uint32_t is_inverse; /* the exponent is positive */
} sw_offload_fft;

/* ---- Linear algebra, in LAPACK's manner ----
 *
 * Each tensor has one more axis in front, for the batch, and is dense with column-major matrices.
 * The numbers are of one of float32, float64, complex64 and complex128. `info` is one int32 for
 * each matrix, to be set to 0, or to anything else if that matrix has no result. */

/* potrf: a (n, n), info. Overwrites the lower triangle with its factor. The other may change. */
#define SW_OFFLOAD_CHOLESKY "cholesky-v1"
/* getrf: a (m, n), pivots (min(m, n)). The pivots are int32 and count from 1. A singular matrix is
 * factored all the same, with a zero on the diagonal. */
#define SW_OFFLOAD_LU "lu-v1"
/* getrs: a (n, n) and pivots (n) as above, b (n, columns). Overwrites b with the solutions. */
#define SW_OFFLOAD_LU_SOLVE "lu-solve-v1"

/* trsm: a (n, n), b (n, columns). Overwrites b with the solutions, and reads one triangle of a. */
#define SW_OFFLOAD_TRIANGULAR_SOLVE "triangular-solve-v1"
typedef struct sw_offload_triangular_solve {
  uint32_t struct_size;
  uint32_t is_lower;
  uint32_t has_unit_diagonal; /* which is then not read */
} sw_offload_triangular_solve;

/* geqrf and orgqr: a (m, n), and optionally q (m, m) or (m, min(m, n)). Overwrites a with anything
 * whose upper triangle is R, with a real diagonal. */
#define SW_OFFLOAD_QR "qr-v1"

/* The next two get only finite numbers, whose largest part in each matrix is 0 or about 1. The core
 * waits for them, and starts again with its own kernels if an info is not 0, or if the residuals or
 * the vectors' orthogonality are poor. So it asks for the vectors even when the user does not. */

/* syevd: a (n, n), info, values (n). Reads the lower triangle, and overwrites a with the vectors as
 * its columns. The values are real and ascend. */
#define SW_OFFLOAD_EIGH "eigh-v1"
/* gesvd: a (m, n) with m >= n, info, values (n), u (m, m) or (m, n), and v (n, n), for which
 * a = u diag(values) v^H. May overwrite a. The values are real and descend. */
#define SW_OFFLOAD_SVD "svd-v1"

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_OFFLOAD_H_ */
