// No matrix is known for which Jacobi's method runs out of sweeps, so these tests allow it fewer.

#include "core/algorithms/linalg/jacobi.h"

#include <gtest/gtest.h>

#include "core/algorithms/tensors.h"
#include "core/device/choice.h"
#include "core/device/device.h"
#include "core/ops/op.h"
#include "core/plan/plan.h"

namespace sw::linalg {
namespace {

class CheckedStacks : public Stacks {
 public:
  explicit CheckedStacks(Graph& graph) : Stacks(graph, FindKernelOp, /*wants_only_types=*/false) {}

  void Refuse(const Tensor& faults, const char* cause) const override {
    const Tensor any = graph().Reduce(DType::kInt32, {faults, DType::kInt32}, 0b11, {ir::Op::kMax});
    graph().Add(Check{Reshaped(graph(), any, {}),
                      [cause](int64_t) { return Error(SW_LINALG_ERROR, cause); }});
  }
};

// The message with which Jacobi's method fails on a matrix like Hilbert's, or else nothing.
std::string FailureOf(const JacobiOptions& options) {
  constexpr int64_t kSide = 6;
  Device& device = FindDevice("local-sync");
  Graph graph(device.traits(), 0);
  const CheckedStacks stacks(graph);
  const Tensor sums = stacks.Apply("add", {WithNewAxis(graph.Iota(kSide), 1), graph.Iota(kSide)});
  const Tensor x = stacks.Apply("divide", {1.0, stacks.Apply("add", {sums, 1.0})});
  const Tensor a = stacks.WorkingCopy(WithNewAxis(x, 0), Order::kColumnMajor);
  const Plan plan(device, graph, {}, {Jacobi(stacks, a, options).values});
  try {
    plan.Run(device.default_stream(), {}, {}, "jacobi");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(JacobiTest, RefusesAMatrixWhoseSweepsRunOut) {
  for (const bool is_hermitian : {false, true}) {
    EXPECT_EQ(FailureOf({.is_hermitian = is_hermitian}), "");
    EXPECT_EQ(FailureOf({.is_hermitian = is_hermitian, .most_sweeps = 2}), kDoesNotConverge);
  }
}

}  // namespace
}  // namespace sw::linalg
