#include "core/algorithms/select/selection.h"

#include <algorithm>

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/select/bins.h"
#include "core/algorithms/select/compaction.h"
#include "core/algorithms/select/gather_host.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;

// Whether the index x[0] is out of range for the extent x[1].
Value IsOutside(E x) {
  const Value is_high = x[0] >= x[1];
  return IsSigned(x[0].type()) ? is_high | (x[0] < -x[1]) : is_high;
}

Value IndexIfOutside(E x) { return Select(IsOutside(x), x[0], x[0].Like(0)); }

// The limit applies to the position itself, since the index may be read anew for each use, and
// another thread may change it meanwhile.
Value ClampedPosition(E x) {
  const Value position =
      IsSigned(x[0].type()) ? Select(x[0] < x[0].Like(0), x[0] + x[1], x[0]) : x[0];
  const DType natural = UnsignedOfBits(Bits(position.type()));
  return Min(Convert(position, natural), Convert(x[1] - x[1].Like(1), natural));
}

void CheckIndexShapes(const Dims& a, const Dims& b) {
  try {
    BroadcastShapes(a, b);
  } catch (const Error&) {
    Fail(SW_OUT_OF_RANGE, "index arrays of shapes ", ToString(a), " and ", ToString(b),
         " cannot be broadcast together");
  }
}

// A vector as an array of that rank whose other axes have extent 1.
Tensor AsColumn(Tensor vector, size_t rank) {
  vector.layout.shape.resize(rank, 1);
  vector.layout.strides.resize(rank, 0);
  return vector;
}

// An index that is out of range is never 0, so any one of them serves as the report.
IndexCheck CheckMany(Graph& graph, const Tensor& indices, DType wide, int64_t extent) {
  const DType type = graph.device().DefaultInteger();
  if (graph.device().is_host()) {  // where a reduction is several times faster than a scatter
    const DType natural = UnsignedOfBits(Bits(type));
    const Tensor outside = Compute(graph, natural, wide, {indices, extent}, IndexIfOutside, 3);
    const uint32_t all_axes = static_cast<uint32_t>((uint64_t{1} << outside.layout.rank()) - 1);
    Tensor report =
        Reshaped(graph, graph.Reduce(natural, {outside, natural}, all_axes, {ir::Op::kMax}), {});
    report.dtype = type;
    return {{report}, report};
  }
  const Tensor report = Filled(graph, {}, type, false);
  graph.Scatter(report.WithLayout(Broadcast(report.layout, indices.shape())),
                Filled(graph, {}, type, false), {indices, type},
                Compute(graph, DType::kBool, wide, {indices, extent}, IsOutside, 2));
  return {{report}, report};
}

// A single index takes one kernel. A write tests the index itself, so it need not wait for that.
IndexCheck CheckOne(Graph& graph, const Tensor& indices, DType wide, int64_t extent) {
  const Tensor index = Reshaped(graph, indices, {});
  return {
      {Compute(graph, graph.device().DefaultInteger(), wide, {index, extent}, IndexIfOutside, 3)},
      Compute(graph, DType::kBool, wide, {index, extent}, IsOutside, 2)};
}

}  // namespace

bool HasHostScatters(const DeviceTraits& device) { return device.is_host() && device.float64; }

DType WideIndexType(const Graph& graph, DType dtype) {
  const DType type = graph.device().DefaultInteger();
  return dtype == UnsignedOfBits(Bits(type)) ? dtype : type;
}

std::string ReportedIndexText(int64_t reported, DType wide) {
  return IsSigned(wide) ? absl::StrCat(reported)
                        : absl::StrCat(static_cast<uint64_t>(reported) & MaxOf(wide));
}

Tensor CheckedPositions(Graph& graph, const Tensor& x, size_t axis, const Tensor& indices,
                        std::vector<IndexCheck>* deferred) {
  if (!IsInteger(indices.dtype)) {
    Fail(SW_OUT_OF_RANGE, "indices must be integers, not ", Name(indices.dtype));
  }
  const int64_t extent = x.shape()[axis];
  const DType type = graph.device().DefaultInteger();
  const DType wide = WideIndexType(graph, indices.dtype);
  Tensor positions = Compute(graph, type, wide, {indices, extent}, ClampedPosition, 4);
  if (indices.layout.count() == 0) return positions;
  if (extent == 0) Fail(SW_OUT_OF_RANGE, "every index is outside axis ", axis, ", of length 0");

  const auto describe = [=](int64_t index) {
    return Error(SW_OUT_OF_RANGE, absl::StrCat("index ", ReportedIndexText(index, wide),
                                               " is outside axis ", axis, ", of length ", extent));
  };
  IndexCheck check = indices.layout.count() == 1 ? CheckOne(graph, indices, wide, extent)
                                                 : CheckMany(graph, indices, wide, extent);
  check.check.describe = describe;
  if (deferred != nullptr) {
    deferred->push_back(std::move(check));
  } else {
    graph.Add(std::move(check.check));
  }
  return positions;
}

Selection::Selection(Graph& graph, Tensor x, bool writes)
    : graph_(graph),
      x_(std::move(x)),
      offsets_(Filled(graph, {}, graph.device().DefaultInteger(), false)),
      keys_(offsets_) {
  if (writes) CheckWritable(x_);
}

void Selection::KeepAxis() {
  kept_.shape.push_back(x_.shape()[axis_]);
  kept_.strides.push_back(x_.layout.strides[axis_++]);
}

void Selection::IndexAxis(const Tensor& indices) {
  const bool is_first = !has_arrays_;
  Step(CheckedPositions(graph_, x_, axis_, indices, &checks_), x_.shape()[axis_],
       x_.layout.strides[axis_]);
  if (is_first) only_indices_ = indices;
  may_repeat_ = true;
  ++axis_;
}

void Selection::MaskAxes(const Tensor& positions, size_t rank) {
  const DimSpan shape = DimSpan(x_.shape()).subspan(axis_, rank);
  const DimSpan strides = DimSpan(x_.layout.strides).subspan(axis_, rank);
  const Layout masked{{shape.begin(), shape.end()}, {strides.begin(), strides.end()}};
  if (const std::optional<Layout> run = TryReshape(masked, Dims{masked.count()})) {
    const bool is_only = !has_arrays_ && rank == 1;
    Step(positions, masked.count(), run->strides[0]);
    if (is_only) only_indices_ = positions;
  } else {
    const std::vector<Tensor> indices = Unravel(graph_, positions, shape);
    for (size_t i = 0; i < rank; ++i) Step(indices[i], shape[i], strides[i]);
  }
  axis_ += rank;
}

void Selection::Step(const Tensor& positions, int64_t extent, int64_t stride) {
  CheckIndexShapes(offsets_.shape(), positions.shape());
  const DType type = offsets_.dtype;
  const ElementFunction multiply_add = [](E x) { return (x[0] * x[1]) + x[2]; };
  offsets_ = Compute(graph_, type, type, {positions, stride, offsets_}, multiply_add);
  keys_ = Compute(graph_, type, type, {keys_, extent, positions}, multiply_add);
  key_count_ *= extent;
  place_ = !has_arrays_ || place_ == kept_.rank() ? kept_.rank() : 0;
  has_arrays_ = true;
  only_indices_.reset();
}

Tensor Selection::Base(std::optional<int64_t> count) const {
  Layout layout = kept_;
  layout.offset = x_.layout.offset;
  layout.shape.insert(layout.shape.end(), x_.shape().begin() + axis_, x_.shape().end());
  layout.strides.insert(layout.strides.end(), x_.layout.strides.begin() + axis_,
                        x_.layout.strides.end());
  const Dims indexed = count ? Dims{*count} : offsets_.shape();
  const size_t place = count ? 0 : place_;
  layout.shape.insert(layout.shape.begin() + place, indexed.begin(), indexed.end());
  layout.strides.insert(layout.strides.begin() + place, indexed.size(), 0);
  CheckShape(layout.shape, ItemSize(x_.dtype));
  return x_.WithLayout(std::move(layout));
}

Dims Selection::Shape() const { return Base().shape(); }

Tensor Selection::Spread(const Tensor& tensor) const {
  return AsColumn(tensor, Shape().size() - place_);
}

void Selection::AddChecks() const {
  for (const IndexCheck& each : checks_) graph_.Add(each.check);
}

Tensor Selection::Read(bool is_fused) const {
  AddChecks();
  if (only_indices_) {
    const std::optional<Tensor> copied = TryGatherOnHost(
        graph_, x_, place_, *only_indices_, /*for_each_line=*/false, Shape(), is_fused);
    if (copied) return *copied;
  }
  return graph_.Gather(Base(), Spread(offsets_));
}

// The keys get the narrowest index type that holds them, since 32 bits halve the work of a sort.
Tensor Selection::Keys() const {
  const DType type = IndexTypeFor(key_count_);
  return Flattened(graph_, Compute(graph_, type, type, {keys_}, nullptr));
}

std::optional<IndexedRows> Selection::AsHostRows() const {
  if (!HasHostScatters(graph_.device()) || ElementCount(DimSpan(kept_.shape).first(place_)) != 1) {
    return std::nullopt;
  }
  std::optional<Tensor> matrix = TryAsRows(Base(1), 1);
  if (!matrix || matrix->shape()[1] > kMostRowBytes / ItemSize(x_.dtype)) return std::nullopt;
  Layout& layout = matrix->layout;
  if (only_indices_) {
    layout.shape[0] = x_.shape()[place_];
    layout.strides[0] = x_.layout.strides[place_];
    return IndexedRows{*matrix, *only_indices_};
  }
  // With several arrays a row may start at any element.
  const Reach reach = ReachOf(x_.shape(), x_.layout.strides);
  layout.shape[0] = reach.highest - reach.lowest + 2 - layout.shape[1];
  layout.strides[0] = 1;
  layout.offset += reach.lowest;
  return IndexedRows{*matrix, Compute(graph_, offsets_.dtype, offsets_.dtype,
                                      {offsets_, reach.lowest}, [](E x) { return x[0] - x[1]; })};
}

Tensor Selection::Guarded(const Tensor& condition) const {
  Tensor guarded = condition;
  for (const IndexCheck& each : checks_) {
    guarded = Compute(graph_, DType::kBool, DType::kBool, {guarded, each.failure},
                      [](E x) { return x[0] & ~x[1]; });
  }
  return guarded;
}

void Selection::Write(const Tensor& values) const {
  AddChecks();
  const Tensor target = Base();
  const Layout layout = Broadcast(values.layout, target.shape());
  if (layout.count() == 0) return;
  bool values_differ = false;
  for (size_t axis = place_; axis < place_ + offsets_.layout.rank(); ++axis) {
    values_differ = values_differ || (layout.shape[axis] > 1 && layout.strides[axis] != 0);
  }
  Tensor condition = Filled(graph_, {}, DType::kBool, true);
  if (may_repeat_ && values_differ) {
    if (const std::optional<IndexedRows> rows = AsHostRows()) {
      return WriteRowsInTurn(graph_, *rows, values.WithLayout(layout), Guarded(condition));
    }
    if (IsDense(2) && IndexTypeFor(2 * offsets_.layout.count()) == DType::kInt32 &&
        !RepeatsElements(layout)) {
      return WriteByTable(AsRows(values));
    }
    condition = Spread(Reshaped(graph_, IsLastOfItsKey(graph_, Keys(), key_count_), keys_.shape()));
  }
  graph_.Scatter(target, Spread(offsets_), {values, x_.dtype}, Guarded(condition));
}

Tensor Selection::AsRows(const Tensor& values) const {
  Layout layout = Broadcast(values.layout, Shape());
  for (int i = 0; std::cmp_less(i, offsets_.layout.rank()); ++i) {
    layout = MoveAxis(layout, static_cast<int>(place_) + i, i);
  }
  return Reshaped(graph_, values.WithLayout(layout), Base(offsets_.layout.count()).shape());
}

bool Selection::IsDense(int64_t places_for_each) const {
  return axis_ == kept_.rank() + 1 && key_count_ / places_for_each <= offsets_.layout.count();
}

Tensor Selection::Places() const {
  return x_.WithLayout(MoveAxis(x_.layout, static_cast<int>(place_), 0));
}

// Each place fetches its last value, so x is written in order and only the reads are scattered.
void Selection::WriteByTable(const Tensor& rows) const {
  const Tensor target = Places();
  const Tensor last = LastOfEachKey(graph_, Keys(), key_count_);
  const DType type = last.dtype;
  const Tensor positions =
      Compute(graph_, type, type, {last}, [](E x) { return Max(x[0], x[0].Like(0)); });
  const Tensor is_named =
      Compute(graph_, DType::kBool, type, {last}, [](E x) { return x[0] >= x[0].Like(0); });
  graph_.Scatter(target, Filled(graph_, {}, type, false), {Pick(graph_, rows, positions), x_.dtype},
                 Guarded(AsColumn(is_named, target.layout.rank())));
}

void Selection::Add(const Tensor& values) const {
  AddChecks();
  if (Broadcast(values.layout, Shape()).count() == 0) return;
  const Tensor rows = AsRows(values);
  if (TryAddInTurn(rows)) return;
  SuitsTableOfSums(rows) ? AddByTable(rows) : AddBySorting(rows);
}

// A kernel's table must not take much more memory than sorting the indexes and values would.
bool Selection::SuitsTableOfSums(const Tensor& rows) const {
  if (!IsDense(4) || IsComplex(x_.dtype)) return false;
  if (HasHostScatters(graph_.device())) return true;
  const int64_t most_bytes = std::min((32 * rows.shape()[0]) + (8 * rows.layout.count()),
                                      graph_.device().max_allocation_bytes);
  return x_.layout.count() <= most_bytes / FixedPointBytes(x_.dtype);
}

// Where each element gets many values, tables of sums are more accurate and suit more threads.
bool Selection::TryAddInTurn(const Tensor& rows) const {
  const int64_t most_repeats = PartOf(x_.dtype) == DType::kFloat32 ? 6 : 32;
  const bool repeats_often = rows.shape()[0] / most_repeats >= key_count_;
  const bool is_exact_and_short = IsInteger(x_.dtype) && (rows.layout.count() < (1 << 16) ||
                                                          graph_.device().compute_units == 1);
  if (x_.dtype == DType::kBool || IsHeldAsBits(x_.dtype) ||
      !graph_.storages()[x_.storage].is_aligned || (repeats_often && !is_exact_and_short)) {
    return false;
  }
  const std::optional<IndexedRows> target = AsHostRows();
  if (target) AddRowsInTurn(graph_, *target, rows, Guarded(Filled(graph_, {}, DType::kBool, true)));
  return target.has_value();
}

void Selection::AddByTable(const Tensor& rows) const {
  const Tensor target = Places();
  const DType type = AccumulatorType(x_.dtype);
  const Tensor sums = (HasHostScatters(graph_.device()) ? SumByKey : FixedPointSumsOfRows)(
      graph_, Flattened(graph_, keys_), key_count_,
      IsFloat(type) == IsFloat(rows.dtype) ? rows : Compute(graph_, type, type, {rows}, nullptr));
  // A sum of 0 is not added, so that an element that no index names keeps even the sign of a zero.
  const std::array<Input, 3> inputs = {
      {{Guarded(Filled(graph_, {}, DType::kBool, true)), DType::kBool},
       {target, sums.dtype},
       {sums, sums.dtype}}};
  const ElementFunction add = [](E x) {
    return Select(x[0] & (x[2] != x[2].Like(0)), x[1] + x[2], x[1]);
  };
  graph_.Assign(target, graph_.Map(x_.dtype, inputs, add, 3));
}

void Selection::AddBySorting(const Tensor& rows) const {
  const Tensor keys = Keys();
  const int64_t count = keys.shape()[0];
  const Tensor target = Base(count);
  const size_t rank = target.layout.rank();
  const Tensor order = ArgSort(graph_, keys, 0);
  const Tensor edges = RunEdges(graph_, Pick(graph_, keys, order));
  const Tensor offsets = AsColumn(Pick(graph_, Flattened(graph_, offsets_), order), rank);

  const DType type = AccumulatorType(x_.dtype);
  const Tensor sums =
      SegmentedSum(graph_, Compute(graph_, type, type, {Pick(graph_, rows, order)}, nullptr),
                   Sliced(edges, 0, 0, count));
  const Tensor totals = Compute(graph_, x_.dtype, type, {graph_.Gather(target, offsets), sums},
                                [](E x) { return x[0] + x[1]; });
  graph_.Scatter(target, offsets, {totals, x_.dtype},
                 Guarded(AsColumn(Sliced(edges, 0, 1, count + 1), rank)));
}

}  // namespace sw
