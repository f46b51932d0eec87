// The mock's cuBLASLt, and cuBLAS's triangular solver.

#include <bit>

#include "tests/plugins/cuda/mock/libraries.h"

namespace mock {

// A product, a layout or a preference.
struct Descriptor : Object {
  std::map<int, int64_t> attributes;
  int type = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 0;

  int64_t Get(int attribute, int64_t otherwise = 0) const {
    return attributes.contains(attribute) ? attributes.at(attribute) : otherwise;
  }
  int64_t batch() const { return Get(5, 1); }
  int64_t IndexOf(int64_t member, int64_t row, int64_t column, bool transposes = false) const {
    return (member * Get(6)) + (transposes ? column + (row * leading) : row + (column * leading));
  }
  Bytes At(const void* address) const {
    return {address, (IndexOf(batch() - 1, rows - 1, columns - 1) + 1) * SizeOf(type)};
  }
};

namespace {

constexpr size_t kProductWorkspace = 1000;

double LoadReal(int type, const void* array, int64_t i) {
  if (type == kDouble) return static_cast<const double*>(array)[i];
  if (type == kFloat) return static_cast<const float*>(array)[i];
  if (type == kHalf) return static_cast<const _Float16*>(array)[i];
  return std::bit_cast<float>(uint32_t{static_cast<const uint16_t*>(array)[i]} << 16);
}

void StoreReal(int type, void* array, int64_t i, double value) {
  if (type == kDouble) static_cast<double*>(array)[i] = value;
  if (type == kFloat) static_cast<float*>(array)[i] = static_cast<float>(value);
  if (type == kHalf) static_cast<_Float16*>(array)[i] = static_cast<_Float16>(value);
  if (type == kBfloat) {
    static_cast<uint16_t*>(array)[i] =
        (std::bit_cast<uint32_t>(static_cast<float>(value)) + 0x8000) >> 16;
  }
}

// `sizes` has those of the attributes that are known.
int SetAttribute(Descriptor* descriptor, int attribute, const void* value, size_t size,
                 const std::map<int, size_t>& sizes) {
  return Call(__func__, [&] {
    Require(sizes.at(attribute) == size, "the attribute has another size");
    std::memcpy(&Use(descriptor).attributes[attribute], value, size);
  });
}

int SolveTriangular(int type, LibraryHandle* handle, int side, int is_upper, int transposes,
                    int has_unit_diagonal, int m, int n, const void* alpha, const void* a, int lda,
                    void* b, int ldb) {
  return Call(__func__, [&] {
    Require(side == 0 && transposes == 0, "the mock solves only a x = b");
    std::array<double, 2> factor{};
    std::memcpy(factor.data(), alpha, SizeOf(type));
    EnqueueCall(Use(handle).stream, {Matrix(type, a, lda, m), Matrix(type, b, ldb, n)}, [=] {
      Lapack(type, "trsm", "L", is_upper != 0 ? "U" : "L", "N", has_unit_diagonal != 0 ? "U" : "N",
             m, n, factor, a, lda, b, ldb);
    });
  });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.

MOCK_EXPORT int cublasLtCreate(LibraryHandle** handle) { return CreateHandle(handle); }
MOCK_EXPORT int cublasLtDestroy(LibraryHandle* handle) { return DestroyHandle(handle); }
MOCK_EXPORT int cublasLtMatmulPreferenceCreate(Descriptor** made) { return CreateHandle(made); }
MOCK_EXPORT int cublasLtMatmulPreferenceDestroy(Descriptor* made) { return DestroyHandle(made); }
MOCK_EXPORT int cublasLtMatmulDescDestroy(Descriptor* made) { return DestroyHandle(made); }
MOCK_EXPORT int cublasLtMatrixLayoutDestroy(Descriptor* made) { return DestroyHandle(made); }

MOCK_EXPORT int cublasLtMatmulDescCreate(Descriptor** made, int compute_type, int scale_type) {
  return Call(__func__, [&] {
    Require(compute_type == (scale_type == kDouble ? 70 : 68), "the sums would lose precision");
    (*made = Create<Descriptor>())->type = scale_type;
  });
}

MOCK_EXPORT int cublasLtMatrixLayoutCreate(Descriptor** made, int type, int64_t rows,
                                           int64_t columns, int64_t leading) {
  return Call(__func__, [&] {
    Require(leading >= rows, "the columns overlap");
    Descriptor& layout = *(*made = Create<Descriptor>());
    std::tie(layout.type, layout.rows, layout.columns, layout.leading) =
        std::tie(type, rows, columns, leading);
  });
}

MOCK_EXPORT int cublasLtMatmulDescSetAttribute(Descriptor* of, int key, const void* value,
                                               size_t size) {
  return SetAttribute(of, key, value, size, {{3, 4}, {4, 4}});
}

MOCK_EXPORT int cublasLtMatrixLayoutSetAttribute(Descriptor* of, int key, const void* value,
                                                 size_t size) {
  return SetAttribute(of, key, value, size, {{5, 4}, {6, 8}});
}

MOCK_EXPORT int cublasLtMatmulPreferenceSetAttribute(Descriptor* of, int key, const void* value,
                                                     size_t size) {
  return SetAttribute(of, key, value, size, {{1, 8}, {3, 4}, {5, 4}, {6, 4}, {7, 4}, {8, 4}});
}

// The algorithm holds the alignments that were promised, and the size of its workspace follows it.
MOCK_EXPORT int cublasLtMatmulAlgoGetHeuristic(LibraryHandle* handle, Descriptor* /*product*/,
                                               Descriptor* /*a*/, Descriptor* /*b*/,
                                               Descriptor* /*c*/, Descriptor* /*d*/,
                                               Descriptor* preference, int /*wanted*/,
                                               uint64_t* result, int* found) {
  return Call(__func__, [&] {
    Use(handle);
    Require(Use(preference).Get(3, 7) == 2, "partial sums could be added in the result's type");
    for (int i = 0; i < 4; ++i) result[i] = preference->Get(5 + i, 256);
    result[8] = kProductWorkspace;
    *found = 1;
  });
}

MOCK_EXPORT int cublasLtMatmul(LibraryHandle* handle, Descriptor* product, const void* alpha,
                               const void* a, Descriptor* of_a, const void* b, Descriptor* of_b,
                               const void* beta, const void* /*c*/, Descriptor* /*of_c*/, void* d,
                               Descriptor* of_d, const uint64_t* algorithm, void* workspace,
                               size_t workspace_bytes, Stream* stream) {
  return Call(__func__, [&] {
    Use(handle);
    Require(LoadReal(Use(product).type, alpha, 0) == 1 && LoadReal(product->type, beta, 0) == 0,
            "the mock scales nothing");
    const auto is_aligned = [&](const void* x, int i) {
      return reinterpret_cast<uint64_t>(x) % algorithm[i] == 0;
    };
    Require(is_aligned(a, 0) && is_aligned(b, 1) && is_aligned(d, 3), "a matrix is misaligned");
    Require(workspace_bytes >= kProductWorkspace, "the workspace is too small");
    Workspace(&StreamOf(stream), workspace, workspace_bytes);
    const std::array transposes = {product->Get(3) != 0, product->Get(4) != 0};
    const auto multiply = [=, x = Use(of_a), y = Use(of_b), z = Use(of_d)] {
      for (int64_t i = 0; i < z.batch() * z.rows * z.columns; ++i) {
        const int64_t row = i % z.rows;
        const int64_t column = i / z.rows % z.columns;
        const int64_t member = i / z.rows / z.columns;
        double sum = 0;
        for (int64_t k = 0; k < (transposes[0] ? x.rows : x.columns); ++k) {
          sum += LoadReal(x.type, a, x.IndexOf(member, row, k, transposes[0])) *
                 LoadReal(y.type, b, y.IndexOf(member, k, column, transposes[1]));
        }
        StoreReal(z.type, d, z.IndexOf(member, row, column), sum);
      }
    };
    EnqueueCall(&StreamOf(stream), {of_a->At(a), of_b->At(b), of_d->At(d)}, multiply);
  });
}

MOCK_EXPORT int cublasCreate_v2(LibraryHandle** handle) { return CreateHandle(handle); }
MOCK_EXPORT int cublasDestroy_v2(LibraryHandle* handle) { return DestroyHandle(handle); }
MOCK_EXPORT int cublasSetStream_v2(LibraryHandle* handle, Stream* stream) {
  return SetStream(handle, stream);
}

#define MOCK_TRSM(LETTER, TYPE, ORGQR)                                                             \
  MOCK_EXPORT int cublas##LETTER##trsm_v2(                                                         \
      LibraryHandle* handle, int side, int is_upper, int transposes, int is_unit, int m, int n,    \
      const void* alpha, const void* a, int lda, void* b, int ldb) {                               \
    return SolveTriangular(TYPE, handle, side, is_upper, transposes, is_unit, m, n, alpha, a, lda, \
                           b, ldb);                                                                \
  }
MOCK_FOR_EACH_TYPE(MOCK_TRSM)

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
