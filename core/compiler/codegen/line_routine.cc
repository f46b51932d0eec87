#include "core/compiler/codegen/line_routine.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/numbering.h"
#include "core/compiler/codegen/whole_complex.h"
#include "core/compiler/schedule/common_axes.h"
#include "core/compiler/schedule/footprint.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr size_t kInputSide = 0;
constexpr size_t kOutputSide = 1;

// The `make` of a line routine, by whose type such a routine is recognised.
struct LineMaker {
  Dispatch operator()(std::span<const Storage> storages) const {
    Dispatch dispatch = dispatcher(nests, storages);
    dispatch.name = name;
    return dispatch;
  }

  LineNests nests;
  LineDispatcher dispatcher;
  std::string name;  // once something has fused into it
};

const LineMaker* LineMakerOf(const Stage& stage) {
  const auto* node = std::get_if<const Node*>(&stage);
  return node != nullptr && (*node)->routine ? (*node)->routine->make.target<LineMaker>() : nullptr;
}

// The stages after fusion need only the storages of what a routine reads and writes.
Routine RoutineAfterFusion(LineMaker maker) {
  Routine routine;
  for (const MatrixNest& side : maker.nests) {
    for (const Term& term : side.nest.terms) {
      if (term.reads_memory()) routine.reads.push_back({term.access.storage, term.dtype});
    }
    for (const Store& store : side.nest.stores) {
      routine.writes.push_back({store.access.storage, store.access.dtype});
    }
  }
  routine.make = std::move(maker);
  return routine;
}

// The map over the axes of a plain side, where `of_map` is its access to that side's tensor.
std::optional<MatrixNest> InPlaceOf(const MatrixNest& plain, const LoopNest& map,
                                    const Access& of_map, int term) {
  const auto common = FindCommonAxes(plain.nest, *plain.nest.Accesses()[0], map, of_map);
  if (!common) return std::nullopt;
  const std::array roles = {plain.batch, plain.axes[0], plain.axes[1]};
  std::array<Dims, 3> groups;
  for (size_t role = 0; role < roles.size(); ++role) {
    for (const int64_t axis : roles[role]) {
      for (int64_t i = 0; i < std::ssize(*common); ++i) {
        if ((*common)[i].in_main.axis == axis) groups[role].push_back(i);
      }
    }
  }
  LoopNest nest = OverAxes(map, *common, &CommonAxis::in_map);
  if (plain.nest.stores.empty()) {
    nest.stores.clear();
  } else {
    nest.terms[term] = plain.nest.terms[plain.term];
  }
  const std::vector<Dims> axes = Regroup(nest, groups);
  return MatrixNest{std::move(nest), term, axes[0], {axes[1], axes[2]}};
}

class LineFuser {
 public:
  LineFuser(const Graph& graph, std::span<const Operand> results, std::span<const Stage> stages,
            FusionLimits limits, std::list<Node>& new_nodes)
      : graph_(graph), limits_(limits), new_nodes_(new_nodes), uses_(graph.storages().size()) {
    for (const Operand& result : results) {
      if (const auto* tensor = std::get_if<Tensor>(&result)) ++uses_[tensor->storage];
    }
    for (const Stage& stage : stages) CountUses(stage);
  }

  // Sinks each producer to its consumer, where they become one stage.
  std::vector<Stage> FuseSide(size_t side, std::vector<Stage> stages) {
    std::vector<Stage> fused;
    for (Stage& consumer : stages) {
      Footprint passed;
      for (size_t distance = 0; distance < fused.size() && distance <= kMostPassed; ++distance) {
        const size_t i = fused.size() - 1 - distance;
        std::optional<Node> both = side == kInputSide ? TryFuse(side, consumer, fused[i])
                                                      : TryFuse(side, fused[i], consumer);
        if (both && !FootprintOf(fused[i]).Conflicts(passed, graph_)) {
          consumer = &new_nodes_.emplace_back(*std::move(both));
          fused.erase(fused.begin() + static_cast<ptrdiff_t>(i));
          break;
        }
        passed.Add(fused[i]);
      }
      fused.push_back(std::move(consumer));
    }
    return fused;
  }

 private:
  void CountUses(const Stage& stage) {
    if (const auto* nest = std::get_if<LoopNest>(&stage)) {
      for (const Access* access : nest->Accesses()) {
        if (access->storage >= 0) ++uses_[access->storage];
      }
      return;
    }
    const Node& node = *std::get<const Node*>(stage);
    for (const Input& input : node.inputs) ++uses_[std::get<Tensor>(input.source).storage];
    if (!node.routine) return;
    for (const Tensor& tensor : node.routine->writes) ++uses_[tensor.storage];
  }

  // Whether a storage only passes values from one stage to a map, or from it.
  bool IsLink(int number, const LoopNest& map) const {
    const Storage& storage = graph_.storages()[number];
    const auto of_map = std::ranges::count(map.Accesses(), number, &Access::storage);
    return of_map > 0 && uses_[number] == of_map + 1 && !storage.is_external &&
           !storage.is_observed && !storage.is_reference;
  }

  // A GPU's kernel has a copy of the map for each element that a work-item holds.
  bool Suits(const LoopNest& map) const {
    const bool on_host = graph_.device().is_host();
    return map.is_map() && map.inner_loops.empty() && map.stores[0].offset_term < 0 &&
           map.cost <= (on_host ? 400 : 100) && map.terms.size() <= (on_host ? 256U : 48U);
  }

  std::optional<MatrixNest> AsSide(const MatrixNest& plain, const LoopNest& map) const {
    if (plain.nest.terms.size() > 1 || !Suits(map)) return std::nullopt;
    const Access& link = *plain.nest.Accesses()[0];
    if (!IsLink(link.storage, map)) return std::nullopt;
    if (plain.nest.stores.empty()) {
      const Store& store = map.stores[0];
      const bool feeds = map.stores.size() == 1 && store.access.storage == link.storage &&
                         store.access.dtype == link.dtype && uses_[link.storage] == 2;
      return feeds ? InPlaceOf(plain, map, store.access, store.term) : std::nullopt;
    }
    // Interleaved stores would cost the CPU more than a further pass does.
    const LoopNest whole =
        WithWholeComplexLoads(map, link, /*may_unroll=*/!graph_.device().is_host());
    const auto writes_link = [&](const Store& store) {
      return store.access.storage == link.storage;
    };
    if (plain.nest.stores.size() != 1 || !Suits(whole) ||
        std::ranges::any_of(map.stores, writes_link)) {
      return std::nullopt;
    }
    const std::optional<int> load = OnlyLoadOf(whole, link);
    return load ? InPlaceOf(plain, whole, whole.terms[*load].access, *load) : std::nullopt;
  }

  // Workgroups run in any order, so none may write what another has yet to read.
  bool IsAllowed(const LineMaker& maker) const {
    const auto& [input, output] = maker.nests;
    Numbering<int> storages;
    for (const MatrixNest& side : maker.nests) {
      for (const Access* access : side.nest.Accesses()) storages.Add(access->storage);
    }
    return storages.size() <= limits_.storages &&
           !FootprintOf(output.nest).Feeds(FootprintOf(input.nest), graph_);
  }

  std::optional<Node> TryFuse(size_t side, const Stage& routine, const Stage& other) const {
    const LineMaker* plain = LineMakerOf(routine);
    const auto* map = std::get_if<LoopNest>(&other);
    if (plain == nullptr || map == nullptr) return std::nullopt;
    std::optional<MatrixNest> nest = AsSide(plain->nests[side], *map);
    if (!nest) return std::nullopt;
    LineMaker maker = *plain;
    maker.nests[side] = *std::move(nest);
    if (!IsAllowed(maker)) return std::nullopt;

    Node node = *std::get<const Node*>(routine);
    LoopNest names = {.ops = maker.nests[kInputSide].nest.ops};
    names.NoteOps(std::array{std::string_view(node.op)});
    names.NoteOps(maker.nests[kOutputSide].nest.ops);
    maker.name = absl::StrJoin(names.ops, ", ");
    node.routine = std::make_shared<const Routine>(RoutineAfterFusion(std::move(maker)));
    node.inputs.clear();
    for (const Tensor& tensor : node.routine->reads) node.inputs.push_back({tensor, tensor.dtype});
    return node;
  }

  const Graph& graph_;
  const FusionLimits limits_;
  std::list<Node>& new_nodes_;
  std::vector<int> uses_;  // by storage: its reads and writes, and its places among the results
};

}  // namespace

void AddLineRoutine(Graph& graph, const Tensor& input, const Tensor& output,
                    LineDispatcher dispatcher) {
  Routine routine{{input}, {output}};
  routine.make = LineMaker{{MatricesIn(input, 1, input.dtype), MatricesInto(output, 1)},
                           std::move(dispatcher)};
  graph.Add(std::move(routine));
}

// Prologues go first, since a map between two routines may read the outputs of several.
std::vector<Stage> FuseIntoLineRoutines(const Graph& graph, std::span<const Operand> results,
                                        std::vector<Stage> stages, FusionLimits limits,
                                        std::list<Node>& new_nodes) {
  if (std::ranges::none_of(stages, LineMakerOf)) return stages;
  LineFuser fuser(graph, results, stages, limits, new_nodes);
  return fuser.FuseSide(kOutputSide, fuser.FuseSide(kInputSide, std::move(stages)));
}

}  // namespace sw
