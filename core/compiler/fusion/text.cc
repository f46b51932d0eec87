// Prints loop nests and stages, for dumps.

#include "absl/strings/str_join.h"
#include "core/compiler/fusion/fusion.h"

namespace sw {
namespace {

// As in "8*i0 + i1 + 3".
std::string IndexText(const Access& access) {
  std::vector<std::string> parts;
  const auto add = [&](const Dims& strides, const char* index) {
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      const int64_t stride = strides[axis];
      if (stride == 0) continue;
      parts.push_back(absl::StrCat(stride == 1 ? "" : absl::StrCat(stride, "*"), index, axis));
    }
  };
  add(access.strides, "i");
  add(access.inner_strides, "k");
  if (access.offset < 0 && !parts.empty()) {
    return absl::StrCat(absl::StrJoin(parts, " + "), " - ", -access.offset);
  }
  if (access.offset != 0 || parts.empty()) parts.push_back(absl::StrCat(access.offset));
  return absl::StrJoin(parts, " + ");
}

std::string ElementText(const Access& access, int offset_term) {
  return absl::StrCat("s", access.storage, "[", IndexText(access),
                      offset_term < 0 ? "" : absl::StrCat(" + t", offset_term), "]");
}

std::string ReductionText(const Reduction& reduction) {
  if (reduction.averages) return "mean";
  const char* name = reduction.combine == ir::Op::kAdd   ? "sum"
                     : reduction.combine == ir::Op::kMul ? "product"
                     : reduction.combine == ir::Op::kMin ? "min"
                                                         : "max";
  return absl::StrCat(reduction.finds_position ? "arg" : "", name);
}

std::string InnerAxesText(uint64_t axes) {
  std::vector<std::string> loops;
  for (size_t loop = 0; loop < kMostInnerLoops; ++loop) {
    if ((axes & InnerAxis(loop)) != 0) loops.push_back(absl::StrCat("k", loop));
  }
  return loops.empty() ? "" : " over " + absl::StrJoin(loops, ", ");
}

std::string TermText(const Term& term) {
  std::vector<std::string> inputs;
  for (const int input : term.inputs) {
    if (input >= 0) inputs.push_back(absl::StrCat("t", input));
  }
  const auto call = [&](std::string_view name) {
    return absl::StrCat(name, "(", absl::StrJoin(inputs, ", "), ")");
  };
  const auto guard = [&](const char* word, size_t i) {
    return i < inputs.size() ? word + inputs[i] : "";
  };
  switch (term.kind) {
    case Term::Kind::kLoad: return ElementText(term.access, -1);
    case Term::Kind::kGuardedLoad: return ElementText(term.access, -1) + guard(" if ", 0);
    case Term::Kind::kGather: return ElementText(term.access, term.inputs[0]) + guard(" if ", 1);
    case Term::Kind::kLowerBound: return IndexText(term.access) + " >= 0" + guard(" and ", 0);
    case Term::Kind::kUpperBound: return IndexText(term.access) + " < 0" + guard(" and ", 0);
    case Term::Kind::kSelect: return call("select");
    case Term::Kind::kPosition: return IndexText(term.access);
    case Term::Kind::kScalar: return ToText(term.scalar);
    case Term::Kind::kCast: return call(Name(term.dtype));
    case Term::Kind::kApply: return call(term.op);
    case Term::Kind::kExtreme: return call("element_of");
    default: return call(ReductionText(term.reduction)) + InnerAxesText(term.inner_axes);
  }
}

std::string StoreText(const Store& store) {
  return absl::StrCat(ElementText(store.access, store.offset_term), " = t", store.term,
                      store.condition_term < 0 ? "" : absl::StrCat(" if t", store.condition_term));
}

}  // namespace

std::string ToText(const LoopNest& nest) {
  std::vector<std::string> loops;
  loops.reserve(nest.extents.size());
  for (size_t axis = 0; axis < nest.extents.size(); ++axis) {
    loops.push_back(
        absl::StrCat(nest.IsReduced(axis) ? "reduced " : "", "i", axis, " < ", nest.extents[axis]));
  }
  for (size_t loop = 0; loop < nest.inner_loops.size(); ++loop) {
    loops.push_back(absl::StrCat("inner k", loop, " < ", nest.inner_loops[loop].extent));
  }
  std::string text =
      loops.empty() ? "once:\n" : absl::StrCat("for ", absl::StrJoin(loops, ", "), ":\n");
  for (size_t i = 0; i < nest.terms.size(); ++i) {
    absl::StrAppend(&text, "  t", i, " = ", TermText(nest.terms[i]), "\n");
  }
  for (const Store& store : nest.stores) absl::StrAppend(&text, "  ", StoreText(store), "\n");
  return text;
}

std::string ToText(std::span<const Stage> stages) {
  std::string text;
  for (const Stage& stage : stages) {
    const auto* nest = std::get_if<LoopNest>(&stage);
    text += nest != nullptr ? ToText(*nest) : ToText(*std::get<const Node*>(stage));
  }
  return text;
}

}  // namespace sw
