// The kernel for a nest with one reduction.

#include <bit>

#include "core/compiler/codegen/accumulator.h"
#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/order_keys.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;
using Values = NestWriter::Values;

class ReductionEmitter {
 public:
  ReductionEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        reduction_(nest_.reduction.value_or(Reduction{})),
        schedule_(generic.schedule),
        keys_(nest_, nest_.reduced_term, reduction_, schedule_),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_) {}

  Dispatch Emit() && {
    if (nest_.IsReduced(schedule_.lane_axis)) {
      ReduceAlongLanes();
    } else {
      team_.ForTile([&](std::span<const Point> points) { ReduceInEachLane(points); });
    }
    return std::move(writer_).Finish();
  }

 private:
  // Emits the loop over the steps of the team's chunk, and sets the reduced indices for `body`. If
  // `distance` is not empty, `body` must take one step of each strand, that many steps apart.
  void ForSteps(const std::function<void(Value distance)>& body) {
    Value first = team_.indices[team_.chunk_axis()];
    Value end = writer_.Size(schedule_.steps);
    Value stride = writer_.Index(1);
    if (schedule_.chunks > 1 && schedule_.interleaves_chunks) {
      stride = writer_.Size(schedule_.chunks);
    } else if (schedule_.chunks > 1) {
      const Value length = writer_.Size(writer_.generic().chunk_steps);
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
    for (const size_t axis : team_.Axes(/*reduced=*/true)) team_.indices[axis] = writer_.Index(0);
  }

  void Loop(Value first, Value end, Value stride, const ir::Builder::Block& body) {
    const Value step = b_.Variable(first);
    b_.While([&] { return b_.Get(step) < end; },
             [&] {
               const Value current = b_.Get(step);
               team_.Unravel(current, team_.Axes(/*reduced=*/true));
               body();
               b_.Set(step, IndexAdd(current, stride));
             });
  }

  // The lane axis is not reduced, so each work-item computes whole results by itself.
  // Loop-invariant terms are hoisted.
  void ReduceInEachLane(std::span<const Point> tile) {
    std::vector<Accumulator> accumulators = MakeAccumulators();
    Values steady = writer_.NoValues(tile.size());
    writer_.Evaluate(tile, schedule_.lane_axis, steady,
                     [&](int term) { return !writer_.VariesAlong(term, nest_.reduced_axes); });
    ForSteps([&](Value /*distance*/) {
      std::vector<Point> points(tile.begin(), tile.end());
      for (Point& point : points) {
        for (const size_t axis : team_.Axes(/*reduced=*/true))
          point.indices[axis] = team_.indices[axis];
      }
      Values values = steady;
      writer_.Evaluate(points, schedule_.lane_axis, values);
      Accumulate(points, values, accumulators);
    });
    for (size_t i = 0; i < tile.size(); ++i) StoreResult(tile[i], accumulators[i].Get());
  }

  // The lane axis is reduced, so the team combines its accumulators, and lane 0 stores the result.
  void ReduceAlongLanes() {
    std::vector<Accumulator> accumulators = MakeAccumulators();
    ForSteps([&](Value distance) {
      team_.ForTile([&](std::span<const Point> points) {
        if (distance.exists()) return AccumulateStrands(points[0], distance, accumulators[0]);
        Accumulate(points, writer_.Evaluate(points), accumulators);
      });
    });
    for (size_t i = 1; i < accumulators.size(); ++i) {
      accumulators[0].Take(accumulators[i].Get(), {}, /*comes_later=*/false);
    }
    const Accumulator::Item result = accumulators[0].CombineTeam(schedule_.team_size);
    const Value leads = team_.lane < writer_.Index(1);
    b_.If(team_.Where(leads), [&] { StoreResult({team_.indices}, result); });
  }

  std::vector<Accumulator> MakeAccumulators() {
    std::vector<Accumulator> accumulators;
    accumulators.reserve(schedule_.unroll);
    for (int i = 0; i < schedule_.unroll; ++i) {
      accumulators.emplace_back(b_, reduction_, keys_.type(), schedule_.index_type);
    }
    return accumulators;
  }

  Value Element(const std::vector<Value>& terms) const {
    return keys_.Encode(writer_.ToReduce(terms, nest_.reduced_term));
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
      all = all.exists() ? Apply(reduction_.combine, all, Element(terms)) : Element(terms);
    }
    accumulator.Take({all}, {}, /*comes_later=*/false);
  }

  void Accumulate(std::span<const Point> points, const Values& values,
                  std::vector<Accumulator>& accumulators) {
    const bool finds_position = nest_.position_term >= 0;
    const bool is_in_order = finds_position && std::popcount(nest_.reduced_axes) <= 1 &&
                             nest_.terms[nest_.position_term].kind == Term::Kind::kPosition;
    for (size_t i = 0; i < points.size(); ++i) {
      const Value position = finds_position ? values[i][nest_.position_term] : Value();
      accumulators[i].Take({Element(values[i]), position}, points[i].exists, is_in_order);
    }
  }

  void StoreResult(const Point& point, Accumulator::Item result) {
    result.value = keys_.Decode(result.value);
    if (reduction_.averages) result.value = writer_.Average(result.value);
    for (const Store& store : nest_.stores) {
      const Value value = store.term == nest_.position_term ? result.position : result.value;
      writer_.StoreAt(store.access, point, Cast(value, store.access.dtype));
    }
  }

  const LoopNest& nest_;
  const Reduction reduction_;
  const Schedule& schedule_;
  const OrderKeys keys_;
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
};

}  // namespace

Dispatch EmitReduction(const GenericNest& generic, std::span<const Storage> storages) {
  return ReductionEmitter(generic, storages).Emit();
}

}  // namespace sw
