#include "core/compiler/emit.h"

#include <bit>

#include "core/compiler/accumulator.h"
#include "core/compiler/conversion.h"

namespace sw {
namespace {

using ir::Value;
using Point = KernelWriter::Point;

// In nanoseconds on one CPU core.
double EstimateCost(const LoopNest& nest) {
  constexpr double kPerByte = 0.05;
  constexpr double kPerInstruction = 0.06;
  double per_element = kPerInstruction * nest.cost;
  for (const Access* access : nest.Accesses()) per_element += kPerByte * ItemSize(access->dtype);
  return per_element * static_cast<double>(ElementCount(nest.extents));
}

class Emitter {
 public:
  Emitter(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages)
      : nest_(nest),
        reduction_(nest.reduction.value_or(Reduction{})),
        schedule_(schedule),
        writer_(nest, schedule, storages),
        b_(writer_.builder()),
        chunk_axis_(nest.extents.size()),
        lane_extent_(writer_.Size(nest.extents[schedule.lane_axis])) {
    indices_.resize(chunk_axis_ + 1, writer_.Index(0));
  }

  Dispatch Emit() && {
    FindTeam();
    if (!nest_.reduction) {
      ForTile([&](std::span<const Point> points) { Map(points); });
    } else if (nest_.IsReduced(schedule_.lane_axis)) {
      ReduceAlongLanes();
    } else {
      ForTile([&](std::span<const Point> points) { ReduceInEachLane(points); });
    }
    return std::move(writer_).Finish(schedule_.group_count(), EstimateCost(nest_));
  }

 private:
  // Sets the lane, and the indices that the team keeps throughout.
  void FindTeam() {
    Value team = writer_.GroupNumber();
    lane_ = b_.LocalId(schedule_.index_type);
    const auto fixed_or_variable = [&](int64_t value) {
      return schedule_.has_variable_teams ? writer_.Size(value) : writer_.Index(value);
    };
    team_size_ = fixed_or_variable(schedule_.team_size);
    if (schedule_.has_variable_teams || schedule_.team_size < schedule_.group_size) {
      team = IndexAdd(IndexMul(team, fixed_or_variable(schedule_.group_size / schedule_.team_size)),
                      lane_ >> fixed_or_variable(std::countr_zero(schedule_.team_size)));
      lane_ = lane_ & (team_size_ - writer_.Index(1));
      team_exists_ = team < writer_.Size(schedule_.teams);
    }
    std::vector<size_t> axes = Axes(/*reduced=*/false);
    if (schedule_.chunks > 1) {
      axes.insert(nest_.IsReduced(schedule_.lane_axis) ? axes.end() : axes.begin(), chunk_axis_);
    }
    Unravel(team, axes);
  }

  std::vector<size_t> Axes(bool reduced) const {
    std::vector<size_t> axes;
    for (size_t axis = 0; axis < chunk_axis_; ++axis) {
      if (nest_.IsReduced(axis) == reduced) axes.push_back(axis);
    }
    return axes;
  }

  // Splits a row-major number into indices along `axes`. Unsigned division is the cheaper kind.
  void Unravel(Value number, const std::vector<size_t>& axes) {
    const DType type = schedule_.index_type;
    const DType natural = UnsignedOfBits(Bits(type));
    for (size_t i = axes.size(); i-- > 1;) {
      const Value count =
          writer_.Size(axes[i] == chunk_axis_ ? schedule_.chunks : schedule_.counts[axes[i]]);
      const Value outer = Convert(Convert(number, natural) / Convert(count, natural), type);
      indices_[axes[i]] = number - (outer * count);
      number = outer;
    }
    if (!axes.empty()) indices_[axes[0]] = number;
  }

  // Runs `body` on the work-item's elements of the current tile, if it has any.
  void ForTile(const std::function<void(std::span<const Point>)>& body) {
    const Value tile_size = schedule_.has_variable_teams
                                ? IndexMul(team_size_, writer_.Index(schedule_.unroll))
                                : writer_.Index(schedule_.tile_size());
    const Value first = IndexAdd(IndexMul(indices_[schedule_.lane_axis], tile_size), lane_);
    const Value has_any = first < lane_extent_;
    b_.If(team_exists_.exists() ? has_any & team_exists_ : has_any, [&] {
      std::vector<Point> points(schedule_.unroll, Point{indices_});
      for (int i = 0; i < schedule_.unroll; ++i) {
        const Value index = IndexAdd(first, IndexMul(team_size_, writer_.Index(i)));
        points[i].indices[schedule_.lane_axis] = index;
        if (i > 0) points[i].exists = index < lane_extent_;
      }
      body(points);
    });
  }

  // Runs `body` with the reduced indices at each step of the team's chunk. If it is given a
  // distance, it must take a step of each strand, which lie so far apart.
  void ForSteps(const std::function<void(Value distance)>& body) {
    Value first = indices_[chunk_axis_];
    Value end = writer_.Size(schedule_.steps);
    Value stride = writer_.Index(1);
    if (schedule_.chunks > 1 && schedule_.interleaves_chunks) {
      stride = writer_.Size(schedule_.chunks);
    } else if (schedule_.chunks > 1) {
      const Value length =
          writer_.Size((schedule_.steps + schedule_.chunks - 1) / schedule_.chunks);
      first = IndexMul(first, length);
      end = Min(end, IndexAdd(first, length));
    }
    if (schedule_.strands > 1) {
      // The last step, whose tile may be short, is never part of a strand.
      const Value strands = writer_.Index(schedule_.strands);
      const Value length = (end - first - writer_.Index(1)) / strands;
      Loop(first, IndexAdd(first, length), stride, [&] { body(length); });
      first = IndexAdd(first, IndexMul(length, strands));
    }
    Loop(first, end, stride, [&] { body({}); });
    for (const size_t axis : Axes(/*reduced=*/true)) indices_[axis] = writer_.Index(0);
  }

  void Loop(Value first, Value end, Value stride, const ir::Builder::Block& body) {
    const Value step = b_.Variable(first);
    b_.While([&] { return b_.Get(step) < end; },
             [&] {
               const Value current = b_.Get(step);
               Unravel(current, Axes(/*reduced=*/true));
               body();
               b_.Set(step, IndexAdd(current, stride));
             });
  }

  void Map(std::span<const Point> points) {
    std::vector<std::vector<Value>> values = writer_.Evaluate(points);
    for (size_t i = 0; i < points.size(); ++i) {
      for (const Store& store : nest_.stores) {
        writer_.StoreTerm(store, points[i], values[i]);
      }
    }
  }

  void ReduceInEachLane(std::span<const Point> tile) {
    std::vector<Accumulator> accumulators = MakeAccumulators();
    ForSteps([&](Value distance) {
      std::vector<Point> points(tile.begin(), tile.end());
      for (Point& point : points) {
        for (const size_t axis : Axes(/*reduced=*/true)) point.indices[axis] = indices_[axis];
      }
      Accumulate(points, distance, accumulators);
    });
    for (size_t i = 0; i < tile.size(); ++i) StoreResult(tile[i], accumulators[i].Get());
  }

  void ReduceAlongLanes() {
    std::vector<Accumulator> accumulators = MakeAccumulators();
    ForSteps([&](Value distance) {
      ForTile([&](std::span<const Point> points) { Accumulate(points, distance, accumulators); });
    });
    for (size_t i = 1; i < accumulators.size(); ++i) {
      accumulators[0].Take(accumulators[i].Get(), {}, /*comes_later=*/false);
    }
    const Accumulator::Item result = accumulators[0].CombineTeam(schedule_.team_size);
    const Value leads = lane_ < writer_.Index(1);
    b_.If(team_exists_.exists() ? leads & team_exists_ : leads,
          [&] { StoreResult({indices_}, result); });
  }

  std::vector<Accumulator> MakeAccumulators() {
    std::vector<Accumulator> accumulators;
    accumulators.reserve(schedule_.unroll);
    for (int i = 0; i < schedule_.unroll; ++i) {
      accumulators.emplace_back(b_, reduction_,
                                AccumulatorType(nest_.terms[nest_.reduced_term].dtype),
                                schedule_.index_type);
    }
    return accumulators;
  }

  Value ReducedValue(const std::vector<Value>& terms) const {
    const DType dtype = nest_.terms[nest_.reduced_term].dtype;
    return Convert(Widen(terms[nest_.reduced_term], dtype), AccumulatorType(dtype));
  }

  void AccumulateStrands(const Point& point, Value distance, Accumulator& accumulator) {
    const size_t axis = schedule_.lane_axis;
    std::vector<Point> points(schedule_.strands, point);
    for (int i = 0; i < schedule_.strands; ++i) {
      points[i].indices[axis] = IndexAdd(
          point.indices[axis], IndexMul(distance, writer_.Index(i * schedule_.tile_size())));
    }
    Value all;
    for (const std::vector<Value>& terms : writer_.Evaluate(points)) {
      all =
          all.exists() ? Apply(reduction_.combine, all, ReducedValue(terms)) : ReducedValue(terms);
    }
    accumulator.Take({all}, {}, /*comes_later=*/false);
  }

  void Accumulate(std::span<const Point> points, Value distance,
                  std::vector<Accumulator>& accumulators) {
    if (distance.exists()) return AccumulateStrands(points[0], distance, accumulators[0]);
    const bool finds_position = nest_.position_term >= 0;
    const bool is_in_order = finds_position && std::popcount(nest_.reduced_axes) <= 1 &&
                             nest_.terms[nest_.position_term].kind == Term::Kind::kPosition;
    const std::vector<std::vector<Value>> values = writer_.Evaluate(points);
    for (size_t i = 0; i < points.size(); ++i) {
      const Value position = finds_position ? values[i][nest_.position_term] : Value();
      accumulators[i].Take({ReducedValue(values[i]), position}, points[i].exists, is_in_order);
    }
  }

  void StoreResult(const Point& point, Accumulator::Item result) {
    if (reduction_.averages) {
      const DType type = PartOf(result.value.type());
      if (!divisor_.exists()) divisor_ = writer_.Param(type, ToBits(nest_.divisor, type));
      const Value real = result.value.real() / divisor_;
      result.value =
          IsComplex(result.value.type()) ? Value(real, result.value.imaginary() / divisor_) : real;
    }
    for (const Store& store : nest_.stores) {
      const Value value = store.term == nest_.position_term ? result.position : result.value;
      writer_.StoreAt(store.access, point, Cast(value, store.access.dtype));
    }
  }

  const LoopNest& nest_;
  const Reduction reduction_;  // if the nest has one
  const Schedule& schedule_;
  KernelWriter writer_;
  ir::Builder& b_;

  const size_t chunk_axis_;
  const Value lane_extent_;
  // Along each axis, with tiles for the lane axis, and then the chunk.
  absl::InlinedVector<Value, 6> indices_;
  Value lane_;
  Value team_size_;
  Value team_exists_;  // nothing if every team does
  Value divisor_;
};

}  // namespace

Dispatch EmitKernel(const LoopNest& nest, const Schedule& schedule,
                    std::span<const Storage> storages) {
  return Emitter(nest, schedule, storages).Emit();
}

}  // namespace sw
