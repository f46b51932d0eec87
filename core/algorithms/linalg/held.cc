#include "core/algorithms/linalg/held.h"

#include <algorithm>
#include <bit>

#include "core/compiler/graph/indexes.h"
#include "core/device/traits.h"

namespace sw::linalg::held {
namespace {

// A GPU's compute unit typically has 256 KiB of registers. A workgroup of the most lanes gives half
// of them to the matrix, or for reflectors to the matrix and a copy of the vector.
constexpr int64_t kMostLanes = 512;
constexpr int64_t kFewestLanes = 32;
constexpr int64_t kBytesOfLane = 256;
constexpr int64_t kLocalBytes = 32 << 10;

int64_t PowerOfTwoFor(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

int64_t MostLanes(const Stacks& stacks) {
  const auto budget = static_cast<uint64_t>(stacks.graph().device().workgroup_budget);
  return std::min(static_cast<int64_t>(std::bit_floor(budget)), kMostLanes);
}

int64_t SideFor(int64_t lines) { return std::max(PowerOfTwoFor(lines), kSmallSide); }

// How the rows of a panel are dealt out. Each shape is a kernel of its own, so there are few. The
// smallest workgroup has registers to spare, and so takes a small matrix of any dtype whole.
struct LuShape {
  LuShape(const Stacks& stacks, const Tensor& x)
      : lanes(RowCount(x) <= kFewestLanes       ? kFewestLanes
              : RowCount(x) <= 4 * kFewestLanes ? 4 * kFewestLanes
                                                : MostLanes(stacks)),
        rows(RowCount(x) <= lanes ? 1 : 2 * CeilDivide(RowCount(x), 2 * lanes)),
        width(std::min(kBytesOfLane * (lanes == kFewestLanes ? 2 : 1) / ItemSize(x.dtype) /
                           PowerOfTwoFor(rows),
                       kSmallSide)) {}

  int64_t lanes;
  int64_t rows;  // of each lane
  int64_t width;
};

int64_t MostRowsOfLane(DType dtype) { return kBytesOfLane / 2 / ItemSize(dtype); }

// A run of lanes holds a column.
struct ColumnShape {
  explicit ColumnShape(const Tensor& x)
      : run(std::max(PowerOfTwoFor(CeilDivide(RowCount(x), MostRowsOfLane(x.dtype))),
                     kShortestRun)),
        rows(std::max(PowerOfTwoFor(CeilDivide(RowCount(x), run)), kFewestRows)) {}

  static constexpr int64_t kShortestRun = 4;
  static constexpr int64_t kFewestRows = 8;

  int64_t run;
  int64_t rows;  // of each lane
};

// Each lane has a pair of columns, and as many matrices share a workgroup as fit.
struct JacobiShape {
  JacobiShape(const Stacks& stacks, const Tensor& a)
      : side(CeilDivide(RowCount(a), 4) * 4),
        teams(std::min(2 * kFewestLanes / side, stacks.graph().device().max_local_memory_bytes /
                                                    ((side + 2) * side * ItemSize(a.dtype)))) {}

  int64_t side;
  int64_t teams;
};

bool HasRoom(const DeviceTraits& device) {
  return !device.is_host() && device.workgroup_budget >= 8 * kFewestLanes &&
         device.max_local_memory_bytes >= kLocalBytes;
}

}  // namespace

bool Suits(const Stacks& stacks, const Tensor& x) {
  return HasRoom(stacks.graph().device()) && !IsInterleaved(x);
}

int64_t TriangleSide(DType dtype) { return std::max(kBytesOfLane / ItemSize(dtype), kSmallSide); }

void Substitute(const Stacks& stacks, const Tensor& lower, const Tensor& b,
                bool has_unit_diagonal) {
  const int64_t lanes = SideFor(RowCount(b));
  stacks.LaunchGroups("held_substitute", {lower, b, has_unit_diagonal},
                      {BatchOf(b), CeilDivide(ColumnCount(b), lanes), lanes});
}

void FactorCholeskyPanel(const Stacks& stacks, const Tensor& panel, const Tensor& factor) {
  const int64_t width = SideFor(ColumnCount(panel));
  const int64_t lanes = RowCount(panel) <= width ? width : 2 * width;
  const int64_t groups = std::max<int64_t>(CeilDivide(RowCount(panel), width) - 1, 1);
  stacks.LaunchGroups("held_cholesky", {panel, factor, width}, {BatchOf(panel), groups, lanes});
}

int64_t LuPanelWidth(const Stacks& stacks, const Tensor& x) {
  const int64_t width = Suits(stacks, x) ? LuShape(stacks, x).width : 0;
  return width > 1 ? width : 0;
}

void FactorLuPanel(const Stacks& stacks, const Tensor& panel, const Tensor& pivots, int64_t first) {
  const LuShape shape(stacks, panel);
  stacks.LaunchGroups("held_lu", {panel, pivots, first, shape.rows, shape.width},
                      {BatchOf(panel), 1, shape.lanes});
}

void ExchangeRows(const Stacks& stacks, const Tensor& x, const Tensor& pivots, int64_t start,
                  int64_t stop) {
  constexpr int64_t kWidth = 8;
  stacks.LaunchGroups("held_swap_rows", {x, pivots, start, stop, kWidth},
                      {BatchOf(x), CeilDivide(ColumnCount(x), kWidth), 2 * kSmallSide});
}

int64_t QrPanelWidth(const Stacks& stacks, const Tensor& x) {
  if (!Suits(stacks, x)) return 0;
  const ColumnShape shape(x);
  const int64_t width = std::min(MostLanes(stacks) / shape.run, kSmallSide);
  // Local memory has the vector, and up to three numbers for each lane that reduces.
  const int64_t bytes = ((shape.run * shape.rows) + (3 * MostLanes(stacks))) * ItemSize(x.dtype);
  return width > 1 && bytes <= stacks.graph().device().max_local_memory_bytes ? width : 0;
}

int64_t QrPanelHeight(const Stacks& stacks, const Tensor& x) {
  if (!HasRoom(stacks.graph().device()) || ColumnCount(x) > kSmallSide) return 0;
  constexpr int64_t kNarrowest = 8;
  const int64_t width = std::max(PowerOfTwoFor(ColumnCount(x)), kNarrowest);
  return MostLanes(stacks) / width * MostRowsOfLane(x.dtype);
}

void FactorQrPanel(const Stacks& stacks, const Tensor& panel, const Tensor& taus) {
  const auto [run, rows] = ColumnShape(panel);
  const int64_t lanes = std::max(run * PowerOfTwoFor(ColumnCount(panel)), kFewestLanes);
  stacks.LaunchGroups("held_qr", {panel, taus, run, rows}, {BatchOf(panel), 1, lanes});
}

void MultiplyByQ(const Stacks& stacks, const Tensor& packed, const Tensor& taus, const Tensor& c,
                 bool is_adjoint, bool is_identity) {
  // These share each fetch of a reflector. More would leave compute units idle.
  constexpr int64_t kColumnsOfGroup = 8;
  const auto [run, rows] = ColumnShape(c);
  const int64_t lanes = std::min(run * kColumnsOfGroup, MostLanes(stacks));
  stacks.LaunchGroups("held_multiply_by_q", {packed, taus, c, is_adjoint, is_identity, run, rows},
                      {BatchOf(c), CeilDivide(ColumnCount(c) * run, lanes), lanes});
}

bool SuitsJacobi(const Stacks& stacks, const Tensor& a) {
  return HasRoom(stacks.graph().device()) && JacobiShape(stacks, a).teams > 0;
}

Tensor Rotate(const Stacks& stacks, const Tensor& a, const Eigensystem& system,
              const JacobiOptions& options) {
  const auto [side, teams] = JacobiShape(stacks, a);
  Tensor failures =
      stacks.graph().Temporary(DType::kInt32, Layout::RowMajor(Dims{BatchOf(a), side / 2}));
  stacks.LaunchGroups("held_jacobi",
                      {a, system.vectors, system.values, failures, options.most_sweeps,
                       options.is_hermitian, options.wants_vectors, side, teams},
                      {CeilDivide(BatchOf(a), teams), 1, kFewestLanes});
  return failures;
}

}  // namespace sw::linalg::held
