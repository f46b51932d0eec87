#include "core/compiler/targets/machine/region.h"

#include <algorithm>
#include <bit>
#include <set>

#include "core/compiler/targets/machine/strip.h"

namespace sw::machine {
namespace {

using ir::Id;
using ir::Op;

// Of one strip. LLVM takes some 50 microseconds for each.
constexpr int kMostVectorInstructions = 8192;
// Four independent chains hide the latency of arithmetic.
constexpr int kMostVectors = 4;
// Up to so many lanes gain more from their independent chains than they lose by diverging.
constexpr int kFewLanes = 16;
// The fewest lanes for which stores are aligned, and may bypass the caches.
constexpr int kShortestRun = 256;

// The lanes of a region's strips.
struct Widths {
  int whole;  // of those without a mask
  int masked;
};

// The most bytes of one lane's values that are live at once.
int Pressure(const Context& context, Id first, Id last) {
  std::vector<int> changes(last - first + 2);
  for (Id id = first; id <= last; ++id) {
    const Fact& fact = context.facts[id];
    const DType type = context[id].type;
    if (!fact.varies || fact.is_index || type == DType::kBool || context[id].op == Op::kGet)
      continue;
    changes[id - first] += ItemSize(type);
    changes[std::clamp(fact.last_use, id + 1, last + 1) - first] -= ItemSize(type);
  }
  int live = 0;
  int most = 1;
  for (const int change : changes) most = std::max(most, live += change);
  return most;
}

class Region {
 public:
  Region(Context& context, Prefetcher& prefetcher, std::span<const Id> statements, Id end,
         const Linear& count)
      : context_(context),
        a_(context.a),
        prefetcher_(prefetcher),
        statements_(statements),
        count_(count) {
    for (const Id statement : statements) {
      const Fact& fact = context.facts[statement];
      if (fact.last_use > end && !fact.is_index && context[statement].op != Op::kTeamReduce) {
        kept_.insert(statement);
      }
      for (Id id = statement; id <= fact.last; ++id) NoteVariable(context[id]);
    }
  }

  void Write() {
    if (context_.single_strip == 0 && KeepsUniformValue()) NoteRacyLoads();
    for (const Id variable : reset_) {
      const DType type = context_[variable].type;
      const Ssa address = context_.HomeOf(variable, /*has_lanes=*/false).variable;
      initial_values_.emplace_back(address,
                                   a_.Load({IsIndexType(type) ? DType::kInt64 : type}, address));
    }
    context_.is_long_run = a_.Compare("icmp sge", ToSsa(a_, count_), Int64(kShortestRun));
    context_.single_strip > 0 ? WriteSingleStrip() : WriteStrips(ChooseWidths());
    context_.is_long_run = {};
    for (const Id id : kept_) {
      if (context_.facts[id].varies || context_[id].op == Op::kVariable) continue;
      context_.group_values[id] = Strip::ReadScalar(context_, id);
    }
  }

 private:
  bool IsOwn(Id id) const {
    const auto next = std::ranges::upper_bound(statements_, id);
    return next != statements_.begin() && id <= context_.facts[*(next - 1)].last;
  }

  // What is kept of such a value is the last strip's.
  bool KeepsUniformValue() const {
    return !reset_.empty() ||
           std::ranges::any_of(kept_, [&](Id id) { return !context_.facts[id].varies; });
  }

  void NoteRacyLoads() {
    for (const Id statement : statements_) {
      for (Id id = statement; id <= context_.facts[statement].last; ++id) {
        const auto& [op, type, operands, imm] = context_[id];
        const bool may_change =
            op == Op::kLocalLoad ||
            (op == Op::kLoad && context_.kernel.bindings[imm].access != SW_ACCESS_READ);
        if (may_change && !context_.facts[id].varies) context_.racy_loads.push_back(id);
      }
    }
  }

  void NoteVariable(const ir::Instruction& instruction) {
    const Id variable = instruction.operands[0];
    const bool sets = instruction.op == Op::kSet;
    if ((!sets && instruction.op != Op::kGet) || IsOwn(variable)) return;
    if (context_.facts[variable].varies) {
      fetched_.insert(variable);
      if (sets) kept_.insert(variable);
    } else if (sets) {
      reset_.insert(variable);
    }
  }

  StripProfile WriteStrip(const Linear& first, int lanes, const Ssa& mask) {
    for (const auto& [address, value] : initial_values_) a_.Store(value, address);
    context_.has_scalar_code = context_.has_scalar_code || lanes == 1;
    if (prefetches_ && lanes > 1) prefetcher_.WriteForStrip(first, lanes);
    Strip strip(context_, first, lanes, mask, /*is_aligned=*/!peels_);
    for (const Id variable : fetched_) strip.Fetch(variable);
    for (const Id statement : statements_) strip.Run(statement);
    strip.Flush();
    for (const Id id : kept_) strip.Keep(id);
    return strip.profile();
  }

  void BeginPrefetching() {
    prefetcher_.BeginRegion(statements_, count_);
    prefetches_ = true;
  }

  void WriteSingleStrip() {
    BeginPrefetching();
    const int lanes = context_.single_strip;
    a_.set_mask_lanes(context_.set.vector_bytes / ItemSize(DType::kFloat32));
    const Ssa count = ToSsa(a_, count_);
    const auto whole = [&] { WriteStrip({}, lanes, {}); };
    const auto masked = [&] { WriteStrip({}, lanes, FirstLanes(a_, context_.set, count, lanes)); };
    if (lanes == 1 || count_.known() == lanes) return whole();
    count_.known() ? masked() : a_.If(a_.Compare("icmp eq", count, Int64(lanes)), whole, masked);
  }

  Widths ChooseWidths() {
    constexpr int kTrialLanes = 8;
    StripProfile profile;
    a_.set_mask_lanes(kTrialLanes);
    const Assembly::Tally tally = a_.Rehearse([&] { profile = WriteStrip({}, kTrialLanes, {}); });
    row_lanes_ = profile.row_lanes;
    const InstructionSet& set = context_.set;
    const auto count = static_cast<uint64_t>(count_.known().value_or(context_.group_size()));
    const int most = std::min(static_cast<int>(std::bit_ceil(count)), profile.row_lanes);
    const int vector = std::min(set.vector_bytes / tally.widest_element, most);
    if (vector == 1 || PrefersScalars(profile, vector)) return {1, 1};
    a_.set_mask_lanes(vector);
    const int pressure =
        Pressure(context_, statements_.front(), context_.facts[statements_.back()].last);
    // A few spills cost less than waiting for one chain of results.
    const auto fits = [&](int lanes) {
      return lanes <= most && lanes * pressure <= set.vector_registers * set.vector_bytes * 3 / 2 &&
             lanes / vector * tally.instructions <= kMostVectorInstructions;
    };
    int lanes = vector * kMostVectors;
    // More lanes would wait longer for each other, or only lengthen code that takes them singly.
    const double unshared_cost = profile.divergent_cost + profile.irregular_cost;
    if (!profile.has_calls && unshared_cost > profile.scalar_cost / 3 && lanes > kFewLanes)
      lanes /= 2;
    while (lanes > vector && !fits(lanes)) lanes /= 2;
    return {lanes, vector};
  }

  // A vector instruction takes about as long as two scalar ones. In a workgroup of one vector, half
  // of the lanes may be idle.
  bool PrefersScalars(const StripProfile& profile, int lanes) const {
    const double vector_cost = profile.irregular_cost + (2 * profile.scalar_cost / lanes);
    return profile.scalar_cost < vector_cost * (context_.group_size() <= lanes ? 2 : 1);
  }

  // A store that crosses a cache line costs twice as much, and only whole lines can bypass the
  // caches. So in a long run, the lanes before the first store's first whole line are peeled off.
  Ssa LanesToPeel(int lanes) {
    if (context_.group_size() < kShortestRun || row_lanes_ < kMostLanes) return {};
    for (const Id id : statements_) {
      const auto& [op, type, operands, imm] = context_[id];
      if (op != Op::kStore) continue;
      const Form& index = context_.group_values[operands[0]];
      const DType element = context_[operands[1]].type;
      const int64_t step = index.stride.known().value_or(0) * ItemSize(element);
      if (step <= 0 || host::kLineBytes % step != 0 || step * lanes < host::kLineBytes) continue;
      const Ssa pointer = a_.Element(context_.Binding(imm), element, ToSsa(a_, index.base));
      const Ssa address = a_.Cast("ptrtoint", pointer, {DType::kInt64});
      const Ssa bytes =
          a_.Binary("and", a_.Binary("sub", Int64(0), address), Int64(host::kLineBytes - 1));
      const Ssa head = a_.Binary("udiv", bytes, Int64(step));
      return a_.Select(context_.is_long_run, head, Int64(0));
    }
    return {};
  }

  // Takes strips from lane `next` on while they begin before `limit`, and advances it.
  void ForStrips(const Ssa& next, const Ssa& limit, int lanes,
                 const std::function<void(const Ssa& first)>& body) {
    a_.Loop([&] {
      const Ssa first = a_.Load({DType::kInt64}, next);
      a_.BreakUnless(a_.Compare("icmp slt", first, limit));
      body(first);
      a_.Store(a_.Binary("add", first, Int64(lanes)), next);
    });
  }

  void WholeStrips(const Ssa& next, int lanes) {
    const Ssa limit = ToSsa(a_, Sum(a_, count_, {.constant = 1 - lanes}));
    ForStrips(next, limit, lanes, [&](const Ssa& first) { WriteStrip({first}, lanes, {}); });
  }

  void MaskedStrips(const Ssa& next, const Ssa& end, int lanes) {
    ForStrips(next, end, lanes, [&](const Ssa& first) {
      WriteStrip({first}, lanes, FirstLanes(a_, context_.set, a_.Binary("sub", end, first), lanes));
    });
  }

  void WriteStrips(Widths widths) {
    BeginPrefetching();
    const Ssa next = a_.Variable(Int64(0));
    const Ssa count = ToSsa(a_, count_);
    const Ssa head = widths.whole > 1 ? LanesToPeel(widths.whole) : Ssa();
    if (!head.exists()) {
      WholeStrips(next, widths.whole);
      const bool is_done = count_.known().value_or(1) % widths.whole == 0;
      if (!is_done) MaskedStrips(next, count, widths.masked);
      return;
    }
    // The masked code is written once, and runs for the head and then for the tail.
    peels_ = true;
    const Ssa masked_end = a_.Variable(head);
    a_.Loop([&] {
      const Ssa end = a_.Load({DType::kInt64}, masked_end);
      MaskedStrips(next, end, widths.masked);
      a_.BreakUnless(a_.Compare("icmp ne", end, count));
      a_.Store(end, next);
      WholeStrips(next, widths.whole);
      a_.Store(count, masked_end);
    });
  }

  Context& context_;
  Assembly& a_;
  Prefetcher& prefetcher_;
  const std::span<const Id> statements_;
  const Linear& count_;
  std::set<Id> fetched_;  // varying variables from before the region
  std::set<Id> kept_;     // values and variables that are needed after it
  // Uniform variables from before the region that it sets. Each strip starts with their old values.
  std::set<Id> reset_;
  std::vector<std::pair<Ssa, Ssa>> initial_values_;  // with their addresses
  int row_lanes_ = kMostLanes;
  bool peels_ = false;
  bool prefetches_ = false;  // A rehearsal does not.
};

}  // namespace

void WriteRegion(Context& context, Prefetcher& prefetcher, std::span<const Id> statements, Id end,
                 const Linear& count) {
  const auto is_index = [&](Id id) { return context.facts[id].is_index; };
  if (!std::ranges::all_of(statements, is_index))
    Region(context, prefetcher, statements, end, count).Write();
}

int SingleStripWidth(const ir::Kernel& kernel, const InstructionSet& set) {
  constexpr int kMostVectorsOfOneValue = 8;
  constexpr int64_t kMostForRegisters = 1280;
  const auto lanes = static_cast<int>(std::bit_ceil(kernel.workgroup_size[0]));
  if (lanes == 1) return 1;
  // Only a team's reduction has values to keep between regions, and gains enough from registers.
  int widest = 0;
  for (const ir::Instruction& instruction : kernel.instructions) {
    if (instruction.op == Op::kTeamReduce) widest = std::max(widest, ItemSize(instruction.type));
  }
  const int vectors = std::max(lanes * widest / set.vector_bytes, 1);
  const bool fits = widest > 0 && lanes <= kMostLanes && vectors <= kMostVectorsOfOneValue &&
                    vectors * std::ssize(kernel.instructions) <= kMostForRegisters;
  return fits ? lanes : 0;
}

}  // namespace sw::machine
