#include "core/compiler/kernel_writer.h"

#include "core/compiler/conversion.h"

namespace sw {

using ir::Value;

KernelWriter::KernelWriter(const LoopNest& nest, const Schedule& schedule,
                           std::span<const Storage> storages)
    : DispatchWriter(storages, schedule.group_size, schedule.index_type,
                     schedule.streams_large_arrays),
      nest_(nest),
      schedule_(schedule) {}

// With several points all loads come first, so that they are in flight together.
std::vector<std::vector<Value>> KernelWriter::Evaluate(std::span<const Point> points) {
  std::vector values(points.size(), std::vector<Value>(nest_.terms.size()));
  for (const bool is_early_pass : {true, false}) {
    for (size_t i = 0; i < points.size(); ++i) {
      for (size_t t = 0; t < nest_.terms.size(); ++t) {
        const bool is_early = points.size() > 1 && nest_.terms[t].kind == Term::Kind::kLoad;
        if (is_early == is_early_pass) values[i][t] = Compute(nest_.terms[t], points[i], values[i]);
      }
    }
  }
  return values;
}

Value KernelWriter::Compute(const Term& term, const Point& point,
                            const std::vector<Value>& earlier) {
  Elements inputs;
  for (size_t i = 0; i < inputs.size() && term.inputs[i] >= 0; ++i) {
    inputs[i] = Widen(earlier[term.inputs[i]], nest_.terms[term.inputs[i]].dtype);
  }
  switch (term.kind) {
    case Term::Kind::kLoad:
    case Term::Kind::kGather:
      return Load({term.access.storage, term.dtype}, Address(term.access, point, inputs[0]),
                  point.exists);
    case Term::Kind::kPosition: return Address(term.access, point);
    case Term::Kind::kScalar: return ScalarValue(term);
    case Term::Kind::kCast:
      return Recast(earlier[term.inputs[0]], nest_.terms[term.inputs[0]].dtype, term.dtype);
    case Term::Kind::kApply: break;
  }
  return Cast(term.function(inputs), term.dtype);
}

void KernelWriter::StoreAt(const Access& access, const Point& point, Value value) {
  Store({access.storage, access.dtype}, Address(access, point), value, point.exists);
}

void KernelWriter::StoreTerm(const sw::Store& store, const Point& point,
                             const std::vector<Value>& terms) {
  const Access& access = store.access;
  if (store.offset_term < 0) return StoreAt(access, point, terms[store.term]);
  const Value condition = terms[store.condition_term];
  Store({access.storage, access.dtype}, Address(access, point, terms[store.offset_term]),
        terms[store.term], point.exists.exists() ? condition & point.exists : condition);
}

// The lane axis comes last, so that the unrolled elements of a work-item share the rest.
Value KernelWriter::Address(const Access& access, const Point& point, Value further) {
  Value& offset = offsets_[&access];
  if (!offset.exists()) offset = access.offset == 0 ? Index(0) : Size(access.offset);
  const std::vector<Value>& strides = Strides(access.strides);
  Value address = offset;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis == schedule_.lane_axis) continue;
    address = IndexAdd(address, IndexMul(point.indices[axis], strides[axis]));
  }
  if (further.exists()) address = IndexAdd(address, Convert(further, schedule_.index_type));
  return IndexAdd(address,
                  IndexMul(point.indices[schedule_.lane_axis], strides[schedule_.lane_axis]));
}

const std::vector<Value>& KernelWriter::Strides(const Dims& strides) {
  std::vector<Value>& values = strides_[strides];
  for (size_t axis = values.size(); axis < strides.size(); ++axis) {
    const int64_t stride = strides[axis];
    const bool is_fixed = stride == 0 || (stride == 1 && axis == schedule_.lane_axis);
    values.push_back(is_fixed ? Index(stride) : Size(stride));
  }
  return values;
}

// Float literals become part of the kernel, where targets can exploit them. Integers do not, since
// they are often sizes or counters, and each new one would compile another kernel.
Value KernelWriter::ScalarValue(const Term& term) {
  if (std::holds_alternative<double>(term.scalar)) {
    const DType part = PartOf(term.dtype);
    return Cast(builder().Constant(ComputedAs(part), ToBits(term.scalar, part)), term.dtype);
  }
  // Only the field is kept: its conversion may lie in a block that has ended.
  Value& param = scalars_[&term];
  if (!param.exists()) param = ScalarParam(term.scalar, term.dtype);
  return Cast(param, term.dtype);
}

}  // namespace sw
