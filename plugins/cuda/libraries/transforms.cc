// Fourier transforms by cuFFT.

#include <functional>
#include <numeric>
#include <vector>

#include "cuda/libraries/libraries.h"
#include "cuda/libraries/search.h"

namespace sw::cuda {
namespace {

class Cufft : public VendorLibrary {
 public:
  explicit Cufft(const ContextRef& given) : context(given) {}

  std::unique_ptr<LibraryCall> Prepare(const Request& request) override;

  template <typename... Parameters>
  struct Entry : LibraryFunction<Parameters...> {
    Entry(const plugin::Library& library, const std::string& name)
        : LibraryFunction<Parameters...>(library, "cufft" + name, 2) {}
  };

  const ContextRef& context;
  const plugin::Library library = OpenLibrary(context.api, {"cufft", "cufft", 1});
  const Entry<int*> create{library, "Create"};
  const Entry<int> destroy{library, "Destroy"};
  const Entry<int, int> set_auto_allocation{library, "SetAutoAllocation"};
  const Entry<int, int, int64_t*, int64_t*, int64_t, int64_t, int, int64_t*, int64_t, int64_t, int,
              int64_t, size_t*, int>
      make_plan{library, "XtMakePlanMany"};
  const Entry<int, Stream> set_stream{library, "SetStream"};
  const Entry<int, void*> set_workspace{library, "SetWorkArea"};
  const Entry<int, void*, void*, int> execute{library, "XtExec"};
};

// A tensor of shape (outer, signal..., inner).
struct Signals {
  explicit Signals(const sw_offload_tensor& x)
      : shape(x.shape + 1, x.shape + x.rank - 1),
        outer(x.shape[0]),
        inner(x.shape[x.rank - 1]),
        length(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies())),
        bytes(outer * length * inner * ItemSize(x.dtype)) {}

  int64_t distance() const { return inner == 1 ? length : 1; }

  std::vector<int64_t> shape;
  int64_t outer;
  int64_t inner;
  int64_t length;
  int64_t bytes;
};

class Transform : public LibraryCall {
 public:
  Transform(const Cufft& fft, const Request& request)
      : fft_(fft),
        direction_(request.parameters<sw_offload_fft>().is_inverse != 0 ? 1 : -1),
        plan_(fft.context, fft.destroy, fft.create) {
    Signals x(request[0]);
    Signals y(request[1]);
    const bool is_to_real = !IsComplex(request[1].dtype);
    std::vector<int64_t> lengths = (is_to_real ? y : x).shape;
    // Without the arrays' shapes cuFFT takes them as dense, for which it has faster kernels.
    const auto shape_of = [](Signals& z) { return z.inner == 1 ? nullptr : z.shape.data(); };
    fft.set_auto_allocation(plan_.get(), 0);
    fft.make_plan(plan_.get(), static_cast<int>(lengths.size()), lengths.data(), shape_of(x),
                  x.inner, x.distance(), DataTypeOf(request[0].dtype), shape_of(y), y.inner,
                  y.distance(), DataTypeOf(request[1].dtype), x.outer * x.inner, &workspace_bytes,
                  DataTypeOf(request[is_to_real ? 0 : 1].dtype));
  }

  // A plan's stream and workspace matter only until its kernels have been launched.
  void Run(std::span<void* const> tensors, void* workspace, Stream stream) override {
    const std::scoped_lock lock(mutex_);
    fft_.set_stream(plan_.get(), stream);
    if (workspace != nullptr) fft_.set_workspace(plan_.get(), workspace);
    fft_.execute(plan_.get(), tensors[0], tensors[1], direction_);
  }

 private:
  const Cufft& fft_;
  const int direction_;
  const LibraryObject<int> plan_;
  std::mutex mutex_;
};

std::unique_ptr<LibraryCall> Cufft::Prepare(const Request& request) {
  return std::make_unique<Transform>(*this, request);
}

// cuFFT has one axis for a batch, and reads real numbers in pairs. It may overwrite the input of a
// real transform that is not dense. It takes real signals of an odd length two at a time, so a NaN
// would spread from one to the other.
bool CanTransform(const Request& request, const Signals& x) {
  const bool is_real = request[0].dtype != request[1].dtype;
  const sw_dtype complex = request[IsComplex(request[0].dtype) ? 0 : 1].dtype;
  const sw_offload_tensor& signal = request[IsComplex(request[0].dtype) ? 1 : 0];
  if (is_real && x.outer > 1 && signal.shape[signal.rank - 2] % 2 != 0) return false;
  return x.shape.size() <= 3 && (x.inner == 1 || (x.outer == 1 && !is_real)) &&
         request[0].alignment % ItemSize(complex) == 0 &&
         request[1].alignment % ItemSize(complex) == 0;
}

bool WantsTransform(const Request& request) {
  constexpr int64_t kFewestBytes = 1 << 20;
  constexpr int64_t kLongestInOnePass = 4096;
  if (request.name() != SW_OFFLOAD_FFT) return false;
  const Signals x(request[0]);
  // On an H100 each pass of the core's takes so much of a copy's time longer than cuFFT's.
  const double loss = request[0].dtype == request[1].dtype ? 0.6 : 1.3;
  const size_t passes = std::max<size_t>(x.shape.size(), x.length > kLongestInOnePass ? 2 : 1);
  const double gain = loss * static_cast<double>(passes * (x.bytes + Signals(request[1]).bytes));
  return CanTransform(request, x) &&
         request.Wants(x.bytes >= kFewestBytes && request.Outweighs(gain));
}

}  // namespace

LibraryEntry FourierLibrary() { return EntryOf<Cufft>("cuFFT", WantsTransform); }

}  // namespace sw::cuda
