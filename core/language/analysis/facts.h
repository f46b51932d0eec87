// What lowering a kernel needs to know sooner than it can find out: a variable's type before the
// loop that assigns it, say. A pass assumes what is noted here, and notes what it finds otherwise.
// Passes repeat until one changes nothing, and only that one counts.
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
  // The float that NumPy gives wide integers, as in x[i] / 1000. It has a dtype, so a narrower
  // float that it meets is widened. But nobody asked for that dtype, so it narrows without a cast.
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

  // Of a variable where paths meet.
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
  std::map<Site, bool> diverges;                      // whether work-items leave a loop apart
  std::map<int, bool> is_written;                     // by argument
  std::vector<std::pair<ScalarStep, Scalar>> folded;  // what has been added to the graph
  bool can_fault = false;
  bool cooperates = false;  // has barriers or local arrays
  bool has_loops = false;
};

}  // namespace sw::language
