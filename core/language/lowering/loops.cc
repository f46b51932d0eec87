// The lowering of while and for.

#include "core/compiler/ir/hints.h"
#include "core/language/lowering/arithmetic.h"
#include "core/language/lowering/lowering.h"

namespace sw::language {
namespace {

// The guessed trip count of a loop that has no known bound, or only a very large one.
constexpr double kUnknownRepeats = 64;
constexpr double kMostGuessedRepeats = 1 << 20;
// The interpreter takes about as long over so many iterations as LLVM does over a kernel.
constexpr double kManyRepeats = 1 << 14;

bool IsEndless(const Statement& loop) {
  const Expression& test = loop.value;
  return loop.kind == Statement::Kind::kWhile && test.kind == Expression::Kind::kLiteral &&
         (test.literal == Scalar(true) || test.literal == Scalar(int64_t{1}));
}

// The induction variable of a for loop.
class Counter {
 public:
  Counter(Context& context, const Range& range) : context_(context), range_(range) {
    const Interval& step = range.step.range;
    const Interval& start = range.start.range;
    const Interval& stop = range.stop.range;
    // within_ bounds the values that the body sees, and reach_ also those after the last step.
    within_ = start;
    if (step.highest > 0) within_.highest = std::max(start.highest, stop.highest - 1);
    if (step.lowest < 0) within_.lowest = std::min(start.lowest, stop.lowest + 1);
    if (start.is_point() && step.is_point() && step.lowest > 1) {
      within_.highest -= (within_.highest - start.lowest) % step.lowest;
    }
    reach_ = within_.Including({within_.lowest + step.lowest, within_.highest + step.highest});
    // A step follows only a value before the stop, however far the start may be.
    if (step.lowest > 0) reach_.highest = std::max(start.highest, stop.highest - 1 + step.highest);
    if (step.highest < 0) reach_.lowest = std::min(start.lowest, stop.lowest + 1 + step.lowest);
    may_overflow_ = !reach_.Fits(context.int_type);
    if (may_overflow_) reach_ = start.Including(stop);
    holder_ = HolderOf(context, may_overflow_ ? Interval::Of(context.int_type) : reach_);
    home_ = context.builder().Variable(ValueAs(context, range.start, holder_));
    if (!context.device.is_host()) capped_stop_ = CappedStop();
    if (step.Contains({})) {
      const Condition moves = IsNonzero(context, range.step);
      if (moves.known) Fail(SW_INVALID_ARGUMENT, "the step of a range is 0");
      context.Require(moves.holds, moves.varies, SW_INVALID_ARGUMENT, "the step of a range is 0");
    }
  }

  std::optional<double> repeats(const Effects& body) const {
    const Interval& step = range_.step.range;
    const auto span = static_cast<double>(within_.highest - within_.lowest + 1);
    const double count =
        span / static_cast<double>(std::max<absl::int128>({step.lowest, -step.highest, 1}));
    const bool is_exact = range_.start.range.is_point() && range_.stop.range.is_point() &&
                          step.is_point() && !body.leaves_iteration && !body.returns;
    if (!is_exact && count >= kMostGuessedRepeats) return std::nullopt;
    return std::max(count, 1.0);
  }

  Condition Test() {
    const bool varies = range_.start.varies || range_.step.varies;
    value_ = Int(context_.builder().Get(home_), reach_, varies);
    value_.follows_axis = range_.start.follows_axis;
    Condition is_below = Compare(context_, "less", value_, range_.stop);
    Condition is_above = Compare(context_, "greater", value_, range_.stop);
    is_below.if_holds.push_back({value_.value.id(), within_});
    if (capped_stop_.exists()) is_below.holds = value_.value < capped_stop_;
    if (range_.step.range.lowest > 0) return is_below;
    if (range_.step.range.highest < 0) return is_above;
    const ir::Value holds =
        (StepIs("greater") & is_below.holds) | (StepIs("less") & is_above.holds);
    return {.holds = holds, .varies = is_below.varies, .if_holds = {{value_.value.id(), within_}}};
  }

  // Gives the value for this iteration.
  Number Advance() {
    const Number now = Refined(context_, value_);
    context_.builder().Set(
        home_, may_overflow_
                   ? NextOrStop()
                   : ValueAs(context_, Apply(context_, "add", {now, range_.step}), holder_));
    return now;
  }

 private:
  // The cap changes nothing, but shows a GPU's compiler that the counter cannot wrap. It can then
  // count the iterations, unroll them, and start their loads together.
  ir::Value CappedStop() {
    const Number& step = range_.step;
    if (may_overflow_ || !step.is_constant() || step.range.lowest <= 1 || range_.stop.scalar ||
        !range_.stop.range.Fits(holder_)) {
      return {};
    }
    const absl::int128 cap = absl::int128(MaxOf(holder_)) - step.range.lowest + 1;
    if (cap < range_.stop.range.highest || cap < 0) return {};
    return Min(ValueAs(context_, range_.stop, holder_),
               context_.builder().Constant(holder_, static_cast<uint64_t>(cap)));
  }

  ir::Value StepIs(std::string_view comparison) {
    return Compare(context_, comparison, range_.step, Literal(context_, int64_t{0})).holds;
  }

  ir::Value NextOrStop() {
    const ir::Value stop = ValueAs(context_, range_.stop, holder_);
    const ir::Value step = ValueAs(context_, range_.step, holder_);
    const auto forwards = [&](ir::Value distance) {
      return Bitcast(Select(StepIs("greater"), distance, -distance), UnsignedOfBits(Bits(holder_)));
    };
    return Select(forwards(step) < forwards(stop - value_.value), value_.value + step, stop);
  }

  Context& context_;
  const Range& range_;
  Interval within_;
  Interval reach_;
  bool may_overflow_;
  DType holder_;
  ir::Value home_;
  ir::Value capped_stop_;  // may be missing
  Number value_;
};

}  // namespace

bool Lowering::RunWhile(const Statement& statement) {
  return RunLoop(statement, {[&] { return Test(statement.value); },
                             [] { return std::optional<Condition>(); }, std::nullopt});
}

bool Lowering::RunFor(const Statement& statement) {
  const Value iterable = Evaluate(statement.value);
  const auto* given = std::get_if<RangeRef>(&iterable);
  const auto* array = std::get_if<ArrayRef>(&iterable);
  if (given == nullptr && (array == nullptr || (*array)->axes.empty())) {
    Fail(SW_WRONG_TYPE, "a for loop runs over a range or an array of rank 1 or more, not ",
         array != nullptr ? "one of rank 0" : Describe(iterable));
  }
  const Range range = given != nullptr
                          ? **given
                          : Range{Literal(context_, int64_t{0}), (*array)->axes[0].extent,
                                  Literal(context_, int64_t{1})};
  const Effects& effects = statement.body.effects;
  if (range.is_unrolled && (effects.leaves_iteration || effects.returns)) {
    Fail(SW_INVALID_ARGUMENT, "an unrolled loop cannot be left early");
  }
  Counter counter(context_, range);
  const auto item_at = [&](const Number& position) -> Value {
    if (given != nullptr) return position;
    context_.at = statement.value.at;
    const auto view =
        std::make_shared<const Array>(Subscript(context_, **array, std::array{Index(position)}));
    return view->axes.empty() ? Value(Load(context_, *view)) : Value(view);
  };
  const auto begin_iteration = [&]() -> std::optional<Condition> {
    const Number shared = counter.Advance();
    const Number position = range.lane ? Apply(context_, "add", {shared, *range.lane}) : shared;
    Assign(statement.targets[0], item_at(position));
    if (!range.lane) return std::nullopt;
    return Compare(context_, "less", position, range.stop);
  };
  return RunLoop(statement, {[&] { return counter.Test(); }, begin_iteration,
                             counter.repeats(effects), range.is_unrolled});
}

void Lowering::RunGuarded(const Condition& guard, Statements statements, const Next& next) {
  const Values before = frame_->variables;
  const auto branch = [&](const Condition& taken, Statements body) {
    const Context::Assumption assumption(context_, taken);
    frame_->variables = before;
    Run(body, next);
  };
  // Machine code drops the mask of a bounds test only if that has no else.
  context_.builder().If(guard.holds, [&] { branch(guard, statements); });
  context_.builder().If(guard.fails, [&] { branch(!guard, {}); });
}

bool Lowering::RunLoop(const Statement& statement, const LoopParts& parts) {
  const Context::Level level(context_);
  ir::Builder& builder = context_.builder();
  Facts& facts = context_.facts;
  facts.has_loops = true;
  Join join(context_, SiteOf(&statement), frame_->variables, statement.effects.assigned,
            /*is_loop=*/true);
  join.Arrive(frame_->variables, !IsEndless(statement));
  Region region{
      join, {}, builder.Variable(context_.Bool(true)), &facts.diverges[SiteOf(&statement)]};

  Condition condition;
  const auto test = [&] {
    frame_->variables = join.AtLoopHead();
    const Effects& effects = statement.body.effects;
    Condition goes_on;
    if (effects.leaves_iteration || effects.returns) goes_on.holds = builder.Get(region.is_running);
    if (statement.kind == Statement::Kind::kWhile) {
      goes_on.holds = Conjoin(goes_on.holds, context_.IsUnharmed());
    }
    const Context::Assumption assumption(context_, goes_on, /*speculative=*/true);
    condition = parts.test();
    if (condition.varies) facts.Learn(*region.diverges);
    return Conjoin(context_.Allowed(false), condition.holds);
  };
  const auto iterate = [&] {
    const Context::Assumption assumption(context_, condition);
    region.is_live = builder.Variable(context_.Bool(true));
    const std::optional<Condition> guard = parts.begin_iteration();
    const Statements body = statement.body.statements;
    const Next arrive = [&] { join.Arrive(frame_->variables, /*goes_on=*/false); };
    guard ? RunGuarded(*guard, body, arrive) : Run(body, arrive);
  };

  const double guess = context_.repeats * parts.repeats.value_or(kUnknownRepeats);
  const double repeats = std::exchange(context_.repeats, std::min(guess, 1e12));
  ++context_.open_loops;
  frame_->regions.push_back(&region);
  {
    const Context::Assumption assumption(context_, {.varies = *region.diverges});
    const bool may_be_long = !parts.repeats || context_.repeats > kManyRepeats;
    const uint64_t hint = parts.is_unrolled ? ir::kUnrolled : may_be_long ? ir::kOpenEnded : 0;
    ir::HintedWhile(builder, hint, test, iterate);
  }
  frame_->regions.pop_back();
  --context_.open_loops;
  context_.repeats = repeats;

  frame_->variables = join.After();
  if (join.is_reached() || !statement.effects.returns) return true;
  // Such a loop can end without a return only after a fault, which then acts as a return.
  Leave(frame_->regions, /*ends_loops=*/true);
  return false;
}

}  // namespace sw::language
