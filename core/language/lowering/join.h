// A control-flow join in a user kernel: the end of an if, the head and end of a loop, or the end of
// a function. It does the work of phi nodes, which the IR lacks.
//
//   y = 0                  v = variable 0
//   if c:                  if c
//       y = a        =>      set v a
//                          end_if
//   out[i] = y             store binding0 i (get v)
//
// Between joins, a variable of the source is just the SSA value last assigned to it, which keeps
// its interval exact and lets the host target see consecutive addresses. Only at a join does it go
// through an IR variable.
#pragma once

#include "core/language/lowering/value.h"

namespace sw::language {

class Join {
 public:
  // Construct it before the paths split. Only the `assigned` variables may differ between them.
  Join(Context& context, Site site, const Values& variables, const std::set<int>& assigned,
       bool is_loop);

  // Ends a path. One that `goes_on` leads to the code after the join, not back to a loop's head.
  void Arrive(const Values& variables, bool goes_on = true);
  bool is_reached() const { return is_reached_; }

  Values AtLoopHead();
  Values After();

 private:
  struct Cell {
    int variable;
    Type type;
    bool is_carried = false;  // from one iteration to the next
    ir::Value home;           // the IR variable; absent until a pass has found the type
    ir::Value content;        // what a path that leaves the variable alone finds there
    Interval assumed;

    // These summarise the paths that have arrived so far.
    std::optional<Interval> range;
    bool varies = false;
    const char* why_unset = nullptr;
  };

  void Receive(Cell& cell, Number number);
  Number Read(const Cell& cell, const Interval& range, bool varies);
  Facts::Merged& FactsOf(const Cell& cell) { return context_.facts.merged[{site_, cell.variable}]; }

  Context& context_;
  const Site site_;
  const Location at_;
  const Values before_;
  std::vector<Cell> cells_;
  bool is_reached_ = false;
};

}  // namespace sw::language
