// The kernel for a nest of rows. A team reads its row once, and keeps it in registers while it
// reduces it.
//
// The points of a work-item lie a fixed distance apart, which makes for cheap addresses. In a team
// of a fixed size, that distance is the size. A variable team consists of runs of 32 work-items
// instead, each with a contiguous part of the row, and those past its end skip the arithmetic.

#include "core/compiler/codegen/accumulator.h"
#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/lower_teams.h"
#include "core/compiler/schedule/row_terms.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;

class RowEmitter {
 public:
  RowEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        schedule_(generic.schedule),
        terms_(PlaceRowTerms(nest_)),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_),
        values_(writer_.NoValues(schedule_.unroll)) {}

  Dispatch Emit() && {
    if (schedule_.has_variable_teams) {
      EmitForVariableTeams();
    } else {
      EmitForFixedTeams();
    }
    return std::move(writer_).Finish();
  }

 private:
  void EmitForFixedTeams() {
    PlacePoints(team_.lane, schedule_.team_size,
                [&](Value step) { return IndexAdd(team_.lane, step) < team_.lane_extent; });
    for (Point& point : points_) point.exists = team_.Where(point.exists);
    const auto sweeps = [&] {
      for (int sweep = 0; sweep <= LastSweep(); ++sweep) {
        for (const int t : ReductionsOf(sweep)) FinishReduction(t, CombinePoints(t));
        Evaluate(sweep);
        Write(sweep, /*elements=*/false);
        Write(sweep, /*elements=*/true);
      }
    };
    schedule_.whole_points > 0 ? sweeps() : b_.If(team_.lane < team_.lane_extent, sweeps);
  }

  void EmitForVariableTeams() {
    const Value in_run = team_.lane & writer_.Index(ir::kLeastVariableTeam - 1);
    const Value first =
        IndexAdd(IndexMul(team_.lane - in_run, writer_.Index(schedule_.unroll)), in_run);
    const Value has_points = team_.Where(first < team_.lane_extent);
    const std::vector<Point> whole_row(values_.size(), {team_.indices, team_.exists});
    for (int sweep = 0; sweep <= LastSweep(); ++sweep) {
      writer_.Evaluate(whole_row, schedule_.lane_axis, values_,
                       [&](int t) { return terms_[t].sweep == sweep && !terms_[t].is_element; });
      Write(sweep, /*elements=*/false);
      SweepIf(has_points, first, sweep);
    }
  }

  // The rest of a sweep, with the reductions that follow it. Variables carry the values that are
  // still needed out of the branch.
  void SweepIf(Value condition, Value first, int sweep) {
    std::vector<std::pair<Value*, Value>> kept;
    for (size_t t = 0; t < terms_.size(); ++t) {
      const RowTerm& placed = terms_[t];
      if (placed.sweep != sweep || !placed.is_element || placed.is_inner ||
          placed.last_use == sweep) {
        continue;
      }
      const Term& term = nest_.terms[t];
      const DType type =
          term.kind == Term::Kind::kPosition ? schedule_.index_type : HeldAs(term.dtype);
      for (auto& values : values_) kept.emplace_back(&values[t], b_.Variable(b_.Constant(type, 0)));
    }
    std::vector<std::pair<int, Accumulator>> totals;
    for (const int t : ReductionsOf(sweep + 1)) totals.emplace_back(t, Accumulator(ReducerOf(t)));
    b_.If(condition, [&] {
      // Each sweep tests the points again, against constants. Keeping their indexes or the outcomes
      // would take registers, and so lower the occupancy.
      const Value remaining = team_.lane_extent - first;
      PlacePoints(first, ir::kLeastVariableTeam, [&](Value step) { return step < remaining; });
      Evaluate(sweep);
      Write(sweep, /*elements=*/true);
      for (const auto& [value, variable] : kept) b_.Set(variable, *value);
      for (auto& [t, total] : totals) total.Take({CombinePoints(t)}, {}, /*comes_later=*/false);
    });
    for (const auto& [value, variable] : kept) *value = b_.Get(variable);
    for (const auto& [t, total] : totals) FinishReduction(t, total.Get().value);
  }

  // The first point is taken to be in the row. `is_in_row` tests the one that is `step` further.
  void PlacePoints(Value first, int64_t distance,
                   const std::function<Value(Value step)>& is_in_row) {
    points_.clear();
    is_in_row_.clear();
    for (int i = 0; i < schedule_.unroll; ++i) {
      const Value step = writer_.Index(i * distance);
      const bool is_whole = i == 0 || i < schedule_.whole_points;
      is_in_row_.push_back(is_whole ? Value() : is_in_row(step));
      points_.push_back({team_.indices, is_in_row_.back()});
      points_.back().indices[schedule_.lane_axis] = IndexAdd(first, step);
    }
  }

  int LastSweep() const { return SweepOfStore(nest_, terms_, 0); }

  // Those that end at the start of the sweep.
  std::vector<int> ReductionsOf(int sweep) const {
    std::vector<int> reductions;
    for (int t = 0; t < std::ssize(terms_); ++t) {
      if (terms_[t].sweep == sweep && nest_.terms[t].kind == Term::Kind::kReduce) {
        reductions.push_back(t);
      }
    }
    return reductions;
  }

  void Evaluate(int sweep) {
    writer_.Evaluate(points_, schedule_.lane_axis, values_,
                     [&](int term) { return terms_[term].sweep == sweep; });
  }

  Reducer ReducerOf(int t) { return {writer_, t, schedule_.unroll}; }

  // The work-item's own part of a reduction.
  Value CombinePoints(int t) {
    const Reducer reducer = ReducerOf(t);
    Value total = reducer.Element(values_[0]);
    for (size_t i = 1; i < points_.size(); ++i) {
      const Value more = reducer.Combine(total, reducer.Element(values_[i]));
      total = is_in_row_[i].exists() ? Select(is_in_row_[i], more, total) : more;
    }
    return total;
  }

  void FinishReduction(int t, Value own) {
    const Reducer reducer = ReducerOf(t);
    const Value result =
        reducer.Result(team_.Reduce(reducer.ForTeam(own), reducer.reduction().combine));
    for (std::vector<Value>& values : values_) values[t] = result;
  }

  // Makes the sweep's stores of elements, or else those of one value for each row.
  void Write(int sweep, bool elements) {
    for (size_t s = 0; s < nest_.stores.size(); ++s) {
      const Store& store = nest_.stores[s];
      const bool has_elements = (store.access.VaryingAxes() & nest_.reduced_axes) != 0;
      if (SweepOfStore(nest_, terms_, s) != sweep || has_elements != elements) continue;
      if (!elements) {
        const Point leader{team_.indices, team_.Where(team_.lane < writer_.Index(1))};
        writer_.StoreTerm(store, leader, values_[0]);
        continue;
      }
      for (size_t i = 0; i < points_.size(); ++i) writer_.StoreTerm(store, points_[i], values_[i]);
    }
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  const std::vector<RowTerm> terms_;
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
  std::vector<Point> points_;
  std::vector<Value> is_in_row_;  // of each point; nothing where it always is
  NestWriter::Values values_;
};

}  // namespace

Dispatch EmitRows(const GenericNest& generic, std::span<const Storage> storages) {
  return RowEmitter(generic, storages).Emit();
}

}  // namespace sw
