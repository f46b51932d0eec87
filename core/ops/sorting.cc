// The ops that sort an array along an axis, wholly or in part.

#include <algorithm>

#include "core/algorithms/select/ranks.h"
#include "core/algorithms/sort/sort.h"
#include "core/ops/arrays.h"
#include "core/ops/samples.h"

namespace sw {
namespace {

// The array and the axis that the third argument names. An empty list, which is Python's None,
// flattens the array.
std::pair<Tensor, int> LinesOf(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Dims axis = call.option<Dims>(2).value_or(Dims{-1});
  if (axis.empty()) return {Flattened(call.graph, x), 0};
  if (axis.size() > 1) Fail(SW_WRONG_TYPE, "axis must be one integer, not ", ToString(axis));
  return {x, NormalizeAxis(axis[0], x.layout.rank())};
}

Tensor PartitionWith(const OpCall& call, decltype(&Partition) partition) {
  const auto [x, axis] = LinesOf(call);
  const int64_t length = x.shape()[axis];
  Dims ranks = call.get<Dims>(1);
  for (int64_t& rank : ranks) {
    if (x.layout.count() > 0 && (rank < -length || rank >= length)) {
      Fail(SW_INVALID_ARGUMENT, "kth ", rank, " is outside an axis of length ", length);
    }
    if (rank < 0) rank += length;
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return partition(call.graph, x, axis, ranks);
}

Tensors TopK(const OpCall& call) {
  const auto [x, axis] = LinesOf(call);
  CheckOrdered(x.dtype);
  const int64_t count = call.get<int64_t>(1);
  if (count < 0 || count > x.shape()[axis]) {
    Fail(SW_INVALID_ARGUMENT, "k must be from 0 to the axis's length, ", x.shape()[axis], ", not ",
         count);
  }
  const std::string mode = call.option<std::string>(3).value_or("largest");
  if (mode != "largest" && mode != "smallest") {
    Fail(SW_INVALID_ARGUMENT, "mode must be 'largest' or 'smallest', not '", mode, "'");
  }
  const Tensor positions = ArgTop(call.graph, x, axis, count, mode == "largest");
  if (positions.layout.count() == 0) {
    return {call.graph.Temporary(x.dtype, positions.layout), positions};
  }
  return {TakeAlong(call.graph, x, positions, axis), positions};
}

void AddPartialSorts(std::vector<Op>& ops) {
  constexpr Parameter kAxis = {"axis", SW_PARAMETER_INTEGERS, "-1"};
  const std::vector<Parameter> parameters = {
      kArrayParameter, {"kth", SW_PARAMETER_INTEGERS}, kAxis};
  ops.push_back({"partition",
                 "A copy that has, at each position kth along the axis, the element that sort puts "
                 "there, with no greater one before it and no smaller one after it. An axis of "
                 "None flattens x.",
                 parameters, [](const OpCall& call) { return PartitionWith(call, Partition); }});
  ops.push_back({"argpartition", "The positions along the axis that would partition the array.",
                 parameters, [](const OpCall& call) { return PartitionWith(call, ArgPartition); }});
  ops.push_back({.name = "top_k",
                 .summary = "The k largest elements along the axis, from the largest on, and their "
                            "positions; or the smallest, if that is the mode. NaNs are the "
                            "largest, and of equal elements the first comes first.",
                 .parameters = {kArrayParameter,
                                {"k", SW_PARAMETER_INTEGER},
                                kAxis,
                                KeywordOnly({"mode", SW_PARAMETER_STRING, "'largest'"})},
                 .build = TopK,
                 .result_names = {"values", "indices"}});
}

}  // namespace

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
  AddPartialSorts(ops);
}

}  // namespace sw
