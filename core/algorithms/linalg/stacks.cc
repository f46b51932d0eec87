#include "core/algorithms/linalg/stacks.h"

#include "core/algorithms/library_kernels.h"
#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/graph/control.h"
#include "core/compiler/graph/indexes.h"

namespace sw::linalg {
namespace {

constexpr std::string_view kLinalgSource =
#include "core/embedded/linalg.inc"
    ;

const KernelLibrary& LinalgKernels() {
  static const auto* const kernels = new KernelLibrary(kLinalgSource);
  return *kernels;
}

// Whether a work-item for each member keeps the device busier than a workgroup for each would.
bool HasManySmallMembers(const Dims& shape, const DeviceTraits& device) {
  const DimSpan member = DimSpan(shape).subspan(1);
  // A GPU holds larger ones in the registers of a workgroup.
  constexpr int64_t kLargestOnGpu = 12;
  if (std::ranges::max(member) > (device.is_host() ? kSmallSide : kLargestOnGpu)) return false;
  return shape[0] >= (device.is_host() ? 4 : 16 * std::max<int64_t>(ElementCount(member), 1));
}

// The work-items of a team that has a workgroup to itself. Each size is a kernel of its own.
int64_t TeamSizeFor(int64_t width, const DeviceTraits& device) {
  const int64_t on_host = width <= 8 ? 1 : 16;
  const int64_t on_gpu = width <= 32 ? 32 : width <= 256 ? 256 : 512;
  const auto most = static_cast<int64_t>(std::bit_floor<uint64_t>(device.workgroup_budget));
  return std::min(device.is_host() ? on_host : on_gpu, most);
}

}  // namespace

Tensor Rows(const Tensor& x, int64_t start, int64_t stop) { return Sliced(x, 1, start, stop); }

Tensor Columns(const Tensor& x, int64_t start, int64_t stop) { return Sliced(x, 2, start, stop); }

Tensor Trailing(const Tensor& x, int64_t start) { return Columns(Rows(x, start), start); }

Tensor Transposed(const Tensor& x) { return x.WithLayout(MoveAxis(x.layout, 1, 2)); }

Tensor Diagonal(const Tensor& x) {
  const Dims& strides = x.layout.strides;
  return x.WithLayout({{BatchOf(x), std::min(RowCount(x), ColumnCount(x))},
                       {strides[0], strides[1] + strides[2]},
                       x.layout.offset});
}

bool IsPanel(const Tensor& x) {
  return ColumnCount(x) <= (RowCount(x) <= kSmallSide ? kSmallSide : kSmallSide / 2);
}

int64_t HalfOf(int64_t lines, int64_t unit) { return CeilDivide(lines, 2 * unit) * unit; }

Tensor Stacks::Workspace(DType dtype, const Dims& shape, Order order) const {
  CheckShape(shape, ItemSize(dtype));
  Dims axes = shape.size() == 2 ? Dims{1} : order == Order::kRowMajor ? Dims{1, 2} : Dims{2, 1};
  Dims padded = shape;
  const bool interleaves = HasManySmallMembers(shape, graph_.device());
  axes.insert(interleaves ? axes.end() : axes.begin(), 0);
  // Lines that lie a power of two apart would compete for the same few sets of a cache.
  constexpr int64_t kLine = 16;
  int64_t& length = padded[axes.back()];
  if (length > 4 * kLine) length = (CeilDivide(length, kLine) | 1) * kLine;
  Tensor workspace = graph_.Temporary(dtype, Layout::Dense(padded, axes));
  workspace.layout.shape = shape;
  return workspace;
}

Tensor Stacks::WorkingCopy(const Tensor& x, Order order) const {
  Tensor copy = Workspace(x.dtype, x.shape(), order);
  graph_.Assign(copy, x);
  return copy;
}

Tensor Stacks::Apply(std::string_view op, std::initializer_list<Operand> operands) const {
  return std::get<Tensor>(find_op_(op)->build(graph_, {operands.begin(), operands.size()}, false));
}

Tensor Stacks::Conjugate(const Tensor& x) const {
  return IsComplex(x.dtype) ? Apply("conj", {x}) : x;
}

Tensor Stacks::Depths(int64_t rows, int64_t columns) const {
  return Apply("subtract", {WithNewAxis(graph_.Iota(rows), 1), graph_.Iota(columns)});
}

Tensor Stacks::ByPlace(const Tensor& x, ElementFunction function) const {
  if (x.layout.count() == 0) return x;
  const Tensor rows = WithNewAxis(graph_.Iota(RowCount(x)), 1);
  return Compute(graph_, x.dtype,
                 {{x, x.dtype}, {rows, rows.dtype}, {graph_.Iota(ColumnCount(x)), rows.dtype}},
                 function);
}

Tensor Stacks::Lower(const Tensor& x) const {
  return ByPlace(x, [](E v) { return Select(v[1] < v[2], v[0].Like(0), v[0]); });
}

Tensor Stacks::UnitLower(const Tensor& x) const {
  return ByPlace(x, [](E v) {
    return Select(v[2] < v[1], v[0], Select(v[1] == v[2], v[0].Like(1), v[0].Like(0)));
  });
}

Tensor Stacks::Hermitian(const Tensor& x) const {
  const Tensor depths = Depths(RowCount(x), ColumnCount(x));
  Tensor mirrored = Apply("where", {Apply("less", {depths, int64_t{0}}), Adjoint(x), x});
  if (!IsComplex(x.dtype)) return mirrored;
  return ByPlace(mirrored, [](E v) {
    return Select(v[1] == v[2], ir::Value(v[0].real(), v[0].real().Like(0)), v[0]);
  });
}

Tensor Stacks::Identity(DType dtype, const Dims& shape) const {
  const Tensor is_one = Apply("equal", {Depths(shape[1], shape[2]), int64_t{0}});
  const Tensor one = Compute(graph_, dtype, dtype, {is_one}, nullptr);
  return one.WithLayout(Broadcast(one.layout, shape));
}

Tensor Stacks::Product(const Tensor& a, const Tensor& b) const {
  return MatrixProduct(graph_, a, b, a.dtype);
}

void Stacks::SubtractProduct(const Tensor& c, const Tensor& a, const Tensor& b) const {
  if (c.layout.count() == 0) return;
  // A product's results are row-major, and its epilogue must run in their order.
  const bool is_column_major = c.layout.strides[1] < c.layout.strides[2];
  const Tensor product =
      is_column_major ? Transposed(Product(Transposed(b), Transposed(a))) : Product(a, b);
  graph_.Assign(c, Apply("subtract", {c, product}));
}

void Stacks::Launch(std::string_view kernel, std::initializer_list<Operand> arguments,
                    const Dims& grid) const {
  if (!wants_only_types_) LinalgKernels().Launch(graph_, find_op_, kernel, arguments, {grid});
}

void Stacks::LaunchTeams(std::string_view kernel, std::initializer_list<Operand> arguments,
                         int64_t width) const {
  if (wants_only_types_) return;
  const auto& stack = std::get<Tensor>(*arguments.begin());
  const DeviceTraits& device = graph_.device();
  const bool is_interleaved = IsInterleaved(stack);
  const int64_t lanes = is_interleaved ? 1 : TeamSizeFor(width, device);
  const int64_t teams = is_interleaved ? std::min(GroupSizeFor(device), kMatricesInWorkgroup) : 1;
  LinalgKernels().Launch(graph_, find_op_, kernel, arguments,
                         {{BatchOf(stack), lanes}, {teams, lanes}});
}

void Stacks::LaunchGroups(std::string_view kernel, std::initializer_list<Operand> arguments,
                          const std::array<int64_t, 3>& sizes) const {
  if (wants_only_types_) return;
  const auto [members, groups, lanes] = sizes;
  LinalgKernels().Launch(graph_, find_op_, kernel, arguments,
                         {{members, groups * lanes}, {1, lanes}});
}

void Stacks::Repeat(int64_t steps, const std::function<void(const Scalar& step)>& body) const {
  const RuntimeFloat counter = ReserveCounter(graph_);
  graph_.Add(Control{.kind = Control::Kind::kFor,
                     .operands = {Scalar(int64_t{0}), Scalar(steps)},
                     .counter = counter,
                     .first_storage = static_cast<int>(graph_.storages().size())});
  body(counter);
  graph_.Add(Control{Control::Kind::kEnd});
}

}  // namespace sw::linalg
