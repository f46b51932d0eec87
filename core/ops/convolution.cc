// The convolution and the cross-correlation of two vectors.

#include "core/algorithms/product/correlation.h"
#include "core/compiler/math/complex.h"
#include "core/ops/arrays.h"
#include "core/ops/signals.h"

namespace sw {
namespace {

// The launches grow with the taps, and a broadcast vector needs no memory that would bound them.
constexpr int64_t kMostTaps = int64_t{1} << 32;

void CheckSignals(const OpCall& call) {
  for (const size_t i : {0, 1}) {
    const Layout& layout = call.tensor(i).layout;
    if (layout.rank() == 1 && layout.count() > 0) continue;
    Fail(SW_INVALID_ARGUMENT, i == 0 ? "a" : "v",
         " must be a vector that is not empty, but has shape ", ToString(layout.shape));
  }
}

// Where the shorter vector has an even length, "same" lies half a step before the middle of the
// full result, or with `leans_late` after it.
Tensor Convolution(const OpCall& call, Tensor longer, Tensor shorter, const std::string& mode,
                   bool leans_late) {
  if (longer.shape()[0] < shorter.shape()[0]) std::swap(longer, shorter);
  const int64_t n = longer.shape()[0];
  const int64_t m = shorter.shape()[0];
  if (m > kMostTaps) {
    Fail(SW_INVALID_ARGUMENT, "the shorter vector may have ", kMostTaps, " elements, not ", m);
  }
  const DType dtype = Promote(longer.dtype, shorter.dtype, call.graph.device());
  CheckTracedSteps(call, MostCorrelationSteps(m, dtype));
  const auto lags = [&](int64_t first, int64_t count) {
    return Correlation(call.graph, longer, Oriented(shorter, 0, true), first, count, dtype);
  };
  if (mode == "valid") return lags(0, n - m + 1);
  if (mode == "same") return lags(-((leans_late ? m - 1 : m) / 2), n);
  if (mode != "full") {
    Fail(SW_INVALID_ARGUMENT, "mode must be 'full', 'same' or 'valid', not '", mode, "'");
  }
  CheckShape(Dims{n}, 2);  // so that the sum cannot overflow
  return lags(1 - m, n + m - 1);
}

Tensor Convolve(const OpCall& call) {
  CheckSignals(call);
  return Convolution(call, call.tensor(0), call.tensor(1),
                     call.option<std::string>(2).value_or("full"), false);
}

Tensor Correlate(const OpCall& call) {
  CheckSignals(call);
  const Tensor& a = call.tensor(0);
  Tensor v = Oriented(call.tensor(1), 0, true);
  if (IsComplex(v.dtype)) {
    v = Compute(call.graph, v.dtype, {AsIs(v)}, [](E z) { return math::complex::Conjugate(z[0]); });
  }
  return Convolution(call, a, v, call.option<std::string>(2).value_or("valid"),
                     a.shape()[0] < v.shape()[0]);
}

}  // namespace

void AddConvolutionOps(std::vector<Op>& ops) {
  const Parameter a{"a", SW_PARAMETER_ARRAY};
  const Parameter v{"v", SW_PARAMETER_ARRAY};
  ops.push_back(
      {"convolve",
       "The convolution of two vectors: wherever they overlap if mode is 'full', at as "
       "many points as the longer has if 'same', or where they overlap wholly if 'valid'.",
       {a, v, {"mode", SW_PARAMETER_STRING, "'full'"}},
       Convolve});
  ops.push_back({"correlate",
                 "The cross-correlation of two vectors: the convolution of a with the reversed "
                 "conjugate of v.",
                 {a, v, {"mode", SW_PARAMETER_STRING, "'valid'"}},
                 Correlate});
}

}  // namespace sw
