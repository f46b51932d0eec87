// The mock's cuSOLVER. Like the real one, it gives wrong results for the spectrum of a matrix that
// is nearly singular: eigenvectors of the wrong length, and singular values that it has perturbed.

#include <algorithm>
#include <complex>

#include "tests/plugins/cuda/mock/libraries.h"

namespace mock {
namespace {

using Solver = LibraryHandle*;

constexpr size_t kSolverWorkspace = 512;
// LAPACK's own workspaces, which are enough for the tests' matrices.
constexpr int kLapackElements = 1 << 16;
using Scratch = std::vector<std::complex<double>>;

int AnswerBytes(size_t* on_device, size_t* on_host) {
  *on_device = kSolverWorkspace;
  *on_host = 16;
  return 0;
}

int AnswerElements(int type, int* elements) {
  *elements = static_cast<int>(kSolverWorkspace / SizeOf(type));
  if (controls.solver_elements != 0) *elements = static_cast<int>(controls.solver_elements);
  return 0;
}

// `workspace` is optional.
int Solve(Solver solver, void* workspace, int* info, std::vector<Bytes> memory,
          const std::function<void()>& run) {
  return Call(__func__, [&] {
    Workspace(Use(solver).stream, workspace, workspace != nullptr ? kSolverWorkspace : 0);
    memory.push_back({info, sizeof *info});
    EnqueueCall(solver->stream, memory, run);
  });
}

int Int(int64_t number) { return static_cast<int>(number); }

bool IsNearlySingular(int real, const void* values, int64_t n) {
  std::vector<double> sizes(n);
  for (int64_t i = 0; i < n; ++i) {
    sizes[i] = std::abs(real == kDouble ? static_cast<const double*>(values)[i]
                                        : static_cast<const float*>(values)[i]);
  }
  return std::ranges::min(sizes) <= 1e-5 * std::ranges::max(sizes);
}

// A library need not scale the numbers of which it takes a norm.
void SpoilIfSquaresOverflow(int type, void* numbers, int64_t count) {
  const auto spoil = [&](auto* parts) {
    for (int64_t i = 0; i < (IsComplex(type) ? 2 : 1) * count; ++i) {
      if (std::isinf(parts[i] * parts[i])) parts[i] = NAN;
    }
  };
  type == kFloat || type == kComplex ? spoil(static_cast<float*>(numbers))
                                     : spoil(static_cast<double*>(numbers));
}

// LAPACK gives V^H.
void MakeAdjoint(int type, void* matrix, int64_t n) {
  auto* bytes = static_cast<uint8_t*>(matrix);
  const size_t size = SizeOf(type);
  for (int64_t i = 0; i < n * n; ++i) {
    uint8_t* element = bytes + (i * size);
    if (i % n < i / n)
      std::swap_ranges(element, element + size, bytes + (((i % n * n) + (i / n)) * size));
  }
  for (int64_t i = 1; IsComplex(type) && i <= n * n; ++i) bytes[(i * size) - 1] ^= 0x80;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter): the names are NVIDIA's.

MOCK_EXPORT int cusolverDnCreate(Solver* solver) { return CreateHandle(solver); }
MOCK_EXPORT int cusolverDnDestroy(Solver solver) { return DestroyHandle(solver); }
MOCK_EXPORT int cusolverDnCreateParams(Object** options) { return CreateHandle(options); }
MOCK_EXPORT int cusolverDnDestroyParams(Object* options) { return DestroyHandle(options); }
MOCK_EXPORT int cusolverDnSetStream(Solver solver, Stream* stream) {
  return SetStream(solver, stream);
}

MOCK_EXPORT int cusolverDnXpotrf_bufferSize(Solver, Object*, int, int64_t, int, void*, int64_t, int,
                                            size_t* on_device, size_t* on_host) {
  return AnswerBytes(on_device, on_host);
}

MOCK_EXPORT int cusolverDnXpotrf(Solver solver, Object*, int is_upper, int64_t n, int type, void* a,
                                 int64_t lda, int, void* workspace, size_t, void*, size_t,
                                 int* info) {
  return Solve(solver, workspace, info, {Matrix(type, a, lda, n)}, [=] {
    Lapack(type, "potrf", is_upper != 0 ? "U" : "L", Int(n), a, Int(lda), info);
  });
}

MOCK_EXPORT int cusolverDnXgeqrf_bufferSize(Solver, Object*, int64_t, int64_t, int, void*, int64_t,
                                            int, void*, int, size_t* on_device, size_t* on_host) {
  return AnswerBytes(on_device, on_host);
}

MOCK_EXPORT int cusolverDnXgeqrf(Solver solver, Object*, int64_t m, int64_t n, int type, void* a,
                                 int64_t lda, int, void* taus, int, void* workspace, size_t, void*,
                                 size_t, int* info) {
  return Solve(solver, workspace, info,
               {Matrix(type, a, lda, n), Matrix(type, taus, std::min(m, n), 1)}, [=] {
                 SpoilIfSquaresOverflow(type, a, lda * n);
                 Lapack(type, "geqrf", Int(m), Int(n), a, Int(lda), taus,
                        Scratch(kLapackElements).data(), kLapackElements, info);
               });
}

MOCK_EXPORT int cusolverDnXsyevd_bufferSize(Solver, Object*, int, int, int64_t, int, void*, int64_t,
                                            int, void*, int, size_t* on_device, size_t* on_host) {
  return AnswerBytes(on_device, on_host);
}

MOCK_EXPORT int cusolverDnXsyevd(Solver solver, Object*, int wants_vectors, int is_upper, int64_t n,
                                 int type, void* a, int64_t lda, int real, void* values, int,
                                 void* workspace, size_t, void*, size_t, int* info) {
  return Solve(solver, workspace, info, {Matrix(type, a, lda, n), Matrix(real, values, n, 1)}, [=] {
    const auto call = [&](const char* name, auto... last) {
      Lapack(type, name, wants_vectors != 0 ? "V" : "N", is_upper != 0 ? "U" : "L", Int(n), a,
             Int(lda), values, Scratch(kLapackElements).data(), kLapackElements, last...);
    };
    IsComplex(type) ? call("heev", Scratch(kLapackElements).data(), info) : call("syev", info);
    if (IsNearlySingular(real, values, n)) std::memset(a, 0x3E, SizeOf(type));
  });
}

MOCK_EXPORT int cusolverDnXsyevBatched_bufferSize(Solver, Object*, int, int, int64_t, int, void*,
                                                  int64_t, int, void*, int, size_t* on_device,
                                                  size_t* on_host, int64_t) {
  return AnswerBytes(on_device, on_host);
}

MOCK_EXPORT int cusolverDnXsyevBatched(Solver solver, Object* options, int wants_vectors,
                                       int is_upper, int64_t n, int type, char* a, int64_t lda,
                                       int real, char* values, int, void* workspace, size_t, void*,
                                       size_t, int* info, int64_t batch) {
  int status = 0;
  for (int64_t i = 0; i < batch && status == 0; ++i) {
    status = cusolverDnXsyevd(
        solver, options, wants_vectors, is_upper, n, type, a + (i * lda * n * SizeOf(type)), lda,
        real, values + (i * n * SizeOf(real)), type, workspace, 0, nullptr, 0, info + i);
  }
  return status;
}

MOCK_EXPORT int cusolverDnXgesvdp_bufferSize(Solver, Object*, int, int, int64_t, int64_t, int,
                                             void*, int64_t, int, void*, int, void*, int64_t, int,
                                             void*, int64_t, int, size_t* on_device,
                                             size_t* on_host) {
  return AnswerBytes(on_device, on_host);
}

MOCK_EXPORT int cusolverDnXgesvdp(Solver solver, Object*, int wants_vectors, int is_reduced,
                                  int64_t m, int64_t n, int type, void* a, int64_t lda, int real,
                                  void* values, int, void* u, int64_t ldu, int, void* v,
                                  int64_t ldv, int, void* workspace, size_t, void*, size_t,
                                  int* info, double* perturbation) {
  const std::vector<Bytes> memory = {Matrix(type, a, lda, n), Matrix(real, values, n, 1),
                                     Matrix(type, u, ldu, is_reduced != 0 ? n : m),
                                     Matrix(type, v, ldv, n)};
  const int status = Solve(solver, workspace, info, memory, [=] {
    const char* of_u = is_reduced != 0 ? "S" : "A";
    const char* job = wants_vectors != 0 ? of_u : "N";
    const auto call = [&](auto... last) {
      Lapack(type, "gesvd", job, job, Int(m), Int(n), a, Int(lda), values, u, Int(ldu), v, Int(ldv),
             Scratch(kLapackElements).data(), kLapackElements, last...);
    };
    IsComplex(type) ? call(Scratch(kLapackElements).data(), info) : call(info);
    if (wants_vectors != 0) MakeAdjoint(type, v, n);
    // It does not always say so.
    *perturbation = IsNearlySingular(real, values, n) && real == kFloat ? 0.01 : 0;
    if (IsNearlySingular(real, values, n)) std::memset(values, 0x3F, n * SizeOf(real));
  });
  return status != 0 ? status : Call(__func__, [&] { Finish({solver->stream->last}); });
}

#define MOCK_TYPED_SOLVERS(LETTER, TYPE, ORGQR)                                                    \
  MOCK_EXPORT int cusolverDn##LETTER##getrf_bufferSize(Solver, int, int, void*, int,               \
                                                       int* elements) {                            \
    return AnswerElements(TYPE, elements);                                                         \
  }                                                                                                \
  MOCK_EXPORT int cusolverDn##LETTER##getrf(Solver solver, int m, int n, void* a, int lda,         \
                                            void* workspace, int* pivots, int* info) {             \
    return Solve(solver, workspace, info,                                                          \
                 {Matrix(TYPE, a, lda, n), {pivots, sizeof(int) * std::min(m, n)}},                \
                 [=] { Lapack(TYPE, "getrf", m, n, a, lda, pivots, info); });                      \
  }                                                                                                \
  MOCK_EXPORT int cusolverDn##LETTER##getrs(Solver solver, int transposes, int n, int columns,     \
                                            void* a, int lda, int* pivots, void* b, int ldb,       \
                                            int* info) {                                           \
    return Solve(solver, nullptr, info, {Matrix(TYPE, a, lda, n), Matrix(TYPE, b, ldb, columns)},  \
                 [=] {                                                                             \
                   Lapack(TYPE, "getrs", transposes != 0 ? "T" : "N", n, columns, a, lda, pivots,  \
                          b, ldb, info);                                                           \
                 });                                                                               \
  }                                                                                                \
  MOCK_EXPORT int cusolverDn##LETTER##ORGQR##_bufferSize(Solver, int, int, int, void*, int, void*, \
                                                         int* elements) {                          \
    return AnswerElements(TYPE, elements);                                                         \
  }                                                                                                \
  MOCK_EXPORT int cusolverDn##LETTER##ORGQR(Solver solver, int m, int n, int k, void* a, int lda,  \
                                            void* taus, void* workspace, int, int* info) {         \
    return Solve(solver, workspace, info, {Matrix(TYPE, a, lda, n), Matrix(TYPE, taus, k, 1)},     \
                 [=] {                                                                             \
                   Lapack(TYPE, #ORGQR, m, n, k, a, lda, taus, Scratch(kLapackElements).data(),    \
                          kLapackElements, info);                                                  \
                 });                                                                               \
  }
MOCK_FOR_EACH_TYPE(MOCK_TYPED_SOLVERS)

// NOLINTEND(readability-identifier-naming,readability-named-parameter)

}  // namespace mock
