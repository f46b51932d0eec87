// The state of the fixed-point iteration that infers a user kernel's types, intervals and
// divergence. Lowering needs some facts before it can discover them, such as a variable's type
// before the loop that assigns it. So each pass assumes what is recorded here and records what it
// finds, and passes repeat until one changes nothing. Only that pass's IR is kept.
//
//   total = 0              the first pass takes `total` for a Python int,
//   for i in range(n):
//       total += x[i]      and learns here that it is a float32, as the next pass declares it
#pragma once

#include <array>
#include <map>
#include <set>

#include "core/compiler/graph/graph.h"
#include "core/language/analysis/interval.h"

namespace sw::language {

// A weak type is one of Python's, and adapts to the dtypes that it meets.
struct Type {
  DType dtype = DType::kNone;
  bool is_weak = false;
  // Marks the float that NumPy's promotion gives wide integers, as in x[i] / 1000. It has a dtype,
  // so it widens a narrower float that it meets. But the user did not ask for that dtype, so it may
  // narrow without a cast.
  bool is_inferred = false;
  bool operator==(const Type&) const = default;
};

// A node of the syntax tree, in one of the inlined copies of its function.
using Site = std::pair<int, const void*>;

struct Facts {
  struct Variable {
    Type type;
    bool is_promoted = false;  // its type is not that of its first value
    bool is_fixed = false;     // it has had a value with a dtype in this pass
    int pass = -1;             // when it was last assigned
  };

  // What is known of a variable at a control-flow join.
  struct Merged {
    Type type;
    std::optional<Interval> range;
    bool varies = false;
  };

  void Learn(bool& fact) { changed = !std::exchange(fact, true) || changed; }

  int pass = 0;
  bool changed = false;

  std::map<Site, int> copies;                         // numbers each call of a helper
  std::map<std::pair<int, int>, Variable> variables;  // by copy and variable
  std::map<std::pair<Site, int>, Merged> merged;      // by site and variable
  std::map<Site, bool> diverges;                      // whether a loop's exit is divergent
  std::map<int, bool> is_written;                     // by argument
  std::vector<std::pair<ScalarStep, Scalar>> folded;  // what has been added to the graph
  bool can_fault = false;
  bool cooperates = false;  // has barriers or local arrays
  bool has_loops = false;
};

}  // namespace sw::language
