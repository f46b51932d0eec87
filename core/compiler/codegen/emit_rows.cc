// The kernel for a nest of rows. A team reads its row once, and keeps it in registers while it
// reduces it.

#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/order_keys.h"
#include "core/compiler/schedule/row_terms.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;

class RowEmitter {
 public:
  RowEmitter(const LoopNest& nest, const Schedule& schedule, std::span<const Storage> storages)
      : nest_(nest),
        schedule_(schedule),
        terms_(PlaceRowTerms(nest)),
        writer_(nest, schedule, storages),
        team_(writer_, nest, schedule),
        values_(writer_.NoValues(schedule.unroll)) {}

  Dispatch Emit() && {
    const Value length = team_.lane_extent;
    for (int i = 0; i < schedule_.unroll; ++i) {
      Point& point = points_.emplace_back(Point{team_.indices});
      const Value index = IndexAdd(team_.lane, writer_.Index(i * int64_t{schedule_.team_size}));
      point.indices[schedule_.lane_axis] = index;
      is_in_row_.push_back(i == 0 || i < schedule_.whole_points ? Value() : index < length);
      point.exists = team_.Where(is_in_row_.back());
    }
    if (schedule_.whole_points > 0) {
      Sweeps();
    } else {
      writer_.builder().If(team_.lane < length, [&] { Sweeps(); });
    }
    return std::move(writer_).Finish(schedule_.group_count(), EstimateCost(nest_));
  }

 private:
  void Sweeps() {
    const int last = SweepOfStore(nest_, terms_, 0);
    for (int sweep = 0; sweep <= last; ++sweep) {
      for (int t = 0; t < std::ssize(terms_); ++t) {
        if (terms_[t].sweep == sweep && nest_.terms[t].kind == Term::Kind::kReduce) Reduce(t);
      }
      writer_.Evaluate(points_, schedule_.lane_axis, values_,
                       [&](int term) { return terms_[term].sweep == sweep; });
      for (size_t i = 0; i < nest_.stores.size(); ++i) {
        if (SweepOfStore(nest_, terms_, i) == sweep) Write(nest_.stores[i]);
      }
    }
  }

  void Reduce(int t) {
    const Term& term = nest_.terms[t];
    const ir::Op combine = term.reduction.combine;
    const OrderKeys keys(nest_, term.inputs[0], term.reduction, schedule_);
    const auto element = [&](size_t i) {
      return keys.Encode(writer_.ToReduce(values_[i], term.inputs[0]));
    };
    Value total = element(0);
    for (size_t i = 1; i < points_.size(); ++i) {
      const Value more = Apply(combine, total, element(i));
      total = is_in_row_[i].exists() ? Select(is_in_row_[i], more, total) : more;
    }
    if (schedule_.team_size > 1) total = TeamReduce(total, {combine, schedule_.team_size});
    total = keys.Decode(total);
    if (combine == ir::Op::kAdd) total = total + total.Like(0);  // Any sum starts from +0.
    if (term.reduction.averages) total = writer_.Average(total);
    for (std::vector<Value>& values : values_) values[t] = Cast(total, term.dtype);
  }

  void Write(const Store& store) {
    if ((store.access.VaryingAxes() & nest_.reduced_axes) == 0) {
      const Point leader{team_.indices, team_.Where(team_.lane < writer_.Index(1))};
      return writer_.StoreTerm(store, leader, values_[0]);
    }
    for (size_t i = 0; i < points_.size(); ++i) writer_.StoreTerm(store, points_[i], values_[i]);
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  const std::vector<RowTerm> terms_;
  NestWriter writer_;
  Team team_;
  std::vector<Point> points_;
  std::vector<Value> is_in_row_;  // of each point; nothing where it always is
  NestWriter::Values values_;
};

}  // namespace

Dispatch EmitRows(const LoopNest& nest, const Schedule& schedule,
                  std::span<const Storage> storages) {
  return RowEmitter(nest, schedule, storages).Emit();
}

}  // namespace sw
