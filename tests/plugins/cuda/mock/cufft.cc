// The mock's cuFFT, which sums by the definition. As the real one may, it overwrites the input of a
// transform to real numbers, and is misled by imaginary parts that no real signal has.

#include <complex>
#include <numbers>

#include "tests/plugins/cuda/mock/libraries.h"

namespace mock {
namespace {

using Complex = std::complex<double>;
using Extents = std::vector<int64_t>;

constexpr size_t kTransformWorkspace = 300;

// The input or the output.
struct Side {
  int type;
  Extents shape;
  int64_t stride;
  int64_t distance;

  int64_t count() const {
    int64_t product = 1;
    for (const int64_t extent : shape) product *= extent;
    return product;
  }
  Bytes At(const void* address, int64_t batch) const {
    return {address, (((batch - 1) * distance) + ((count() - 1) * stride) + 1) * SizeOf(type)};
  }

  template <typename Visit>
  void With(void* array, int64_t member, int64_t i, const Visit& visit) const {
    const int64_t at = (member * distance) + (i * stride);
    if (type == kFloat) visit(static_cast<float*>(array)[at]);
    if (type == kDouble) visit(static_cast<double*>(array)[at]);
    if (type == kComplex) visit(static_cast<std::complex<float>*>(array)[at]);
    if (type == kDoubleComplex) visit(static_cast<Complex*>(array)[at]);
  }
};

struct TransformPlan : LibraryHandle {
  Extents lengths;
  Side in;
  Side out;
  int64_t batch = 0;
  bool allocates = true;
  void* workspace = nullptr;

  double Turns(int64_t j, int64_t k) const {
    double turns = 0;
    for (size_t axis = lengths.size(); axis-- > 0; j /= in.shape[axis], k /= out.shape[axis]) {
      const int64_t product = j % in.shape[axis] * (k % out.shape[axis]) % lengths[axis];
      turns += static_cast<double>(product) / static_cast<double>(lengths[axis]);
    }
    return turns;
  }

  Complex Sum(void* x, int64_t member, int64_t k, int direction) const {
    Complex sum;
    for (int64_t j = 0; j < in.count(); ++j) {
      Complex term;
      in.With(x, member, j, [&](auto value) { term = value; });
      if (!IsComplex(out.type))
        term = 2 * j % lengths[0] == 0 ? term.real() + term.imag() : 2.0 * term;
      sum += term * std::polar(1.0, direction * 2 * std::numbers::pi * Turns(j, k));
    }
    return sum;
  }

  void Run(void* x, void* y, int direction) const {
    for (int64_t i = 0; i < batch * out.count(); ++i) {
      const Complex sum = Sum(x, i / out.count(), i % out.count(), direction);
      out.With(y, i / out.count(), i % out.count(), [&]<typename T>(T& value) {
        if constexpr (std::is_floating_point_v<T>) {
          value = static_cast<T>(sum.real());
        } else {
          value = T(sum);
        }
      });
    }
    if (!IsComplex(out.type)) std::memset(x, 0xFF, in.At(x, batch).size);
  }
};

// By their numbers. Guarded by the state's mutex.
auto& plans = *new std::vector<TransformPlan*>();

TransformPlan& PlanOf(int number) { return Use(plans.at(number)); }

Side SideOf(Extents shape, int type, int other_type, const int64_t* given, int64_t stride,
            int64_t distance) {
  if (IsComplex(type) && !IsComplex(other_type)) shape.back() = (shape.back() / 2) + 1;
  Side side{type, shape, stride, distance};
  if (given == nullptr) return {type, shape, 1, side.count()};
  Require(Extents(given, given + shape.size()) == shape, "the mock takes no gaps within a signal");
  return side;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.

MOCK_EXPORT int cufftCreate(int* plan) {
  return Call(__func__, [&] {
    *plan = static_cast<int>(plans.size());
    plans.push_back(Create<TransformPlan>());
  });
}

MOCK_EXPORT int cufftDestroy(int plan) {
  return Call(__func__, [&] { Destroy(&PlanOf(plan)); });
}

MOCK_EXPORT int cufftSetAutoAllocation(int plan, int allocates) {
  return Call(__func__, [&] { PlanOf(plan).allocates = allocates != 0; });
}

MOCK_EXPORT int cufftSetStream(int plan, Stream* stream) {
  return Call(__func__, [&] { PlanOf(plan).stream = &StreamOf(stream); });
}

MOCK_EXPORT int cufftSetWorkArea(int plan, void* workspace) {
  return Call(__func__, [&] { PlanOf(plan).workspace = workspace; });
}

MOCK_EXPORT int cufftXtMakePlanMany(int number, int rank, const int64_t* lengths,
                                    const int64_t* in_shape, int64_t in_stride, int64_t in_distance,
                                    int in_type, const int64_t* out_shape, int64_t out_stride,
                                    int64_t out_distance, int out_type, int64_t batch,
                                    size_t* workspace_bytes, int compute_type) {
  return Call(__func__, [&] {
    TransformPlan& plan = PlanOf(number);
    Require(!plan.allocates, "streams would share the plan's own workspace");
    Require(rank <= 3 && IsComplex(compute_type), "there is no such transform");
    Require(IsComplex(out_type) || rank == 1, "the mock has only real results of one axis");
    plan.lengths.assign(lengths, lengths + rank);
    plan.in = SideOf(plan.lengths, in_type, out_type, in_shape, in_stride, in_distance);
    plan.out = SideOf(plan.lengths, out_type, in_type, out_shape, out_stride, out_distance);
    plan.batch = batch;
    *workspace_bytes = kTransformWorkspace;
  });
}

MOCK_EXPORT int cufftXtExec(int number, void* x, void* y, int direction) {
  return Call(__func__, [&] {
    const TransformPlan& plan = PlanOf(number);
    const size_t alignment = std::max(SizeOf(plan.in.type), SizeOf(plan.out.type));
    Require((reinterpret_cast<uint64_t>(x) | reinterpret_cast<uint64_t>(y)) % alignment == 0,
            "an array is misaligned");
    Workspace(plan.stream, plan.workspace, kTransformWorkspace);
    EnqueueCall(plan.stream, {plan.in.At(x, plan.batch), plan.out.At(y, plan.batch)},
                [=] { plan.Run(x, y, direction); });
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
