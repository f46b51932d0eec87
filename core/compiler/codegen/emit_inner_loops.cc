// The part of NestWriter that emits inner loops (schedule/inner_loops.h). For blocks of two:
//
//   t1 = sum(t0) over k0    =>    total = 0
//                                 for k = 0; k + 2 <= extent; k += 2
//                                   total += t0(k) + t0(k + 1)
//                                 for ; k < extent; ++k
//                                   total += t0(k)

#include <algorithm>
#include <bit>

#include "core/compiler/codegen/accumulator.h"
#include "core/compiler/codegen/nest_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/inner_loops.h"

namespace sw {

using ir::Value;

// Emits the loops that a tuple of inner reductions share, for all of a work-item's points at once.
class NestWriter::InnerReducer {
 public:
  InnerReducer(NestWriter& writer, std::span<const Point> points, size_t axis, Values& values,
               std::vector<int> tuple)
      : writer_(writer),
        b_(writer.builder()),
        nest_(writer.nest_),
        points_(points),
        axis_(axis),
        values_(values),
        tuple_(std::move(tuple)),
        axes_(nest_.terms[tuple_[0]].inner_axes) {}

  void Run() && {
    std::vector<int> inputs;
    for (const int t : tuple_) {
      inputs.push_back(nest_.terms[t].inputs[0]);
      const size_t points = writer_.VariesAlong(t, uint64_t{1} << axis_) ? points_.size() : 1;
      for (size_t i = 0; i < points; ++i) results_.push_back({i, t, Reducer::Inner(writer_, t)});
    }
    is_needed_ = nest_.TermsBehind(inputs, [&](int t) { return values_[0][t].exists(); });
    // What is in scope here is invariant, so it is computed before the loops.
    writer_.Evaluate(points_, axis_, values_, [&](int t) { return is_needed_[t]; });
    const Totals totals = Reduce(std::countr_zero(axes_) - kFirstInnerBit);
    writer_.open_loops_ &= ~axes_;
    for (size_t r = 0; r < results_.size(); ++r) {
      const auto& [point, term, reducer] = results_[r];
      const Value result = reducer.Result(totals[r]);
      for (size_t i = point; i < points_.size(); ++i) values_[i][term] = result;
    }
  }

 private:
  struct Result {
    size_t point;
    int term;
    Reducer reducer;
  };
  using Totals = std::vector<Value>;  // by result

  // Reduces over this loop and those within it.
  Totals Reduce(size_t loop) {
    const InnerSchedule& schedule = writer_.schedule_.inner_loops[loop];
    if (schedule.is_complete) return ReduceBlock(loop, writer_.Index(0), schedule.unroll);
    Totals variables;
    for (const Result& result : results_)
      variables.push_back(b_.Variable(result.reducer.Identity()));
    const Value next = b_.Variable(writer_.Index(0));
    const Value extent = writer_.Size(nest_.inner_loops[loop].extent);
    const auto take_blocks = [&](int size) {
      const Value end = extent - writer_.Index(size - 1);
      b_.While([&] { return b_.Get(next) < end; },
               [&] {
                 const Value first = b_.Get(next);
                 const Totals block = ReduceBlock(loop, first, size);
                 const Totals totals = Combine(Get(variables), block);
                 for (size_t r = 0; r < totals.size(); ++r) b_.Set(variables[r], totals[r]);
                 b_.Set(next, IndexAdd(first, writer_.Index(size)));
               });
    };
    if (schedule.unroll > 1) take_blocks(schedule.unroll);
    take_blocks(1);
    return Get(variables);
  }

  // Reduces consecutive iterations without a loop. Short runs keep rounding errors small.
  Totals ReduceBlock(size_t loop, Value first, int size) {
    const bool is_innermost = (axes_ & (InnerAxis(loop) << 1)) == 0;
    Totals totals;
    for (int k = 0; k < size; k += is_innermost ? kInnerBlock : 1) {
      writer_.SetInnerIndex(loop, Further(first, k));
      totals = Combine(std::move(totals), is_innermost ? ReduceRun(loop, Further(first, k),
                                                                   std::min(size - k, kInnerBlock))
                                                       : Reduce(loop + 1));
    }
    return totals;
  }

  Totals ReduceRun(size_t loop, Value first, int size) {
    std::vector<Values> iterations(size, values_);
    const auto evaluate = [&](int k, bool only_early) {
      writer_.SetInnerIndex(loop, Further(first, k));
      writer_.Evaluate(points_, axis_, iterations[k], [&](int t) {
        return is_needed_[t] && (!only_early || nest_.terms[t].is_early());
      });
    };
    // As in Evaluate, the loads of several points come first. One point saves its registers.
    for (int k = 0; k < size && points_.size() > 1; ++k) evaluate(k, /*only_early=*/true);
    Totals totals;
    for (int k = 0; k < size; ++k) {
      evaluate(k, /*only_early=*/false);
      Totals elements;
      for (const Result& result : results_) {
        elements.push_back(result.reducer.Element(iterations[k][result.point]));
      }
      totals = Combine(std::move(totals), elements);
    }
    return totals;
  }

  // A constant stays one, since it may choose among hoisted values.
  Value Further(Value index, int distance) {
    const ir::Instruction instruction = b_.instruction(index);
    if (instruction.op != ir::Op::kConstant) return IndexAdd(index, writer_.Index(distance));
    return writer_.Index(static_cast<int64_t>(instruction.imm) + distance);
  }

  // `totals` is empty before the first element.
  Totals Combine(Totals totals, const Totals& more) const {
    if (totals.empty()) return more;
    for (size_t r = 0; r < totals.size(); ++r) {
      totals[r] = results_[r].reducer.Combine(totals[r], more[r]);
    }
    return totals;
  }

  Totals Get(Totals variables) {
    for (Value& variable : variables) variable = b_.Get(variable);
    return variables;
  }

  NestWriter& writer_;
  ir::Builder& b_;
  const LoopNest& nest_;
  const std::span<const Point> points_;
  const size_t axis_;
  Values& values_;
  const std::vector<int> tuple_;
  const uint64_t axes_;
  std::vector<Result> results_;
  std::vector<bool> is_needed_;  // by term
};

void NestWriter::ReduceInner(std::span<const Point> points, size_t axis, Values& values,
                             const std::function<bool(int term)>& is_wanted) {
  const auto is_due = [&](int t) {
    return nest_.terms[t].inner_axes != 0 && !values[0][t].exists() && IsInScope(t) &&
           (!is_wanted || is_wanted(t));
  };
  for (int first = 0; first < std::ssize(nest_.terms); ++first) {
    if (!is_due(first)) continue;
    std::vector<int> tuple;
    for (int t = first; t < std::ssize(nest_.terms); ++t) {
      if (is_due(t) && nest_.terms[t].inner_axes == nest_.terms[first].inner_axes)
        tuple.push_back(t);
    }
    InnerReducer(*this, points, axis, values, std::move(tuple)).Run();
  }
}

void NestWriter::HoistLoads(std::span<const Point> points) {
  for (const int t : schedule_.hoisted_loads) {
    const Term& load = nest_.terms[t];
    const size_t loop = load.access.inner_strides.size() - 1;
    const InnerSchedule& schedule = schedule_.inner_loops[loop];
    for (const Point& point : points) {
      Hoisted& hoisted = hoisted_[t].emplace_back();
      const auto element = [&](Value index) {
        inner_indices_[loop] = index;
        return LoadOrOne(load, point);
      };
      if (schedule.is_complete) {
        for (int k = 0; k < schedule.unroll; ++k) hoisted.values.push_back(element(Index(k)));
        continue;
      }
      hoisted.array =
          builder().AddLocalArray(HeldAs(load.dtype), schedule.capacity, /*is_private=*/true);
      For(Index(0), Size(nest_.inner_loops[loop].extent), Index(1),
          [&](Value index) { builder().LocalStore(hoisted.array, index, element(index)); });
    }
  }
}

Value NestWriter::ReadHoisted(const Term& load, const Hoisted& hoisted) {
  const Value index = inner_indices_[load.access.inner_strides.size() - 1];
  return hoisted.values.empty() ? builder().LocalLoad(hoisted.array, index)
                                : hoisted.values[builder().instruction(index).imm];
}

void NestWriter::SetInnerIndex(size_t loop, Value index) {
  inner_indices_[loop] = index;
  open_loops_ |= InnerAxis(loop);
}

}  // namespace sw
