#include "core/compiler/fusion/fusion.h"

#include <algorithm>
#include <limits>

#include "core/base/hash_tables.h"
#include "core/compiler/fusion/nest_builder.h"
#include "core/compiler/fusion/overlap.h"
#include "core/compiler/fusion/pressure.h"
#include "core/compiler/fusion/repeated_checks.h"
#include "core/compiler/fusion/repeats.h"

namespace sw {
namespace {

// A value is rematerialised, rather than stored, while the repeats cost about this many
// instructions or fewer.
constexpr int kCheapCost = 40;
constexpr int kLoadCost = 2;

// The nodes that will become one stage.
struct Group {
  size_t position;                  // of its last node in the graph, which is when it runs
  std::vector<Instance> instances;  // each before those that it uses
  HashSet<int> storages;
  ChainCutter cutter;

  const Node& root() const { return *instances.front().node; }
};

// A group's need for elements of a temporary.
struct Read {
  size_t group;
  // Has no dtype if any element may be read, which prevents inlining.
  Access access;
  bool operator==(const Read&) const = default;
};

// Visits the nodes from last to first, so that all uses of a node are known when it is placed.
class Grouper {
 public:
  Grouper(const Graph& graph, std::span<const Operand> results, FusionLimits limits)
      : graph_(graph),
        limits_(limits),
        repeated_checks_(FindRepeatedChecks(graph)),
        facts_(graph.storages().size()),
        pressure_(graph, results) {
    for (const Operand& result : results) {
      if (const auto* tensor = std::get_if<Tensor>(&result))
        facts_[tensor->storage].is_result = true;
    }
    for (size_t storage = 0; storage < facts_.size(); ++storage) {
      if (graph.storages()[storage].is_observed) facts_[storage].is_result = true;
    }
    for (const Node& node : graph.nodes()) EstimateCost(node);
  }

  std::vector<Group> Run() && {
    for (size_t position = graph_.nodes().size(); position-- > 0;) Place(position);
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  struct Facts {
    bool is_result = false;
    bool is_computed = false;  // by one elementwise node, and never written again
    // The cost of one element if all of its elementwise producers are inlined.
    int cost = kLoadCost;
    // The position of the next node that overwrites the storage. It is kept only for the
    // representative of an alias set.
    size_t next_write = std::numeric_limits<size_t>::max();
    // Unless `is_computed`, only the first read is kept, which is enough to show that it is live.
    std::vector<Read> reads;
  };

  void EstimateCost(const Node& node) {
    if (node.is_opaque()) return;
    if (node.reduction || graph_.storages()[node.target.storage].is_reassigned) return;
    int cost = node.cost;
    for (const Input& input : node.inputs) {
      if (const auto* tensor = std::get_if<Tensor>(&input.source)) {
        cost += facts_[tensor->storage].cost;
      }
    }
    facts_[node.target.storage].is_computed = true;
    facts_[node.target.storage].cost = std::min(cost, 4 * kCheapCost);
  }

  void Place(size_t position) {
    const Node& node = graph_.nodes()[position];
    if (node.is_opaque()) return PlaceOpaque(node, position);
    const int storage = node.target.storage;
    const Facts& facts = facts_[storage];
    if (!IsNeeded(node.target)) return;
    for (const Read& read : facts.reads) {
      Group& group = groups_[read.group];
      group.cutter.Visit(graph_.nodes(), group.position, position,
                         {group.instances.size(), group.storages.size()}, limits_);
    }
    if (facts.is_computed && !facts.is_result && TryInline(node)) return;
    if (facts.is_computed && TryJoinNextGroup(node)) return;
    groups_.push_back({position});
    AddInstance(groups_.size() - 1, {&node, Mapping::Identity(node.shape), true});
    if (graph_.storages()[storage].is_reassigned) NoteWrite(storage, position);
  }

  void PlaceOpaque(const Node& node, size_t position) {
    const auto is_needed = [&](const Tensor& target) { return IsNeeded(target); };
    if (node.routine && std::ranges::none_of(node.routine->writes, is_needed)) return;
    if (node.check && repeated_checks_.contains(node.check->report.storage)) return;
    groups_.push_back({position});
    AddInstance(groups_.size() - 1, {&node, {}, false});
    if (node.control) next_marker_ = position;
    if (!node.routine) return;
    for (const Tensor& target : node.routine->writes) NoteWrite(target.storage, position);
  }

  bool IsNeeded(const Tensor& target) const {
    const Facts& facts = facts_[target.storage];
    return target.layout.count() > 0 && (graph_.storages()[target.storage].is_external ||
                                         facts.is_result || !facts.reads.empty());
  }

  void NoteWrite(int storage, size_t position) {
    facts_[graph_.AliasSetOf(storage)].next_write = position;
  }

  // Inlines the node into every group that reads it, or else into none.
  bool TryInline(const Node& node) {
    const Facts& facts = facts_[node.target.storage];
    const auto repeats = static_cast<int>(facts.reads.size());
    if (repeats > 1 && facts.cost > 2 * kCheapCost / repeats) return false;
    if (!pressure_.AllowsInlining(node)) return false;
    std::vector<Mapping> mappings;
    for (const Read& read : facts.reads) {
      const Group& group = groups_[read.group];
      const bool is_broadcast = ElementCount(group.root().shape) > ElementCount(node.shape);
      if ((is_broadcast && facts.cost > kCheapCost) || !CanRunIn(group, node)) return false;
      std::optional<Mapping> mapping = Mapping::Find(read.access, group.root().shape, node.target);
      if (!mapping) return false;
      mappings.push_back(*std::move(mapping));
    }
    for (size_t i = 0; i < mappings.size(); ++i) {
      const size_t group = facts.reads[i].group;
      groups_[group].storages.erase(node.target.storage);
      AddInstance(group, {&node, std::move(mappings[i]), false});
    }
    pressure_.NoteInlined(node);
    return true;
  }

  // Makes the node one more stored output of the elementwise group that follows it.
  bool TryJoinNextGroup(const Node& node) {
    if (groups_.empty()) return false;
    const size_t next = groups_.size() - 1;
    const Node& root = groups_[next].root();
    if (root.is_opaque() || root.kind == Node::Kind::kScatter) return false;
    if (root.reduction || root.shape != node.shape || !CanRunIn(groups_[next], node)) return false;
    Mapping mapping = Mapping::Identity(node.shape);
    const Access stored = mapping.Locate(node.target);
    for (const Read& read : facts_[node.target.storage].reads) {
      if (read.group == next && read.access != stored) return false;
    }
    AddInstance(next, {&node, std::move(mapping), true});
    return true;
  }

  // Whether the group has room, and runs before anything overwrites the node's inputs. Only a node
  // that reads no memory may move across a marker of control flow.
  bool CanRunIn(const Group& group, const Node& node) const {
    if (group.cutter.has_cut()) return false;
    if (std::cmp_greater_equal(group.instances.size(), limits_.nodes)) return false;
    size_t storages = group.storages.size() + 1;
    // A scatter may write anywhere in its target, so its own write counts as a conflict too.
    const size_t last_read = group.position + (group.root().kind == Node::Kind::kScatter ? 1 : 0);
    for (const Input& input : node.inputs) {
      const auto* tensor = std::get_if<Tensor>(&input.source);
      if (tensor == nullptr) continue;
      if (group.position > next_marker_) return false;
      if (facts_[graph_.AliasSetOf(tensor->storage)].next_write < last_read) return false;
      if (!group.storages.contains(tensor->storage)) ++storages;
    }
    return storages <= limits_.storages;
  }

  void AddInstance(size_t group, Instance instance) {
    const Node& node = *instance.node;
    if (instance.is_stored) groups_[group].storages.insert(node.target.storage);
    if (instance.is_stored || node.is_opaque()) pressure_.NoteStored(node, static_cast<int>(group));
    for (const Input& input : node.inputs) {
      const auto* tensor = std::get_if<Tensor>(&input.source);
      if (tensor == nullptr) continue;
      groups_[group].storages.insert(tensor->storage);
      Facts& facts = facts_[tensor->storage];
      if (!facts.is_computed && !facts.reads.empty()) continue;
      const bool reads_anywhere =
          node.is_opaque() || (node.kind == Node::Kind::kGather && &input == &node.inputs[1]);
      Read read{group, reads_anywhere ? Access{} : instance.mapping.Locate(*tensor)};
      // A value with many reads is never inlined, so searching only the recent ones for a duplicate
      // is enough, and keeps the pass linear.
      const auto recent = std::span(facts.reads).last(std::min<size_t>(facts.reads.size(), 128));
      if (std::ranges::find(recent, read) == recent.end()) facts.reads.push_back(std::move(read));
    }
    groups_[group].instances.push_back(std::move(instance));
  }

  const Graph& graph_;
  const FusionLimits limits_;
  const HashSet<int> repeated_checks_;
  std::vector<Facts> facts_;  // by storage
  std::vector<Group> groups_;
  MemoryPressure pressure_;
  size_t next_marker_ = std::numeric_limits<size_t>::max();  // its position
};

}  // namespace

std::vector<Stage> Fuse(Graph& graph, std::span<const Operand> results, FusionLimits limits) {
  std::vector<Stage> stages;
  for (const Group& group : Grouper(graph, results, limits).Run()) {
    if (group.root().is_opaque()) {
      stages.emplace_back(&group.root());
      continue;
    }
    auto& nest = std::get<LoopNest>(stages.emplace_back(BuildNest(group.instances)));
    if (HasOverlapHazard(graph, nest)) stages.emplace_back(StoreThroughTemporary(graph, nest));
  }
  return stages;
}

}  // namespace sw
