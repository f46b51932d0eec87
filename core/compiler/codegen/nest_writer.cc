#include "core/compiler/codegen/nest_writer.h"

#include <algorithm>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/hints.h"

namespace sw {

using ir::Value;

namespace {

// Either condition may be absent, and then always holds.
Value Both(Value a, Value b) {
  if (!a.exists()) return b;
  return b.exists() ? a & b : a;
}

}  // namespace

NestWriter::NestWriter(const GenericNest& generic, std::span<const Storage> storages)
    : GenericWriter(storages, generic.schedule.group_size, generic.schedule.index_type,
                    generic.schedule.streams_large_arrays),
      generic_(generic),
      nest_(generic.nest),
      schedule_(generic.schedule),
      varying_axes_(nest_.VaryingAxes()),
      inner_indices_(nest_.inner_loops.size()) {}

Value NestWriter::Divide(Value number, Symbol divisor) {
  if (!schedule_.multiplies_to_divide || divisor < kFirstSymbol || Bits(number.type()) != 32) {
    return UnsignedQuotient(number, Size(divisor));
  }
  const Value factor = Number(divisor + 1, DType::kUint32);
  return TimesReciprocal(number, factor, Number(divisor + 2, DType::kUint32));
}

void NestWriter::Unravel(Value number, const Dims& axes, Point& point) {
  for (size_t i = axes.size(); i-- > 1;) {
    // A team's indices have that of its chunk after the nest's own.
    const bool is_chunk = axes[i] == std::ssize(nest_.extents);
    const Symbol extent = is_chunk ? schedule_.chunks : schedule_.counts[axes[i]];
    const Value outer = Divide(number, extent);
    point.indices[axes[i]] = number - (outer * Size(extent));
    number = outer;
  }
  point.indices[axes[0]] = number;
}

void NestWriter::For(Value first, Value end, Value stride, const std::function<void(Value)>& body,
                     uint64_t hint) {
  ir::Builder& b = builder();
  const Value next = b.Variable(first);
  ir::HintedWhile(
      b, hint, [&] { return b.Get(next) < end; },
      [&] {
        const Value index = b.Get(next);
        body(index);
        b.Set(next, IndexAdd(index, stride));
      });
}

// With several points all loads come first, so that they are in flight together.
void NestWriter::Evaluate(std::span<const Point> points, size_t axis, Values& values,
                          const std::function<bool(int term)>& is_wanted) {
  if (!nest_.inner_loops.empty()) ReduceInner(points, axis, values, is_wanted);
  for (const bool is_early_pass : {true, false}) {
    for (size_t i = 0; i < points.size(); ++i) {
      for (int t = 0; t < std::ssize(nest_.terms); ++t) {
        const bool is_early = points.size() > 1 && nest_.terms[t].is_early();
        if (is_early != is_early_pass || values[i][t].exists() || !IsInScope(t) ||
            (is_wanted && !is_wanted(t))) {
          continue;
        }
        if (i > 0 && !VariesAlong(t, uint64_t{1} << axis)) {
          values[i][t] = values[0][t];
        } else if (const auto hoisted = hoisted_.find(t); hoisted != hoisted_.end()) {
          values[i][t] = ReadHoisted(nest_.terms[t], hoisted->second[i]);
        } else if (const Term& term = nest_.terms[t]; term.run > 1 && points.size() > 1) {
          const Value guard = term.inputs[0] < 0 ? Value() : values[i][term.inputs[0]];
          const std::vector<Value> run = UnpackRun(LoadRunAt(term, points[i], guard), term.dtype);
          for (int k = 0; k < term.run; ++k) values[i + k][t] = run[k];
        } else {
          values[i][t] = Compute(nest_.terms[t], points[i], values[i]);
        }
      }
    }
  }
}

NestWriter::Values NestWriter::Evaluate(std::span<const Point> points) {
  Values values = NoValues(points.size());
  Evaluate(points, schedule_.lane_axis, values);
  return values;
}

Value NestWriter::LoadAt(const Term& term, const Point& point, Value further, Value guard) {
  return Load({term.access.storage, term.dtype}, Address(term.access, point, further),
              Both(guard, point.exists));
}

std::vector<Value> NestWriter::LoadRunAt(const Term& term, const Point& point, Value guard) {
  return LoadPieces({term.access.storage, term.dtype}, Address(term.access, point), term.run,
                    Both(guard, point.exists));
}

Value NestWriter::TestBound(const Term& term, const Point& point, Value outer) {
  // Machine code makes this comparison, and no other, without vectors of indexes.
  const Value is_negative = Address(term.access, point) < Index(0);
  return Both(outer, term.kind == Term::Kind::kUpperBound ? is_negative : ~is_negative);
}

// Loads a float, giving 1 rather than 0 at a point that is out of bounds. Every row may end in such
// points, and zeros would send a GPU's logarithms and divisions down their slow paths. A nest of
// rows keeps the zeros, since it has no registers to spare for the select, and a product needs
// them.
Value NestWriter::LoadOrOne(const Term& term, const Point& point) {
  const Value loaded = LoadAt(term, point);
  const bool may_gain = point.exists.exists() && nest_.extents.size() > 1 &&
                        !schedule_.holds_rows && !nest_.is_product() &&
                        nest_.cost >= kCostOfDivision;
  if (!may_gain || !(IsFloat(loaded.type()) || IsHalf(term.dtype))) return loaded;
  return Select(point.exists, loaded, Cast(builder().Number(DType::kFloat32, 1), term.dtype));
}

Value NestWriter::Compute(const Term& term, const Point& point, const std::vector<Value>& earlier) {
  Elements inputs;
  for (size_t i = 0; i < inputs.size() && term.inputs[i] >= 0; ++i) {
    inputs[i] = Widen(earlier[term.inputs[i]], nest_.terms[term.inputs[i]].dtype);
  }
  switch (term.kind) {
    case Term::Kind::kLoad: return LoadOrOne(term, point);
    case Term::Kind::kGuardedLoad: return LoadAt(term, point, {}, inputs[0]);
    case Term::Kind::kGather: return LoadAt(term, point, inputs[0], inputs[1]);
    case Term::Kind::kLowerBound:
    case Term::Kind::kUpperBound: return TestBound(term, point, inputs[0]);
    case Term::Kind::kSelect:  // It keeps the bits of halves, which are not widened.
      return Select(inputs[0], earlier[term.inputs[1]], earlier[term.inputs[2]]);
    case Term::Kind::kPosition: return Address(term.access, point);
    case Term::Kind::kScalar: return ScalarValue(term);
    case Term::Kind::kCast:
      return Recast(earlier[term.inputs[0]], nest_.terms[term.inputs[0]].dtype, term.dtype);
    case Term::Kind::kReduce:
    case Term::Kind::kExtreme:
    case Term::Kind::kInnerReduce: Fail(SW_INTERNAL, "a reduction was used before it had ended");
    case Term::Kind::kApply: break;
  }
  return Cast(term.function(inputs), term.dtype);
}

void NestWriter::StoreAt(const Access& access, const Point& point, Value value) {
  Store({access.storage, access.dtype}, Address(access, point), value, point.exists);
}

void NestWriter::StoreTerm(const sw::Store& store, const Point& point,
                           const std::vector<Value>& terms) {
  const Access& access = store.access;
  if (store.offset_term < 0) return StoreAt(access, point, terms[store.term]);
  const Value condition = terms[store.condition_term];
  Store({access.storage, access.dtype}, Address(access, point, terms[store.offset_term]),
        terms[store.term], Both(condition, point.exists));
}

void NestWriter::StoreAll(std::span<const Point> points, const Values& values) {
  for (size_t i = 0; i < points.size(); ++i) {
    for (const sw::Store& store : nest_.stores) {
      if (store.run == 1 || points.size() == 1) {
        StoreTerm(store, points[i], values[i]);
      } else if (i % store.run == 0) {
        std::vector<Value> run(store.run);
        for (int k = 0; k < store.run; ++k) run[k] = values[i + k][store.term];
        const Access& access = store.access;
        StoreRun({access.storage, access.dtype}, Address(access, points[i]), run, points[i].exists);
      }
    }
  }
}

// The lane axis and the inner loops are added last, so that a work-item's unrolled elements share
// the rest of the sum. A product's elements share the part along its depth instead.
Value NestWriter::Address(const Access& access, const Point& point, Value further) {
  const size_t lane_axis = schedule_.lane_axis;
  if (point.unwrapped != nullptr &&
      std::ranges::count(generic_.through_rows, access.strides[lane_axis]) > 0) {
    return Address(access, *point.unwrapped, further);
  }
  const auto along = [&](size_t axis) {
    return IndexMul(point.indices[axis], Size(access.strides[axis]));
  };
  Value address = Size(access.offset);
  Value in_depth = Index(0);
  for (size_t axis = 0; axis < access.strides.size(); ++axis) {
    Value& sum = nest_.is_product() && nest_.IsReduced(axis) ? in_depth : address;
    if (axis != lane_axis) sum = IndexAdd(sum, along(axis));
  }
  if (further.exists()) address = IndexAdd(address, Convert(further, schedule_.index_type));
  address = IndexAdd(IndexAdd(address, along(lane_axis)), in_depth);
  for (size_t loop = 0; loop < access.inner_strides.size(); ++loop) {
    const Symbol stride = access.inner_strides[loop];
    if (stride != 0) address = IndexAdd(address, IndexMul(inner_indices_[loop], Size(stride)));
  }
  return address;
}

Value NestWriter::ScalarValue(const Term& term) {
  if (std::holds_alternative<double>(term.scalar)) {
    const DType part = PartOf(term.dtype);
    return Cast(builder().Constant(ComputedAs(part), ToBits(term.scalar, part)), term.dtype);
  }
  // Only the parameter is cached. Its Cast may lie in a block that has ended, and be out of scope.
  Value& param = scalars_[&term];
  if (!param.exists()) param = ScalarParam(term.scalar, term.dtype);
  return Cast(param, term.dtype);
}

}  // namespace sw
