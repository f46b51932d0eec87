// Factorisations by cuSOLVER. The routines whose names begin with X take the dtypes as arguments.

#include <algorithm>

#include "cuda/libraries/lapack.h"
#include "cuda/libraries/libraries.h"
#include "cuda/libraries/search.h"

namespace sw::cuda {
namespace {

using Call = std::unique_ptr<LibraryCall>;
using Arguments = const EachMatrix::Arguments&;

constexpr int kWithVectors = 1;  // of cusolverEigMode_t

// The first tensor of a request.
struct Matrices {
  explicit Matrices(const Request& request)
      : batch(request[0].shape[0]),
        m(static_cast<int>(request[0].shape[1])),
        n(static_cast<int>(request[0].shape[2])),
        dtype(request[0].dtype) {}

  int type() const { return DataTypeOf(dtype); }
  size_t BytesOf(int64_t elements) const { return elements * ItemSize(dtype); }

  int64_t batch;
  int m;
  int n;
  sw_dtype dtype;
};

// The memory that an X routine asks for. That of the host lasts as long as the call.
struct Scratch {
  void AllocateOnHost() { host = std::make_shared<std::byte[]>(host_bytes + 1); }

  size_t device_bytes = 0;
  size_t host_bytes = 0;
  std::shared_ptr<std::byte[]> host;
};

// A workspace that begins with room for a status that nobody reads, and then `kept` bytes.
struct Parts {
  static constexpr size_t kUnit = LibraryCall::kWorkspaceAlignment;

  explicit Parts(size_t kept = 0) : rest_offset(kUnit + ((kept + kUnit - 1) / kUnit * kUnit)) {}

  static std::byte* Kept(Arguments given) {
    return static_cast<std::byte*>(given.workspace) + kUnit;
  }
  void* Rest(Arguments given) const {
    return static_cast<std::byte*>(given.workspace) + rest_offset;
  }

  size_t rest_offset;
};

class Cusolver : public VendorLibrary {
 public:
  explicit Cusolver(const ContextRef& context) : context_(context) {}

  Call Prepare(const Request& request) override {
    const std::unique_lock lock = shared_.Lock();
    if (request.name() == SW_OFFLOAD_CHOLESKY) return Cholesky(request);
    if (request.name() == SW_OFFLOAD_LU) return Lu(request);
    if (request.name() == SW_OFFLOAD_LU_SOLVE) return LuSolve(request);
    if (request.name() == SW_OFFLOAD_QR) return Qr(request);
    return request.name() == SW_OFFLOAD_EIGH ? Eigh(request) : Svd(request);
  }

 private:
  template <typename... Parameters>
  struct Entry : LibraryFunction<Parameters...> {
    Entry(const plugin::Library& library, const std::string& name)
        : LibraryFunction<Parameters...>(library, "cusolverDn" + name, 2) {}
  };

  // An X routine with these parameters between its handles and its workspaces, and then `Last`.
  template <typename... Parameters>
  struct Generic {
    Generic(const Cusolver& solver, const std::string& name) : solver(solver), name("X" + name) {}

    template <typename... Last>
    Scratch Measure(Parameters... arguments, Last... last) const {
      const Entry<Handle, Handle, Parameters..., size_t*, size_t*, Last...> measure(
          solver.library_, name + "_bufferSize");
      Scratch scratch;
      measure(solver.handle(), solver.options_.get(), arguments..., &scratch.device_bytes,
              &scratch.host_bytes, last...);
      scratch.AllocateOnHost();
      return scratch;
    }

    // Gives a function of the workspace, the status, the parameters and the last ones.
    template <typename... Last>
    auto Bind(const Scratch& scratch) const {
      const Entry<Handle, Handle, Parameters..., void*, size_t, void*, size_t, void*, Last...> run(
          solver.library_, name);
      return [run, scratch, handle = solver.handle(), options = solver.options_.get()](
                 void* workspace, void* status, Parameters... arguments, Last... last) {
        run(handle, options, arguments..., workspace, scratch.device_bytes, scratch.host.get(),
            scratch.host_bytes, status, last...);
      };
    }

    const Cusolver& solver;
    const std::string name;
  };

  Handle handle() const { return handle_.get(); }

  Call ForEach(const Request& request, size_t bytes, EachMatrix::Routine routine) {
    return std::make_unique<EachMatrix>(shared_, request, request[0].shape[0], bytes,
                                        std::move(routine));
  }

  Call Cholesky(const Request& request) {
    const Matrices a(request);
    const Generic<int, int64_t, int, void*, int64_t, int> potrf(*this, "potrf");
    const Scratch scratch = potrf.Measure(kLowerTriangle, a.n, a.type(), nullptr, a.n, a.type());
    return ForEach(request, scratch.device_bytes, [a, run = potrf.Bind(scratch)](Arguments given) {
      run(given.workspace, given.tensors[1], kLowerTriangle, a.n, a.type(), given.tensors[0], a.n,
          a.type());
    });
  }

  // The X routines for LU have pivots of 64 bits.
  Call Lu(const Request& request) {
    const Matrices a(request);
    const std::string name = LetterOf(a.dtype) + "getrf";
    const Entry<Handle, int, int, void*, int, int*> measure(library_, name + "_bufferSize");
    const Entry<Handle, int, int, void*, int, void*, void*, void*> getrf(library_, name);
    int elements = 0;
    measure(handle(), a.m, a.n, nullptr, a.m, &elements);
    const Parts parts;
    return ForEach(request, parts.rest_offset + a.BytesOf(elements), [=, this](Arguments given) {
      getrf(handle(), a.m, a.n, given.tensors[0], a.m, parts.Rest(given), given.tensors[1],
            given.workspace);
    });
  }

  Call LuSolve(const Request& request) {
    const Matrices a(request);
    const auto columns = static_cast<int>(request[2].shape[2]);
    const Entry<Handle, int, int, int, void*, int, void*, void*, int, void*> getrs(
        library_, LetterOf(a.dtype) + "getrs");
    return ForEach(request, Parts().rest_offset, [=, this](Arguments given) {
      getrs(handle(), /*transposes=*/0, a.n, columns, given.tensors[0], a.n, given.tensors[1],
            given.tensors[2], a.n, given.workspace);
    });
  }

  // Makes the second tensor Q, from the reflectors in the first and their kept factors.
  EachMatrix::Routine FormQ(const Request& request, const Parts& parts, size_t& bytes) {
    const Matrices a(request);
    const int k = std::min(a.m, a.n);
    const auto columns = static_cast<int>(request[1].shape[2]);
    const std::string name = LetterOf(a.dtype) + (IsComplex(a.dtype) ? "ungqr" : "orgqr");
    const Entry<Handle, int, int, int, void*, int, void*, int*> measure(library_,
                                                                        name + "_bufferSize");
    const Entry<Handle, int, int, int, void*, int, void*, void*, int, void*> orgqr(library_, name);
    int elements = 0;
    measure(handle(), a.m, columns, k, nullptr, a.m, nullptr, &elements);
    bytes = std::max(bytes, a.BytesOf(elements));
    return [=, this](Arguments given) {
      SW_CUDA_CALL(context_.api, cuMemcpyAsync, reinterpret_cast<Address>(given.tensors[1]),
                   reinterpret_cast<Address>(given.tensors[0]), a.BytesOf(int64_t{a.m} * k),
                   given.stream);
      orgqr(handle(), a.m, columns, k, given.tensors[1], a.m, Parts::Kept(given), parts.Rest(given),
            elements, given.workspace);
    };
  }

  Call Qr(const Request& request) {
    const Matrices a(request);
    const Parts parts(a.BytesOf(std::min(a.m, a.n)));
    const Generic<int64_t, int64_t, int, void*, int64_t, int, void*, int> geqrf(*this, "geqrf");
    const Scratch scratch =
        geqrf.Measure(a.m, a.n, a.type(), nullptr, a.m, a.type(), nullptr, a.type());
    size_t bytes = scratch.device_bytes;
    const EachMatrix::Routine form_q = request.size() > 1 ? FormQ(request, parts, bytes) : nullptr;
    return ForEach(request, parts.rest_offset + bytes,
                   [=, run = geqrf.Bind(scratch)](Arguments given) {
                     run(parts.Rest(given), given.workspace, a.m, a.n, a.type(), given.tensors[0],
                         a.m, a.type(), Parts::Kept(given), a.type());
                     if (form_q) form_q(given);
                   });
  }

  Call Eigh(const Request& request) {
    const Matrices a(request);
    const int real = DataTypeOf(request[2].dtype);
    using Routine = Generic<int, int, int64_t, int, void*, int64_t, int, void*, int>;
    const auto make = [&]<typename... Batch>(const char* name, Batch... batch) {
      const Routine syev(*this, name);
      const Scratch scratch =
          syev.Measure<Batch...>(kWithVectors, kLowerTriangle, a.n, a.type(), nullptr, a.n, real,
                                 nullptr, a.type(), batch...);
      return std::make_unique<EachMatrix>(shared_, request, /*count=*/1, scratch.device_bytes,
                                          [=, run = syev.Bind<Batch...>(scratch)](Arguments given) {
                                            run(given.workspace, given.tensors[1], kWithVectors,
                                                kLowerTriangle, a.n, a.type(), given.tensors[0],
                                                a.n, real, given.tensors[2], a.type(), batch...);
                                          });
    };
    // A cuSOLVER before 11.7.1 lacks the second, and so declines a batch.
    return a.batch == 1 ? make("syevd") : make("syevBatched", a.batch);
  }

  // The polar decomposition is by far the fastest method. But it perturbs a matrix that is nearly
  // singular, by up to a hundredth of its norm, so such a matrix goes back to the core.
  Call Svd(const Request& request) {
    const Matrices a(request);
    const int is_reduced = request[3].shape[2] == a.n ? 1 : 0;
    const int real = DataTypeOf(request[2].dtype);
    const Generic<int, int, int64_t, int64_t, int, void*, int64_t, int, void*, int, void*, int64_t,
                  int, void*, int64_t, int>
        gesvdp(*this, "gesvdp");
    const Scratch scratch =
        gesvdp.Measure(kWithVectors, is_reduced, a.m, a.n, a.type(), nullptr, a.m, real, nullptr,
                       a.type(), nullptr, a.m, a.type(), nullptr, a.n, a.type());
    const auto routine = [=, this, run = gesvdp.Bind<double*>(scratch)](Arguments given) {
      const std::vector<void*>& x = given.tensors;
      double perturbation = 0;
      run(given.workspace, x[1], kWithVectors, is_reduced, a.m, a.n, a.type(), x[0], a.m, real,
          x[2], a.type(), x[3], a.m, a.type(), x[4], a.n, a.type(), &perturbation);
      if (perturbation == 0) return;
      SW_CUDA_CALL(context_.api, cuMemsetD32Async, reinterpret_cast<Address>(x[1]), 1, 1,
                   given.stream);
    };
    return ForEach(request, scratch.device_bytes, routine);
  }

  const ContextRef& context_;
  const plugin::Library library_ = OpenLibrary(context_.api, {"cusolver", "cusolver", 1});
  const Entry<Handle*> create_{library_, "Create"};
  const Entry<Handle> destroy_{library_, "Destroy"};
  const Entry<Handle*> create_options_{library_, "CreateParams"};
  const Entry<Handle> destroy_options_{library_, "DestroyParams"};
  const Entry<Handle, Stream> set_stream_{library_, "SetStream"};
  const LibraryObject<> handle_{context_, destroy_, create_};
  const LibraryObject<> options_{context_, destroy_options_, create_options_};
  SharedHandle shared_{context_, handle_.get(), set_stream_};
};

// Of cuSOLVER's routines for batches, only that of the eigenproblem is used.
bool WantsFactorisation(const Request& request) {
  constexpr auto kNames =
      std::to_array<std::string_view>({SW_OFFLOAD_CHOLESKY, SW_OFFLOAD_LU, SW_OFFLOAD_LU_SOLVE,
                                       SW_OFFLOAD_QR, SW_OFFLOAD_EIGH, SW_OFFLOAD_SVD});
  if (std::ranges::count(kNames, request.name()) == 0 || !SuitsRoutines(request)) return false;
  const Matrices a(request);
  if (request.name() != SW_OFFLOAD_EIGH) return request.Wants(IsFewAndLarge(request[0]));
  return a.batch * a.n * a.n <= INT32_MAX && request.Wants(a.n >= 16);
}

}  // namespace

LibraryEntry SolverLibrary() { return EntryOf<Cusolver>("cuSOLVER", WantsFactorisation); }

}  // namespace sw::cuda
