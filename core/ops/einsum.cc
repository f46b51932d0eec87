// einsum, as views, sums and products of two operands at a time. For "iij,jkl,k->i":
//
//   a = iij->ij      a view of the diagonal
//   b = jkl->jk      a sum, since nothing else has l
//   c = b, k -> j    a matrix product
//   d = a, c -> i    another

#include "core/ops/einsum.h"

#include <algorithm>

#include "core/algorithms/product/matmul.h"
#include "core/compiler/graph/conversion.h"
#include "core/ops/arrays.h"
#include "core/ops/subscripts.h"

namespace sw {
namespace {

// An array with a different label for each axis. It has no axis of extent 1, so all terms agree on
// the extent of a label.
struct Factor {
  Tensor tensor;
  Dims labels;

  LabelSet set() const { return SetOfLabels(labels); }

  // Those of its labels that are in the set, in memory order.
  Dims Among(const LabelSet& wanted) const {
    Dims found;
    for (const int64_t axis : MemoryOrder(tensor.layout)) {
      if (wanted[labels[axis]]) found.push_back(labels[axis]);
    }
    return found;
  }

  // A view with an axis for each of these labels, of extent 1 where it lacks one.
  Tensor Arranged(const Dims& order) const {
    Layout layout{.offset = tensor.layout.offset};
    for (const int64_t label : order) {
      const int64_t axis = std::ranges::find(labels, label) - labels.begin();
      const bool has_it = axis < std::ssize(labels);
      layout.shape.push_back(has_it ? tensor.shape()[axis] : 1);
      layout.strides.push_back(has_it ? tensor.layout.strides[axis] : 0);
    }
    return tensor.WithLayout(std::move(layout));
  }
};

// A repeated label becomes one axis, along the diagonal.
Factor TermOf(const Tensor& x, const Dims& labels) {
  Factor term{x.WithLayout({.offset = x.layout.offset})};
  Layout& layout = term.tensor.layout;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    const int64_t place = std::ranges::find(term.labels, labels[axis]) - term.labels.begin();
    if (place == std::ssize(term.labels)) {
      term.labels.push_back(labels[axis]);
      layout.shape.push_back(x.shape()[axis]);
      layout.strides.push_back(0);
    }
    if (x.layout.count() > 0) layout.strides[place] += x.layout.strides[axis];
  }
  return term;
}

Dims Chained(std::initializer_list<Dims> parts) {
  Dims all;
  for (const Dims& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Dims ShapeOfLabels(const Subscripts& subscripts, const Dims& labels) {
  Dims shape;
  for (const int64_t label : labels) shape.push_back(subscripts.extents[label]);
  return shape;
}

// Removes the terms at the positions of a path's step, and returns them.
std::vector<Factor> TakeTerms(std::vector<Factor>& terms, Dims positions) {
  std::ranges::sort(positions, std::greater());
  if (positions.empty() || positions.back() < 0 || positions.front() >= std::ssize(terms) ||
      std::ranges::adjacent_find(positions) != positions.end()) {
    Fail(SW_INVALID_ARGUMENT, "a step of the path must name different ones of the ", terms.size(),
         " operands that are left, not ", ToString(positions));
  }
  std::vector<Factor> taken;
  for (const int64_t position : positions) {
    taken.push_back(std::move(terms[position]));
    terms.erase(terms.begin() + position);
  }
  std::ranges::reverse(taken);
  return taken;
}

// In each method, `kept` has the labels that are not summed. Steps on half types give float32, so
// that the result is rounded once.
class Contractor {
 public:
  Contractor(Graph& graph, const Subscripts& subscripts, DType dtype)
      : graph_(graph), subscripts_(subscripts), dtype_(dtype), wide_(ComputedAs(dtype)) {}

  // `result` is the dtype of the last step.
  Factor Contract(std::vector<Factor> terms, const LabelSet& kept, DType result) const {
    if (terms.size() == 1) return Summed(terms[0], kept);
    if (terms.size() == 2) return Product(terms[0], terms[1], kept, result);
    std::vector<LabelSet> sets;
    sets.reserve(terms.size());
    for (const Factor& term : terms) sets.push_back(term.set());
    return Follow(FindContractionPath(sets, kept, subscripts_.extents), std::move(terms), kept,
                  result);
  }

  Factor Follow(const ContractionPath& path, std::vector<Factor> terms, const LabelSet& kept,
                DType result) const {
    for (const Dims& step : path) {
      std::vector<Factor> taken = TakeTerms(terms, step);
      LabelSet needed = kept;
      for (const Factor& term : terms) needed |= term.set();
      terms.push_back(Contract(std::move(taken), needed, terms.empty() ? result : wide_));
    }
    if (terms.size() > 1) {
      Fail(SW_INVALID_ARGUMENT, "the path must leave one operand, not ", terms.size());
    }
    return Summed(terms[0], kept);
  }

 private:
  Factor Summed(const Factor& term, const LabelSet& kept) const {
    uint32_t axes = 0;
    Dims labels;
    for (size_t axis = 0; axis < term.labels.size(); ++axis) {
      if (kept[term.labels[axis]]) {
        labels.push_back(term.labels[axis]);
      } else {
        axes |= uint32_t{1} << axis;
      }
    }
    if (axes == 0) return term;
    const Reduction sum{dtype_ == DType::kBool ? ir::Op::kMax : ir::Op::kAdd};
    return {WithoutAxes(graph_.Reduce(wide_, {term.tensor, wide_}, axes, sum), axes), labels};
  }

  Factor Product(const Factor& first, const Factor& second, const LabelSet& kept,
                 DType result) const {
    Factor a = Summed(first, kept | second.set());
    Factor b = Summed(second, kept | first.set());
    // The factor with the output's earlier axes gives the rows, which makes the result row-major.
    const LabelSet unshared = a.set() ^ b.set();
    const auto leading =
        std::ranges::find_if(subscripts_.output, [&](int64_t label) { return unshared[label]; });
    if (leading != subscripts_.output.end() && b.set()[*leading]) std::swap(a, b);
    if (unshared.any() && (a.set() & ~kept).any()) return AsMatrices(a, b, kept, result);
    // Where no element is used twice in a sum, any strides will do without a copy.
    Dims labels = Chained({a.Among(a.set()), b.Among(~a.set())});
    const Tensor products =
        Compute(graph_, wide_, wide_, {a.Arranged(labels), b.Arranged(labels)},
                [](E x) { return x[0].type() == DType::kBool ? x[0] & x[1] : x[0] * x[1]; });
    return Summed({products, std::move(labels)}, kept);
  }

  Factor AsMatrices(const Factor& a, const Factor& b, const LabelSet& kept, DType result) const {
    // If the two disagree on the order of the summed axes, the smaller one is copied.
    const Factor& larger = a.tensor.layout.count() >= b.tensor.layout.count() ? a : b;
    const Dims batch = larger.Among(a.set() & b.set() & kept);
    const Dims depth = larger.Among(~kept);
    const Dims rows = a.Among(~b.set());
    const Dims columns = b.Among(~a.set());
    const auto stack = [&](const Factor& term, const Dims& down, const Dims& across) {
      Dims shape = ShapeOfLabels(subscripts_, batch);
      shape.push_back(ElementCount(ShapeOfLabels(subscripts_, down)));
      shape.push_back(ElementCount(ShapeOfLabels(subscripts_, across)));
      return Reshaped(graph_, term.Arranged(Chained({batch, down, across})), shape);
    };
    const Tensor left = stack(a, rows, depth);
    const Tensor right = stack(b, depth, columns);
    const bool has_wide_factor = left.dtype != dtype_ || right.dtype != dtype_;
    const Tensor product = MatrixProduct(graph_, left, right, has_wide_factor ? wide_ : result);
    Dims labels = Chained({batch, rows, columns});
    return {Reshaped(graph_, product, ShapeOfLabels(subscripts_, labels)), std::move(labels)};
  }

  Graph& graph_;
  const Subscripts& subscripts_;
  const DType dtype_;
  const DType wide_;
};

// It must not depend on the extents, since an exported program takes any.
bool GivesView(const Subscripts& subscripts) {
  return subscripts.operands.size() == 1 && !subscripts.output.empty() &&
         SetOfLabels(subscripts.operands[0]) == SetOfLabels(subscripts.output);
}

Tensor Einsum(const OpCall& call) {
  Graph& graph = call.graph;
  const auto& operands = call.get<Tensors>(1);
  std::vector<Dims> shapes;
  shapes.reserve(operands.size());
  for (const Tensor& x : operands) shapes.push_back(x.shape());
  const Subscripts subscripts = ParseSubscripts(call.get<std::string>(0), shapes);
  const DType dtype =
      call.option<DType>(2).value_or(ResultType(Operands(operands), graph.device()));
  const Dims shape = ShapeOfLabels(subscripts, subscripts.output);
  CheckShape(shape, ItemSize(dtype));
  const auto path = call.option<ContractionPath>(3);
  if (!path && !std::holds_alternative<std::monostate>(call.arguments[3])) {
    Fail(SW_WRONG_TYPE, "a path must be a list of steps, each a list of positions");
  }

  std::vector<Factor> terms;
  for (size_t i = 0; i < operands.size(); ++i) {
    CheckConvertible(operands[i].dtype, dtype);
    Factor& term = terms.emplace_back(TermOf(operands[i], subscripts.operands[i]));
    term.tensor = Converted(graph, term.tensor, dtype);
  }
  if (GivesView(subscripts)) return terms[0].Arranged(subscripts.output);
  if (std::ranges::count(subscripts.extents, 0) > 0) return Filled(graph, shape, dtype, false);

  const Contractor contractor(graph, subscripts, dtype);
  const LabelSet kept = SetOfLabels(subscripts.output);
  const Factor total = path ? contractor.Follow(*path, std::move(terms), kept, dtype)
                            : contractor.Contract(std::move(terms), kept, dtype);
  const Tensor result = total.Arranged(subscripts.output);
  const bool is_new = result.storage != operands[0].storage;
  return is_new ? Converted(graph, result, dtype) : graph.Copy(result, DenseLike(result.layout));
}

std::vector<Slot> PathOfShapes(std::span<const Slot> arguments, const DeviceTraits& /*device*/) {
  const auto* text = std::get_if<std::string>(arguments.data());
  const List* list = ObjectIn<List>(arguments[1]);
  if (text == nullptr || list == nullptr) {
    Fail(SW_WRONG_TYPE, "takes a string and a list of shapes");
  }
  std::vector<Dims> shapes;
  for (const Slot& slot : list->slots()) {
    const std::optional<Dims> shape = IntegersIn(slot);
    if (!shape) Fail(SW_WRONG_TYPE, "a shape must be a list of integers");
    CheckShape(shapes.emplace_back(*shape), 1);
  }
  const Subscripts subscripts = ParseSubscripts(*text, shapes);
  std::vector<LabelSet> sets(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      if (shapes[i][axis] != 1) sets[i].set(subscripts.operands[i][axis]);
    }
  }
  std::vector<Slot> positions;
  for (const Dims& step :
       FindContractionPath(sets, SetOfLabels(subscripts.output), subscripts.extents)) {
    positions.insert(positions.end(), step.begin(), step.end());
  }
  return positions;
}

}  // namespace

void AddEinsumOps(std::vector<Op>& ops) {
  constexpr Parameter kSubscripts = {"subscripts", SW_PARAMETER_STRING};
  ops.push_back({"einsum",
                 "The sum of products that the subscripts describe, as in 'ij,jk->ik', of up to "
                 "1024 operands. A view if there is one operand and nothing to sum. The order is "
                 "that of contraction_path, unless a path lists the positions for each step.",
                 {kSubscripts,
                  {"operands", SW_PARAMETER_ARRAYS, nullptr, true},
                  kDTypeParameter,
                  {"path", SW_PARAMETER_INTEGER_LISTS, "None"}},
                 Einsum});
  ops.push_back({.name = "contraction_path",
                 .summary = "The order in which einsum takes operands of these shapes: two "
                            "positions for each step, whose result goes to the end of the list. "
                            "It has the fewest operations for up to 10 operands, and is greedy for "
                            "more.",
                 .parameters = {kSubscripts, {"shapes", SW_PARAMETER_ANY, nullptr, true}},
                 .answer = PathOfShapes,
                 .has_any_number_of_results = true,
                 .result_kind = SW_KIND_INT64});
}

}  // namespace sw
