// The ops that sort an array along an axis.

#include "core/algorithms/sort/sort.h"
#include "core/ops/op.h"

namespace sw {

void AddSortingOps(std::vector<Op>& ops) {
  const auto add = [&](const char* name, const char* summary, decltype(&Sort) sort) {
    ops.push_back({name,
                   summary,
                   {{"x", SW_PARAMETER_ARRAY},
                    {"axis", SW_PARAMETER_INTEGER, "-1"},
                    {"descending", SW_PARAMETER_BOOL, "False"},
                    {"stable", SW_PARAMETER_BOOL, "True"}},
                   [sort](const OpCall& call) {
                     const Tensor& x = call.tensor(0);
                     const int axis =
                         NormalizeAxis(call.option<int64_t>(1).value_or(-1), x.layout.rank());
                     return sort(call.graph, x, axis, call.option<bool>(2).value_or(false));
                   }});
  };
  add("sort",
      "A copy that is sorted along the axis, with NaNs as the largest elements. Equal elements "
      "always keep their order.",
      Sort);
  add("argsort",
      "The positions along the axis that would sort the array. Those of equal elements always keep "
      "their order.",
      ArgSort);
}

}  // namespace sw
