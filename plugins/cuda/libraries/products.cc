// Matrix products by cuBLASLt, which takes a stream and a workspace with each call.

#include <algorithm>

#include "cuda/libraries/libraries.h"
#include "cuda/libraries/search.h"

namespace sw::cuda {
namespace {

// cublasLtMatmulHeuristicResult_t
struct Heuristic {
  std::array<uint64_t, 8> algorithm;
  size_t workspace_bytes;
  int status;
  float waves;
  std::array<int, 4> reserved;
};

// Of cublasComputeType_t. The first never rounds its factors to TF32.
constexpr int kCompute32 = 68;
constexpr int kCompute64 = 70;
// Attributes of a product, of a matrix's layout, and of a search's preferences.
constexpr int kTransposesFirst = 3;
constexpr int kBatchCount = 5;
constexpr int kBatchStride = 6;
constexpr int kMostWorkspace = 1;
constexpr int kReductionSchemes = 3;
constexpr int kAlignmentOfFirst = 5;
// The other schemes of split-K add their partial sums in the result's dtype.
constexpr uint32_t kReducesInComputeType = 2;

class CublasLt : public VendorLibrary {
 public:
  explicit CublasLt(const ContextRef& given) : context(given) {}

  std::unique_ptr<LibraryCall> Prepare(const Request& request) override;

  template <typename... Parameters>
  struct Entry : LibraryFunction<Parameters...> {
    Entry(const plugin::Library& library, const std::string& name)
        : LibraryFunction<Parameters...>(library, "cublasLt" + name, 3) {}
  };
  using Setter = Entry<Handle, int, const void*, size_t>;

  const ContextRef& context;
  const plugin::Library library = OpenLibrary(context.api, {"cublasLt", "cublas", 0});
  const Entry<Handle*> create{library, "Create"};
  const Entry<Handle> destroy{library, "Destroy"};
  const Entry<Handle*, int, int> create_product{library, "MatmulDescCreate"};
  const Setter set_product{library, "MatmulDescSetAttribute"};
  const Entry<Handle> destroy_product{library, "MatmulDescDestroy"};
  const Entry<Handle*, int, uint64_t, uint64_t, int64_t> create_layout{library,
                                                                       "MatrixLayoutCreate"};
  const Setter set_layout{library, "MatrixLayoutSetAttribute"};
  const Entry<Handle> destroy_layout{library, "MatrixLayoutDestroy"};
  const Entry<Handle*> create_preference{library, "MatmulPreferenceCreate"};
  const Setter set_preference{library, "MatmulPreferenceSetAttribute"};
  const Entry<Handle> destroy_preference{library, "MatmulPreferenceDestroy"};
  const Entry<Handle, Handle, Handle, Handle, Handle, Handle, Handle, int, Heuristic*, int*> search{
      library, "MatmulAlgoGetHeuristic"};
  const Entry<Handle, Handle, const void*, const void*, Handle, const void*, Handle, const void*,
              const void*, Handle, void*, Handle, const void*, void*, size_t, Stream>
      multiply{library, "Matmul"};
  const LibraryObject<> handle{context, destroy, create};
};

template <typename Value>
void SetAttribute(const CublasLt::Setter& set, const LibraryObject<>& object, int attribute,
                  Value value) {
  set(object.get(), attribute, &value, sizeof value);
}

bool IsRowMajor(const sw_offload_tensor& x) { return x.strides[2] == 1; }

// Describes the matrices as cuBLAS sees their memory, which is as column-major ones.
class MatrixLayout : public LibraryObject<> {
 public:
  MatrixLayout(const CublasLt& lt, const sw_offload_tensor& x)
      : LibraryObject(lt.context, lt.destroy_layout, lt.create_layout, DataTypeOf(x.dtype),
                      x.shape[IsRowMajor(x) ? 2 : 1], x.shape[IsRowMajor(x) ? 1 : 2],
                      x.strides[IsRowMajor(x) ? 1 : 2]) {
    if (x.shape[0] == 1) return;
    SetAttribute(lt.set_layout, *this, kBatchCount, static_cast<int32_t>(x.shape[0]));
    SetAttribute(lt.set_layout, *this, kBatchStride, x.strides[0]);
  }
};

// Of the first elements of all the matrices.
uint32_t AlignmentOfMatrices(const sw_offload_tensor& x) {
  const uint64_t bits = x.alignment | (x.shape[0] > 1 ? x.strides[0] * ItemSize(x.dtype) : 0);
  return static_cast<uint32_t>(bits & -bits);
}

// A row-major c = a b is the column-major c^T = b^T a^T, so cuBLAS gets b first.
class Product : public LibraryCall {
 public:
  Product(const CublasLt& lt, const Request& request)
      : lt_(lt),
        one_(OneOf(request[0].dtype)),
        product_(lt.context, lt.destroy_product, lt.create_product,
                 request[0].dtype == SW_FLOAT64 ? kCompute64 : kCompute32,
                 DataTypeOf(request[0].dtype == SW_FLOAT64 ? SW_FLOAT64 : SW_FLOAT32)),
        a_(lt, request[0]),
        b_(lt, request[1]),
        c_(lt, request[2]) {
    for (const int i : {0, 1}) {
      SetAttribute(lt.set_product, product_, kTransposesFirst + i,
                   IsRowMajor(request[1 - i]) ? 0 : 1);
    }
    const LibraryObject preference(lt.context, lt.destroy_preference, lt.create_preference);
    SetAttribute(lt.set_preference, preference, kMostWorkspace, uint64_t{32} << 20);
    SetAttribute(lt.set_preference, preference, kReductionSchemes, kReducesInComputeType);
    for (int attribute = kAlignmentOfFirst; const size_t tensor : {1, 0, 2, 2}) {
      SetAttribute(lt.set_preference, preference, attribute++,
                   AlignmentOfMatrices(request[tensor]));
    }
    int found = 0;
    lt.search(lt.handle.get(), product_.get(), b_.get(), a_.get(), c_.get(), c_.get(),
              preference.get(), 1, &heuristic_, &found);
    if (found == 0) throw Error(SW_UNSUPPORTED, "cuBLAS has no kernel for this product");
    workspace_bytes = heuristic_.workspace_bytes;
  }

  void Run(std::span<void* const> tensors, void* workspace, Stream stream) override {
    lt_.multiply(lt_.handle.get(), product_.get(), one_, tensors[1], b_.get(), tensors[0], a_.get(),
                 Zero(), tensors[2], c_.get(), tensors[2], c_.get(), heuristic_.algorithm.data(),
                 workspace, workspace_bytes, stream);
  }

 private:
  const CublasLt& lt_;
  const void* one_;
  const LibraryObject<> product_;
  const MatrixLayout a_;
  const MatrixLayout b_;
  const MatrixLayout c_;
  Heuristic heuristic_{};
};

std::unique_ptr<LibraryCall> CublasLt::Prepare(const Request& request) {
  return std::make_unique<Product>(*this, request);
}

// A call of cuBLAS costs the host more than a kernel does, and its tiles are too large for a batch
// of small matrices.
bool WantsProduct(const Request& request) {
  constexpr double kFewestInMatrix = 1 << 20;
  if (request.name() != SW_OFFLOAD_MATMUL || request[0].rank != 3) return false;
  const int64_t* shape = request[2].shape;
  const int64_t depth = request[0].shape[2];
  if (std::max({shape[0], shape[1], shape[2], depth}) > INT32_MAX) return false;
  const double multiplications =
      static_cast<double>(shape[1] * shape[2]) * static_cast<double>(depth);
  // What cuBLAS saves for each on an H100, where it has matrix units for float64.
  const double saving = request[0].dtype == SW_FLOAT64 ? 0.16 : 0.02;
  const double gain = (saving * multiplications * static_cast<double>(shape[0])) - kBytesOfLaunch;
  return request.Wants(multiplications >= kFewestInMatrix && gain > 0 && request.Outweighs(gain));
}

}  // namespace

LibraryEntry ProductLibrary() { return EntryOf<CublasLt>("cuBLAS", WantsProduct); }

}  // namespace sw::cuda
