// The kernel covers a box of the nest's iterations, with lanes along the last axis of one side. A
// span of a side that has several axes is cut into a few boxes. In 4 x 8, the span from 5 to 27 is
//
//   0 x [5, 8)      [1, 3) x [0, 8)      3 x [0, 3)
//
// Its first binding is the scratch memory. After the number of its workgroup, its constants are the
// block's pitch, the index of its first element, and the box's first and end index on each axis.

#include "core/compiler/codegen/product/host_matrices.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <numeric>

#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/codegen/nest_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/schedule/host_maps.h"
#include "core/device/traits.h"

namespace sw::matmul {
namespace {

using ir::Value;

constexpr int64_t kLineBytes = 64;
constexpr uint32_t kOneVector = 16;

struct GenericBlock {
  GenericNest generic;
  int scratch;  // a storage
  int term;
  DType dtype;
  size_t batch_rank;
  size_t second_axis;
};

void Describe(ClassKey& key, const GenericBlock& block) {
  const auto& [generic, scratch, term, dtype, batch_rank, second_axis] = block;
  Describe(key, generic);
  key.Add(scratch, term, dtype, batch_rank, second_axis);
}

class BlockEmitter {
 public:
  BlockEmitter(const GenericBlock& block, std::span<const Storage> storages)
      : block_(block),
        nest_(block.generic.nest),
        schedule_(block.generic.schedule),
        writer_(block.generic, storages),
        b_(writer_.builder()),
        scratch_(writer_.Binding(block.scratch)),
        pitch_(NextParam()),
        origin_(NextParam()) {
    for (size_t axis = 0; axis < nest_.extents.size(); ++axis) {
      point_.indices.push_back(NextParam());
      ends_.push_back(NextParam());
    }
  }

  Dispatch Emit() && {
    Loop(LoopOrder(), writer_.NoValues(1));
    return std::move(writer_).Finish();
  }

 private:
  Value NextParam() { return writer_.Param(schedule_.index_type, 0); }

  // Masked stores are slow on some processors. So short runs of a factor are stored as whole
  // vectors, whose spare lanes the next run overwrites.
  bool overruns() const { return schedule_.team_size == kOneVector; }

  // The runs of one line are taken in order. The axes on which no guard depends are innermost, so
  // that masks are invariant there.
  Dims LoopOrder() const {
    const size_t lane_axis = schedule_.lane_axis;
    uint64_t guarded = 0;
    for (const Term& term : nest_.terms) guarded |= term.is_bound() ? term.access.VaryingAxes() : 0;
    const auto rank_of = [&](size_t axis) {
      if (axis == lane_axis) return overruns() ? 2 : -1;
      if ((axis < block_.second_axis) == (lane_axis < block_.second_axis)) return 0;
      return ((guarded >> axis) & 1) != 0 ? 1 : 3;
    };
    Dims order(ends_.size() - block_.batch_rank);
    std::iota(order.begin(), order.end(), block_.batch_rank);
    std::ranges::stable_sort(order, {}, rank_of);
    return order;
  }

  void Loop(DimSpan axes, NestWriter::Values values) {
    if (axes.empty()) return TakeElement(std::move(values));
    uint64_t inner = 0;
    for (const int64_t axis : axes) inner |= uint64_t{1} << axis;
    writer_.Evaluate({&point_, 1}, schedule_.lane_axis, values, [&](int t) {
      return nest_.terms[t].is_bound() && !writer_.VariesAlong(t, inner);
    });
    const size_t axis = axes[0];
    const bool has_lanes = axis == schedule_.lane_axis;
    const auto take = [&](Value index) {
      const auto rest = [&] { Loop(axes.subspan(1), values); };
      const Value lane = has_lanes ? b_.LocalId(schedule_.index_type) : writer_.Index(0);
      point_.indices[axis] = IndexAdd(index, lane);
      if (!has_lanes) return rest();
      const Value exists = lane < ends_[axis] - index;
      if (!overruns()) return b_.If(exists, rest);
      point_.exists = exists;
      rest();
    };
    writer_.For(point_.indices[axis], ends_[axis],
                writer_.Index(has_lanes ? schedule_.team_size : 1), take,
                overruns() ? 0 : ir::kLockstep);
    // Other work-items overwrite the spare lanes, and without this they might do so first.
    if (has_lanes && overruns()) b_.Barrier();
  }

  Value NumberAlong(size_t begin, size_t end) {
    Value number = point_.indices[begin];
    for (size_t axis = begin + 1; axis < end; ++axis) {
      number = IndexAdd(IndexMul(number, writer_.Size(nest_.extents[axis])), point_.indices[axis]);
    }
    return number;
  }

  void TakeElement(NestWriter::Values values) {
    Value outer = NumberAlong(block_.batch_rank, block_.second_axis);
    Value inner = NumberAlong(block_.second_axis, ends_.size());
    if (schedule_.lane_axis < block_.second_axis) std::swap(outer, inner);
    const Value place = IndexAdd(IndexMul(outer, pitch_) - origin_, inner);
    const DType dtype = nest_.terms[block_.term].dtype;
    Value& element = values[0][block_.term];
    if (!nest_.stores.empty()) element = Cast(b_.Load(block_.dtype, scratch_, place), dtype);
    writer_.Evaluate({&point_, 1}, schedule_.lane_axis, values);
    if (nest_.stores.empty()) b_.Store(scratch_, place, Widen(element, dtype));
    writer_.StoreAll({&point_, 1}, values);
  }

  const GenericBlock& block_;
  const LoopNest& nest_;
  const Schedule& schedule_;
  NestWriter writer_;
  ir::Builder& b_;
  const int scratch_;
  const Value pitch_;
  const Value origin_;
  NestWriter::Point point_;
  std::vector<Value> ends_;
};

Dispatch EmitBlock(const GenericBlock& block, std::span<const Storage> storages) {
  return BlockEmitter(block, storages).Emit();
}

// Not every processor has masked loads of narrower elements.
bool LoadsWords(const Term& term) { return !term.reads_memory() || ItemSize(term.dtype) >= 4; }

// The cycles for each element, with lanes along an axis.
double CostAlong(const LoopNest& nest, size_t axis) {
  double of_vector = 1;
  for (const Access* access : nest.Accesses()) {
    if (access->storage < 0) continue;
    const int64_t stride = std::abs(access->strides[axis]);
    of_vector += stride <= 1 ? 1 : stride <= kMostShuffledStride ? 3 : 16;
  }
  const int64_t extent = nest.extents[axis];
  return of_vector * static_cast<double>(CeilDivide(extent, kOneVector) + 1) /
         static_cast<double>(extent);
}

// A first and an end index for each axis.
using Box = absl::InlinedVector<int64_t, 24>;

// Calls `visit` with each of the boxes that make up a span of the axes from `axis` up to `end`.
void ForEachBox(const Dims& extents, size_t axis, size_t end, Span span, Box& box,
                absl::FunctionRef<void()> visit) {
  if (axis == end) return visit();
  const int64_t inner = ElementCount(DimSpan(extents).subspan(axis + 1, end - axis - 1));
  while (span.count > 0) {
    const int64_t index = span.first / inner;
    const int64_t within = span.first % inner;
    const int64_t whole = within == 0 ? span.count / inner : 0;
    const int64_t taken = whole > 0 ? whole * inner : std::min(span.count, inner - within);
    box[2 * axis] = index;
    box[(2 * axis) + 1] = index + std::max<int64_t>(whole, 1);
    ForEachBox(extents, axis + 1, end, {within, std::min(taken, inner)}, box, visit);
    span = {span.first + taken, span.count - taken};
  }
}

}  // namespace

int BindInRoutine(Dispatch& routine, int storage, uint32_t access) {
  auto binding = std::ranges::find(routine.bindings, storage, &Dispatch::Binding::storage);
  if (binding == routine.bindings.end()) binding = routine.bindings.insert(binding, {storage, 0});
  binding->access |= access;
  return static_cast<int>(binding - routine.bindings.begin());
}

HostMatrices::HostMatrices(MatrixNest matrices, DType dtype, Placement placement,
                           std::span<const Storage> storages, const DeviceTraits& device,
                           Dispatch& routine)
    : item_size_(ItemSize(dtype)),
      extents_(matrices.nest.extents),
      batch_rank_(matrices.batch.size()),
      second_axis_(matrices.axes[1].front()) {
  LoopNest& nest = matrices.nest;
  const bool needs_no_gaps = placement != Placement::kAnyStrides;
  const std::optional<Access> plain = placement == Placement::kScratchWithoutGaps
                                          ? std::nullopt
                                          : matrices.AsPlainAccess(dtype, storages);
  if (plain && (!needs_no_gaps || plain->strides.back() == 1 || extents_.back() == 1)) {
    plain_ = *plain;
    for (const size_t axis : {batch_rank_, second_axis_}) {
      if (extents_[axis] == 1) plain_.strides[axis] = 1;  // The GEMV loops look for that stride.
    }
    plain_.storage =
        BindInRoutine(routine, plain->storage,
                      nest.stores.empty() ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE);
    return;
  }
  constexpr double kOfElement = 0.2;
  constexpr double kOfTerm = 0.05;
  cost_ = kOfElement + (kOfTerm * static_cast<double>(nest.terms.size()));
  const size_t last = extents_.size() - 1;
  if (!needs_no_gaps && CostAlong(nest, second_axis_ - 1) < CostAlong(nest, last)) lane_side_ = 0;
  const size_t lane_axis = lane_side_ == 0 ? second_axis_ - 1 : last;
  const bool has_short_runs = nest.stores.empty() && matrices.axes[lane_side_].size() > 1 &&
                              extents_[lane_axis] <= 8 * kOneVector && IsWorthSpecializing(nest) &&
                              std::ranges::all_of(nest.terms, LoadsWords);
  const uint32_t lanes = has_short_runs ? kOneVector : 1024;
  Schedule schedule{
      .lane_axis = lane_axis, .group_size = lanes, .team_size = lanes, .is_on_host = true};
  // An index into the scratch memory is the difference of two numbers that may be large.
  schedule.index_type = index_type_ = device.DefaultInteger();
  KernelArguments arguments(storages);
  const GenericBlock block{Generalize(std::move(nest), schedule, arguments),
                           arguments.Bind(0),
                           matrices.term,
                           dtype,
                           batch_rank_,
                           second_axis_};
  Attach(GenericDispatch(device, block, EmitBlock, arguments), routine);
}

void HostMatrices::Attach(const Dispatch& kernel, Dispatch& routine) {
  kernel_ = kernel.shared;
  for (const auto& [storage, access] : std::span(kernel.bindings).subspan(1)) {
    bindings_.push_back(BindInRoutine(routine, storage, access));
  }
  first_constant_ = routine.constants.size();
  constant_count_ = kernel.constants.size();
  routine.constants.insert(routine.constants.end(), kernel.constants.begin(),
                           kernel.constants.end());
  for (FloatConstant field : kernel.floats) {
    field.offset += first_constant_ * sizeof(uint64_t);
    routine.floats.push_back(field);
  }
}

void HostMatrices::Load(Device& device) {
  if (kernel_) executable_ = kernel_->Compiled(device, "block of a product");
}

// It has room for a vector's spare lanes. An odd number of lines spreads a column over the sets of
// the cache.
int64_t HostMatrices::Pitch(int64_t count) const {
  return (CeilDivide((count + kOneVector) * item_size_, kLineBytes) | 1) * kLineBytes / item_size_;
}

int64_t HostMatrices::ScratchBytes(int64_t first, int64_t second) const {
  if (is_plain()) return 0;
  return (lane_side_ == 0 ? second * Pitch(first) : first * Pitch(second)) * item_size_;
}

Lines HostMatrices::Place(const sw_host_dispatch& routine, const Part& part, void* scratch) const {
  const auto& [first, second] = part.spans;
  if (!is_plain()) {
    if (lane_side_ == 0) return {scratch, first.count, 1, Pitch(first.count)};
    return {scratch, first.count, Pitch(second.count), 1};
  }
  const Dims& strides = plain_.strides;
  int64_t offset =
      plain_.offset + (first.first * strides[batch_rank_]) + (second.first * strides.back());
  int64_t matrix = part.matrix;
  for (size_t axis = batch_rank_; axis-- > 1;)
    offset += TakeDigit(matrix, extents_[axis]) * strides[axis];
  offset += matrix * strides[0];
  return {static_cast<std::byte*>(routine.bindings[plain_.storage]) + (offset * item_size_),
          first.count, strides[batch_rank_], strides.back()};
}

void HostMatrices::Transfer(const sw_host_dispatch& routine, const Part& part,
                            const Lines& place) const {
  if (is_plain()) return;
  absl::InlinedVector<void*, 12> bindings = {place.first};
  for (const int binding : bindings_) bindings.push_back(routine.bindings[binding]);
  const uint64_t* own = static_cast<const uint64_t*>(routine.constants) + first_constant_;
  absl::InlinedVector<uint64_t, 64> constants(own, own + constant_count_);
  bindings.push_back(constants.data());  // The kernel looks there if its constants have spilled.
  const auto set = [&](size_t field, int64_t number) {
    SetConstant(constants, (1 + field) * ItemSize(index_type_), index_type_, number);
  };
  set(0, lane_side_ == 0 ? place.depth_stride : place.line_stride);
  set(1, (part.spans[0].first * place.line_stride) + (part.spans[1].first * place.depth_stride));
  Box box(2 * extents_.size());
  const auto run = [&] {
    for (size_t i = 0; i < box.size(); ++i) set(2 + i, box[i]);
    RunInRoutine(*executable_, bindings.data(), constants.data());
  };
  ForEachBox(extents_, 0, batch_rank_, {part.matrix, 1}, box, [&] {
    ForEachBox(extents_, batch_rank_, second_axis_, part.spans[0], box, [&] {
      ForEachBox(extents_, second_axis_, extents_.size(), part.spans[1], box, run);
    });
  });
}

Scratch::Scratch(int64_t bytes)
    : memory_(bytes == 0 ? nullptr : ::operator new(bytes, std::align_val_t{kLineBytes})) {}

void Scratch::Free::operator()(void* memory) const {
  ::operator delete(memory, std::align_val_t{kLineBytes});
}

}  // namespace sw::matmul
