// One pass from a user kernel's syntax tree to the IR. It infers types, intervals and divergence as
// it goes, and inlines every helper function. Passes repeat until those facts reach a fixed point
// (analysis/facts.h). Without its bounds checks, a statement is lowered like this:
//
//   if x[i] > 0:              v = load binding0 i
//       y[i] = x[i]     =>    if (less 0 v)
//                               store binding1 i (load binding0 i)
//                             end_if
#pragma once

#include <functional>

#include "core/language/lowering/builtins.h"
#include "core/language/lowering/join.h"

namespace sw::language {

class Lowering {
 public:
  Lowering(Context& context, const Module& module, const WorkItem& item)
      : context_(context), module_(module), item_(item) {}

  // `site` tells this call from the others of its caller.
  Value Inline(const Definition& function, const Arguments& arguments, const void* site);

 private:
  using Next = std::function<void()>;
  using Statements = std::span<const Statement>;

  // A loop or a function, which break, continue or return may leave. The IR has no such jumps, so
  // they clear these flags, and the code that they would skip is guarded by the flags.
  struct Region {
    Join& join;
    ir::Value is_live;     // for the rest of the body
    ir::Value is_running;  // for further iterations
    bool* diverges = nullptr;
    // Whether a jump has been taken under divergent control flow.
    bool is_left_apart = false;
  };

  // An inlined function. Hidden variables after its own hold what it returns.
  struct Frame {
    const Definition& function;
    int copy;
    Frame* caller;
    Values variables;
    std::vector<Region*> regions;
    std::optional<int> result_form;
  };

  // What differs between for and while.
  struct LoopParts {
    std::function<Condition()> test;
    std::function<std::optional<Condition>()> begin_iteration;  // gives the body's guard, if any
    std::optional<double> repeats;  // if their number is known or has a low bound
    bool is_unrolled = false;
  };

  // statements.cc. `next` continues the paths that reach the end; it is called at most once.
  Value RunBody();
  void Run(Statements statements, const Next& next);
  void RunSimple(const Statement& statement);
  bool RunIf(const Statement& statement, const Next& rest);
  void RunWhereLive(const Next& rest);
  void Jump(const Statement& statement);
  void Return(const Value& result);
  void Leave(std::span<Region* const> regions, bool ends_loops);
  void Assign(const Expression& target, const Value& value);
  void SetVariable(int variable, std::string_view name, Value value);

  // loops.cc. Each says whether the code after the loop is reached.
  bool RunWhile(const Statement& statement);
  bool RunFor(const Statement& statement);
  bool RunLoop(const Statement& statement, const LoopParts& parts);
  void RunGuarded(const Condition& guard, Statements statements, const Next& next);

  // expressions.cc.
  Value Evaluate(const Expression& expression);
  Value EvaluateUnrefined(const Expression& expression);
  Number EvaluateNumber(const Expression& expression);
  Value EvaluateName(const Expression& name);
  Value EvaluateTuple(const Expression& tuple);
  Value EvaluateSubscript(const Expression& subscript);
  Value EvaluateCall(const Expression& call);
  Value EvaluateOperation(const Expression& operation);
  Value EvaluateConditional(const Expression& conditional);
  std::vector<Index> EvaluateIndices(const Expression& indices);
  Array EvaluateElement(const Expression& subscript);
  // `needs_bools` says that the result is used as a value. The operands of `and` and `or` must then
  // be bools, since Python would give one of them as the result.
  Condition Test(const Expression& expression, bool needs_bools = false);
  Condition TestChain(const Number& left, std::span<const Expression> links);
  Condition Both(const Condition& first, const std::function<Condition()>& second);

  Site SiteOf(const void* node) const { return {frame_->copy, node}; }

  Context& context_;
  const Module& module_;
  const WorkItem& item_;
  Frame* frame_ = nullptr;
  std::set<const Expression*> open_constants_;
};

}  // namespace sw::language
