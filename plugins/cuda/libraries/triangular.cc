// Triangular solves by cuBLAS.

#include "cuda/libraries/lapack.h"
#include "cuda/libraries/libraries.h"
#include "cuda/libraries/search.h"

namespace sw::cuda {
namespace {

class Cublas : public VendorLibrary {
 public:
  explicit Cublas(const ContextRef& context) : context_(context) {}

  std::unique_ptr<LibraryCall> Prepare(const Request& request) override {
    const sw_dtype dtype = request[0].dtype;
    const Entry<Handle, int, int, int, int, int, int, const void*, const void*, int, void*, int>
        solve(library_, LetterOf(dtype) + "trsm");
    const auto triangle = request.parameters<sw_offload_triangular_solve>();
    const auto n = static_cast<int>(request[1].shape[1]);
    const auto columns = static_cast<int>(request[1].shape[2]);
    return std::make_unique<EachMatrix>(
        shared_, request, request[0].shape[0], 0, [=, this](const EachMatrix::Arguments& given) {
          solve(handle_.get(), /*side=*/0, triangle.is_lower != 0 ? kLowerTriangle : kUpperTriangle,
                /*transposes=*/0, triangle.has_unit_diagonal != 0 ? 1 : 0, n, columns, OneOf(dtype),
                given.tensors[0], n, given.tensors[1], n);
        });
  }

 private:
  template <typename... Parameters>
  struct Entry : LibraryFunction<Parameters...> {
    Entry(const plugin::Library& library, const std::string& name)
        : LibraryFunction<Parameters...>(library, "cublas" + name + "_v2", 3) {}
  };

  const ContextRef& context_;
  const plugin::Library library_ = OpenLibrary(context_.api, {"cublas", "cublas", 0});
  const Entry<Handle*> create_{library_, "Create"};
  const Entry<Handle> destroy_{library_, "Destroy"};
  const Entry<Handle, Stream> set_stream_{library_, "SetStream"};
  const LibraryObject<> handle_{context_, destroy_, create_};
  SharedHandle shared_{context_, handle_.get(), set_stream_};
};

bool WantsTriangularSolve(const Request& request) {
  if (request.name() != SW_OFFLOAD_TRIANGULAR_SOLVE || !SuitsRoutines(request)) return false;
  return request.Wants(IsFewAndLarge(request[0]));
}

}  // namespace

LibraryEntry TriangularLibrary() { return EntryOf<Cublas>("cuBLAS", WantsTriangularSolve); }

}  // namespace sw::cuda
