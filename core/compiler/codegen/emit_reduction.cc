// The kernel for a tuple of reductions that take one pass, and for their epilogue.

#include <bit>

#include "core/compiler/codegen/accumulator.h"
#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/team.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/schedule/reduction_shapes.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;
using Values = NestWriter::Values;
// Each of these has an entry for each reduction of the tuple.
using Accumulators = std::vector<Accumulator>;
using Items = std::vector<Accumulator::Item>;

class ReductionEmitter {
 public:
  ReductionEmitter(const GenericNest& generic, std::span<const Storage> storages)
      : nest_(generic.nest),
        schedule_(generic.schedule),
        tuple_(nest_.Reductions()),
        is_reduced_(nest_.ReducedTerms()),
        writer_(generic, storages),
        b_(writer_.builder()),
        team_(writer_) {
    const int64_t most_steps = kMostSteps * (schedule_.accumulates_blocks ? kMostSteps : 1);
    for (const int t : tuple_) reducers_.emplace_back(writer_, t, most_steps * schedule_.unroll);
  }

  Dispatch Emit() && {
    if (schedule_.packed_rows > 0) {
      ReducePackedRows();
    } else if (schedule_.exits_early) {
      Search();
    } else if (nest_.IsReduced(schedule_.lane_axis)) {
      ReduceAlongLanes();
    } else {
      team_.ForTile([&](std::span<const Point> points) { ReduceInEachLane(points); });
    }
    return std::move(writer_).Finish();
  }

 private:
  struct Steps {
    Value first;
    Value end;
    Value stride;
  };

  Steps StepsOfChunk() {
    Steps steps{team_.indices[team_.chunk_axis()], writer_.Size(schedule_.steps), writer_.Index(1)};
    if (schedule_.chunks > 1 && schedule_.interleaves_chunks) {
      steps.stride = writer_.Size(schedule_.chunks);
    } else if (schedule_.chunks > 1) {
      const Value length = writer_.Size(writer_.generic().chunk_steps);
      steps.first = IndexMul(steps.first, length);
      steps.end = Min(steps.end, IndexAdd(steps.first, length));
    }
    return steps;
  }

  void TakeAndIncrement(std::span<const Value> digits, std::span<const size_t> axes) {
    const Value zero = writer_.Index(0);
    Value carry = writer_.Index(1);
    for (size_t i = axes.size(); i-- > 0;) {
      const Value index = team_.indices[axes[i]] = b_.Get(digits[i]);
      const Value next = IndexAdd(index, carry);
      const Value fits = next < writer_.Size(schedule_.counts[axes[i]]);
      b_.Set(digits[i], Select(fits, next, zero));
      carry = Select(fits, zero, writer_.Index(1));
    }
  }

  // Emits a loop over steps, and sets the team's reduced indices for `body`.
  void Loop(const Steps& steps, const ir::Builder::Block& body) {
    const std::vector<size_t> axes = team_.Axes(/*reduced=*/true);
    // The CPU's steps are consecutive, so carrying from axis to axis spares each a division.
    std::vector<Value> digits;
    if (schedule_.is_on_host && axes.size() > 1) {
      team_.Unravel(steps.first, axes);
      for (const size_t axis : axes) digits.push_back(b_.Variable(team_.indices[axis]));
    }
    const auto take = [&](Value step) {
      digits.empty() ? team_.Unravel(step, axes) : TakeAndIncrement(digits, axes);
      body();
    };
    if (schedule_.lockstep_steps > 1) {
      const Value length = IndexMul(steps.stride, writer_.Index(schedule_.lockstep_steps));
      const auto take_run = [&](Value first) {
        writer_.For(first, Min(steps.end, IndexAdd(first, length)), steps.stride, take);
      };
      writer_.For(steps.first, steps.end, length, take_run, ir::kLockstep);
    } else {
      const uint64_t hint = schedule_.lockstep_steps > 0 ? ir::kLockstep : 0;
      writer_.For(steps.first, steps.end, steps.stride, take, hint);
    }
    for (const size_t axis : axes) team_.indices[axis] = writer_.Index(0);
  }

  // Emits a loop whose `body` adds one step to the accumulators that it is given.
  void AccumulateSteps(const Steps& steps, std::vector<Accumulators>& totals,
                       const std::function<void(std::vector<Accumulators>&)>& body) {
    if (!schedule_.accumulates_blocks) return Loop(steps, [&] { body(totals); });
    const Value length = IndexMul(steps.stride, writer_.Index(kMostSteps));
    const auto take_block = [&](Value first) {
      std::vector<Accumulators> of_block = MakeAccumulators();
      Loop({first, Min(steps.end, IndexAdd(first, length)), steps.stride}, [&] { body(of_block); });
      for (size_t i = 0; i < totals.size(); ++i) Merge(of_block[i], totals[i]);
    };
    writer_.For(steps.first, steps.end, length, take_block);
  }

  static void Merge(const Accumulators& from, Accumulators& into) {
    for (size_t r = 0; r < from.size(); ++r) into[r].Take(from[r].Get(), {}, /*comes_later=*/false);
  }

  // The lane axis is not reduced, so each work-item computes whole results by itself.
  void ReduceInEachLane(std::span<const Point> tile) {
    std::vector<Accumulators> accumulators = MakeAccumulators();
    const Values invariants = EvaluateInvariants(tile);
    writer_.HoistLoads(tile);
    AccumulateSteps(StepsOfChunk(), accumulators, [&](std::vector<Accumulators>& into) {
      std::vector<Point> points(tile.begin(), tile.end());
      for (Point& point : points) {
        for (const size_t axis : team_.Axes(/*reduced=*/true)) {
          point.indices[axis] = team_.indices[axis];
        }
      }
      Accumulate(points, invariants, into);
    });
    writer_.ForgetHoistedLoads();
    for (size_t i = 0; i < tile.size(); ++i) StoreResults(tile[i], Get(accumulators[i]));
  }

  // Each step takes a tile of whole rows, and each work-item stores a partial result of its column.
  void ReducePackedRows() {
    const Value rows = writer_.Size(schedule_.packed_rows);
    team_.ForPackedRows(writer_.Index(0), rows, [&](const Point& in_first_tile) {
      std::vector<Accumulators> accumulators = MakeAccumulators();
      const Values invariants = EvaluateInvariants({&in_first_tile, 1});
      AccumulateSteps(StepsOfChunk(), accumulators, [&](std::vector<Accumulators>& into) {
        const Value first = IndexMul(team_.indices[schedule_.lane_axis], rows);
        team_.ForPackedRows(first, Min(rows, team_.lane_extent - first),
                            [&](const Point& point) { Accumulate({&point, 1}, invariants, into); });
      });
      StoreResults(in_first_tile, Get(accumulators[0]));
    });
  }

  // The lane axis is reduced, so the team combines its accumulators at the end.
  void ReduceAlongLanes() {
    std::vector<Accumulators> accumulators = MakeAccumulators();
    Steps steps = StepsOfChunk();
    if (schedule_.strands > 0) {
      // The last step, whose tile may be short, is never part of a strand.
      const Value strands = writer_.Index(schedule_.strands);
      const Value length = (steps.end - steps.first - writer_.Index(1)) / strands;
      Loop({steps.first, IndexAdd(steps.first, length), steps.stride},
           [&] { AccumulateStrands(length, accumulators); });
      steps.first = IndexAdd(steps.first, IndexMul(length, strands));
    }
    AccumulateTiles(steps, accumulators);
    for (size_t i = 1; i < accumulators.size(); ++i) Merge(accumulators[i], accumulators[0]);
    Items results;
    for (const Accumulator& own : accumulators[0]) {
      results.push_back(own.CombineTeam(schedule_.team_size));
    }
    AsLeader([&] { StoreResults({team_.indices}, results); });
  }

  // A search skips its chunk if an earlier one has had a hit. Its partial result is then the
  // identity. The team is the whole workgroup.
  void Search() {
    if (!nest_.first_hit) return SearchChunk({});
    const Value chunk = team_.indices[team_.chunk_axis()];
    const int binding = writer_.Binding(nest_.first_hit->storage);
    const Value address = writer_.Address(*nest_.first_hit, {team_.indices});
    const auto lower_first_hit = [&](Value to) {
      return b_.AtomicUpdate({ir::Atomic::Kind::kMin, false, static_cast<uint32_t>(binding)},
                             address, to);
    };
    const int shared = b_.AddLocalArray(schedule_.index_type, 1);
    const Value zero = writer_.Index(0);
    AsLeader([&] { b_.LocalStore(shared, zero, lower_first_hit(writer_.Size(schedule_.chunks))); });
    b_.Barrier();
    b_.If(
        chunk < b_.LocalLoad(shared, zero), [&] { SearchChunk([&] { lower_first_hit(chunk); }); },
        [&] {
          AsLeader([&] { StoreResults({team_.indices}, {{reducers_[0].Identity(), zero}}); });
        });
  }

  // The team looks for a hit after each run of steps. Runs grow, so a hit costs in proportion to
  // its position. Only the run that has one is read again, for that position.
  void SearchChunk(const ir::Builder::Block& on_hit) {
    constexpr int64_t kLongestRun = 256;
    const Reducer& reducer = reducers_[0];
    const Steps all = StepsOfChunk();
    const Value next = b_.Variable(all.first);
    const Value value = b_.Variable(reducer.ForTeam(reducer.Identity()));
    const Value position = b_.Variable(writer_.Index(0));
    const bool seeks_true = reducer.reduction().combine == ir::Op::kMax;
    const auto has_hit = [&] { return b_.Get(value) == value.Like(seeks_true ? 1 : 0); };
    b_.While([&] { return (b_.Get(next) < all.end) & ~has_hit(); },
             [&] {
               const Value first = b_.Get(next);
               const Value length = Min(first - all.first, writer_.Index(kLongestRun));
               const Steps run{first, Min(all.end, first + Max(length, writer_.Index(4))),
                               all.stride};
               b_.Set(value, ExtremeOf(run));
               b_.Set(next, run.end);
               if (!reducer.reduction().finds_position) return;
               b_.If(has_hit(), [&] {
                 std::vector<Accumulators> accumulators = MakeAccumulators();
                 AccumulateTiles(run, accumulators);
                 b_.Set(position, accumulators[0][0].CombineTeam(schedule_.team_size).position);
               });
             });
    AsLeader([&] {
      StoreResults({team_.indices}, {{b_.Get(value), b_.Get(position)}});
      if (on_hit) b_.If(has_hit(), on_hit);
    });
  }

  Value ExtremeOf(const Steps& run) {
    const Reducer& reducer = reducers_[0];
    const Value extreme = b_.Variable(reducer.Identity());
    Loop(run, [&] {
      team_.ForTile([&](std::span<const Point> points) {
        const Value element = reducer.Element(EvaluateElements(points, writer_.NoValues(1))[0]);
        b_.Set(extreme, reducer.Combine(b_.Get(extreme), element));
      });
    });
    return team_.Reduce(reducer.ForTeam(b_.Get(extreme)), reducer.reduction().combine);
  }

  void AsLeader(const ir::Builder::Block& body) {
    b_.If(team_.Where(team_.lane < writer_.Index(1)), body);
  }

  // The elements of a vector along a reduced axis are combined first, which spares registers.
  int PointsOfAccumulator() const {
    const bool finds_position = std::ranges::any_of(
        reducers_, [](const Reducer& reducer) { return reducer.reduction().finds_position; });
    return nest_.IsReduced(schedule_.lane_axis) && !finds_position ? schedule_.run : 1;
  }

  // One set for each point of a work-item, or for each run of them.
  std::vector<Accumulators> MakeAccumulators() {
    std::vector<Accumulators> accumulators(schedule_.unroll / PointsOfAccumulator());
    for (Accumulators& of_point : accumulators) {
      for (const Reducer& reducer : reducers_) of_point.emplace_back(reducer);
    }
    return accumulators;
  }

  static Items Get(const Accumulators& accumulators) {
    Items items;
    for (const Accumulator& accumulator : accumulators) items.push_back(accumulator.Get());
    return items;
  }

  Values EvaluateInvariants(std::span<const Point> points) {
    Values values = writer_.NoValues(points.size());
    writer_.Evaluate(points, schedule_.lane_axis, values, [&](int t) {
      return is_reduced_[t] && !writer_.VariesAlong(t, nest_.reduced_axes);
    });
    return values;
  }

  Values EvaluateElements(std::span<const Point> points, Values known) {
    writer_.Evaluate(points, schedule_.lane_axis, known, [&](int t) { return is_reduced_[t]; });
    return known;
  }

  void AccumulateTiles(const Steps& steps, std::vector<Accumulators>& accumulators) {
    AccumulateSteps(steps, accumulators, [&](std::vector<Accumulators>& into) {
      team_.ForTile([&](std::span<const Point> points) {
        Accumulate(points, writer_.NoValues(points.size()), into);
      });
    });
  }

  // Takes one step of each strand. They are `distance` steps apart.
  void AccumulateStrands(Value distance, std::vector<Accumulators>& accumulators) {
    const Value first = team_.FirstIndex();
    std::vector<Point> points(schedule_.strands, {team_.indices});
    for (int i = 0; i < schedule_.strands; ++i) {
      points[i].indices[schedule_.lane_axis] =
          IndexAdd(first, IndexMul(distance, writer_.Index(i * schedule_.tile_size())));
    }
    if (points.size() == 1) return Accumulate(points, writer_.NoValues(1), accumulators);
    const Values values = EvaluateElements(points, writer_.NoValues(points.size()));
    for (size_t r = 0; r < tuple_.size(); ++r) {
      accumulators[0][r].Take({CombineElements(r, values)}, {}, /*comes_later=*/false);
    }
  }

  // Combines a reduction's elements at some points, pairwise.
  Value CombineElements(size_t r, std::span<const std::vector<Value>> values) const {
    if (values.size() == 1) return reducers_[r].Element(values[0]);
    const Value first = CombineElements(r, values.first(values.size() / 2));
    return reducers_[r].Combine(first, CombineElements(r, values.subspan(values.size() / 2)));
  }

  void Accumulate(std::span<const Point> points, Values known,
                  std::vector<Accumulators>& accumulators) {
    const Values values = EvaluateElements(points, std::move(known));
    for (size_t r = 0; r < tuple_.size(); ++r) {
      const int position = nest_.terms[tuple_[r]].inputs[1];
      const bool is_in_order = position >= 0 && std::popcount(nest_.reduced_axes) <= 1 &&
                               nest_.terms[position].kind == Term::Kind::kPosition;
      const size_t run = PointsOfAccumulator();
      for (size_t i = 0; i < points.size(); i += run) {
        accumulators[i / run][r].Take({CombineElements(r, std::span(values).subspan(i, run)),
                                       position >= 0 ? values[i][position] : Value()},
                                      points[i].exists, is_in_order);
      }
    }
  }

  // Computes the epilogue, and makes the stores.
  void StoreResults(const Point& point, const Items& results) {
    Values values = writer_.NoValues(1);
    std::vector<Value>& terms = values[0];
    for (size_t r = 0; r < tuple_.size(); ++r) {
      const auto& [value, position] = results[r];
      terms[tuple_[r]] = reducers_[r].reduction().finds_position
                             ? Cast(position, nest_.terms[tuple_[r]].dtype)
                             : reducers_[r].Result(value);
      for (size_t t = 0; t < terms.size(); ++t) {
        const Term& term = nest_.terms[t];
        if (term.kind == Term::Kind::kExtreme && term.inputs[0] == tuple_[r]) {
          terms[t] = reducers_[r].Decode(value);
        }
      }
    }
    std::vector<int> stored;
    stored.reserve(nest_.stores.size());
    for (const Store& store : nest_.stores) stored.push_back(store.term);
    const std::vector<bool> is_needed =
        nest_.TermsBehind(stored, [&](int t) { return terms[t].exists(); });
    writer_.Evaluate({&point, 1}, schedule_.lane_axis, values, [&](int t) { return is_needed[t]; });
    for (const Store& store : nest_.stores) writer_.StoreTerm(store, point, terms);
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  const std::vector<int> tuple_;
  const std::vector<bool> is_reduced_;  // by term
  NestWriter writer_;
  ir::Builder& b_;
  Team team_;
  std::vector<Reducer> reducers_;
};

}  // namespace

Dispatch EmitReduction(const GenericNest& generic, std::span<const Storage> storages) {
  return ReductionEmitter(generic, storages).Emit();
}

}  // namespace sw
