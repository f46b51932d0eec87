#include "core/compiler/fusion/fusion.h"

#include <algorithm>
#include <limits>
#include <list>

#include "core/base/hash_tables.h"
#include "core/compiler/fusion/join_cost.h"
#include "core/compiler/fusion/nest_builder.h"
#include "core/compiler/fusion/overlap.h"
#include "core/compiler/fusion/pressure.h"
#include "core/compiler/fusion/repeated_checks.h"
#include "core/compiler/fusion/repeats.h"
#include "core/device/traits.h"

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
  Domain domain;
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

  // The groups point to nodes that this object owns.
  std::vector<Group> Run() {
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
    // Likewise, the bytes that all of its elements are computed from, counting repeats once.
    double source_bytes = 0;
    // Whether it is a product's result, or could be computed in the epilogue of one.
    bool follows_product = false;
    // The position of the next node that overwrites the storage. It is kept only for the
    // representative of an alias set.
    size_t next_write = std::numeric_limits<size_t>::max();
    // Unless `is_computed`, only the first read is kept, which is enough to show that it is live.
    std::vector<Read> reads;
  };

  void EstimateCost(const Node& node) {
    if (node.is_opaque()) return;
    if (node.is_product()) facts_[node.target.storage].follows_product = true;
    if (node.reduction || graph_.storages()[node.target.storage].is_reassigned) return;
    facts_[node.target.storage].is_computed = true;
    NoteSources(node);
    // A join is stored if repeating it would cost more than loading it.
    if (node.kind == Node::Kind::kJoin) return;
    int cost = node.cost;
    for (const Input& input : node.inputs) {
      if (const auto* tensor = std::get_if<Tensor>(&input.source)) {
        // A costly value is stored before it is broadcast.
        const int own = facts_[tensor->storage].cost;
        cost += own > kCheapCost && RepeatsElements(tensor->layout) ? kLoadCost : own;
      }
    }
    facts_[node.target.storage].cost = std::min(cost, 4 * kCheapCost);
  }

  void NoteSources(const Node& node) {
    Facts& facts = facts_[node.target.storage];
    for (const Input& input : node.inputs) {
      const auto* tensor = std::get_if<Tensor>(&input.source);
      if (tensor == nullptr) continue;
      const Facts& source = facts_[tensor->storage];
      const auto bytes = static_cast<double>(graph_.storages()[tensor->storage].bytes);
      const double read = static_cast<double>(tensor->layout.count()) * ItemSize(tensor->dtype);
      facts.source_bytes += std::min(source.is_computed ? source.source_bytes : bytes, read);
      if (source.follows_product && read == bytes && node.kind == Node::Kind::kMap) {
        facts.follows_product = true;
      }
    }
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
    const bool must_store = facts.is_result || graph_.storages()[storage].is_kept;
    if (facts.is_computed && !must_store && TryInline(node)) return;
    if (node.kind == Node::Kind::kJoin) {
      StoreJoin(node, position);
    } else if (!facts.is_computed || !TryShareNextGroup(node)) {
      StartGroup(node, position);
    }
    if (graph_.storages()[storage].is_reassigned) NoteWrite(storage, position);
  }

  void StartGroup(const Node& node, size_t position) {
    groups_.push_back({position});
    AddInstance(groups_.size() - 1, {&node, Mapping::Identity(node.shape), true});
  }

  void StoreJoin(const Node& join, size_t position) {
    if (join.inputs.size() < limits_.storages && CostsOf(join).PrefersOneKernel())
      return StartGroup(join, position);
    for (size_t i = join.inputs.size(); i-- > 0;) {
      Node& copy = copies_.emplace_back(
          Node{.inputs = {join.inputs[i]}, .target = join.target, .op = join.op});
      Layout& place = copy.target.layout;
      place.shape = copy.shape = std::get<Tensor>(join.inputs[i].source).shape();
      for (size_t axis = 0; axis < place.rank(); ++axis) {
        place.offset += (*join.starts)[i][axis] * place.strides[axis];
      }
      StartGroup(copy, position);
    }
    pressure_.NoteStored(join, static_cast<int>(groups_.size()) - 1);
  }

  JoinCosts CostsOf(const Node& join) const {
    return {graph_.device(), join, [this](int storage) {
              const int cost = facts_[storage].cost;
              return cost <= kCheapCost ? std::optional(cost - kLoadCost) : std::nullopt;
            }};
  }

  bool IsWorthInlining(const Node& join, std::span<const Mapping> mappings) const {
    JoinCosts costs = CostsOf(join);
    for (size_t i = 0; i < mappings.size(); ++i) {
      const Read& read = facts_[join.target.storage].reads[i];
      const Node& root = groups_[read.group].root();
      // A product takes padding and the parts of packed weights without a copy.
      if (root.is_product() &&
          (ItemSize(join.target.dtype) == 1 ||
           IsBordered(ReadPieces(join, mappings[i], read.domain, root.shape)))) {
        continue;
      }
      costs.AddRead(root, mappings[i], read.domain);
    }
    return costs.PrefersInlining();
  }

  // How often a node is evaluated if it is inlined for this read.
  int64_t EvaluationsFor(const Read& read) const {
    const Node& root = groups_[read.group].root();
    const bool is_split = !read.domain.empty() && WillSplit(graph_.device(), root, read.domain);
    return ElementCount(is_split ? BoxAround(read.domain, root.shape).extents : root.shape);
  }

  // Whether a broadcast would repeat more of a node's work than storing it costs. On the CPU a
  // further kernel costs little, and memory hides less arithmetic. A value that is the same along
  // each row is no concern there, since it is computed once for the row.
  bool RepeatsTooMuch(const Node& node, const Read& read) const {
    constexpr int kCheapOnHost = 12;
    constexpr int64_t kFewRepeats = 16;
    constexpr int64_t kFewEvaluations = 1 << 15;
    if (const Node& root = groups_[read.group].root(); root.is_product()) {
      return !SuitsFactor(node, root, read.access);
    }
    const int cost = facts_[node.target.storage].cost;
    const int64_t evaluations = EvaluationsFor(read);
    const int64_t count = ElementCount(node.shape);
    if (evaluations <= count) return false;
    return cost > kCheapCost ||
           (graph_.device().is_host() && cost > kCheapOnHost && evaluations > kFewEvaluations &&
            evaluations / kFewRepeats > count && !read.access.strides.empty() &&
            read.access.strides.back() != 0);
  }

  // Whether a product should compute the node each time that it loads a tile. It does so for what
  // would take much more memory than its sources, such as weights that are converted and scaled.
  bool SuitsFactor(const Node& node, const Node& product, const Access& access) const {
    constexpr int64_t kTileLines = 128;
    if (node.kind == Node::Kind::kJoin) return true;
    if (access.strides.empty()) return false;
    const auto layout = [&](int i) { return std::get<Tensor>(product.inputs[i].source).layout; };
    const int64_t rows = std::ranges::min(SidesOf(layout(0), layout(1), product.reduced_axes));
    const bool has_tiles = rows > kFewRows;
    const Facts& facts = facts_[node.target.storage];
    if (facts.follows_product && rows > 1) return false;
    int64_t users = 1;
    for (size_t axis = 0; axis < product.shape.size(); ++axis) {
      if (access.strides[axis] == 0) users *= product.shape[axis];
    }
    const int64_t sharers = has_tiles || users <= kFewRows ? std::min(users, kTileLines) : 1;
    const int64_t repeats = ElementCount(product.shape) / sharers / ElementCount(node.shape);
    if (repeats <= 1 && !has_tiles) return true;
    if (facts.cost > kCheapCost || facts.follows_product) return false;
    const bool is_number = facts.source_bytes <= ItemSize(node.target.dtype);
    if (is_number && facts.cost <= kLoadCost) return true;
    const auto bytes = static_cast<double>(graph_.storages()[node.target.storage].bytes);
    const bool expands = 1.5 * facts.source_bytes <= bytes || ItemSize(node.target.dtype) == 1;
    return (expands && repeats <= kTileLines) ||
           repeats - 1 <= kCheapCost / std::max(facts.cost, 1);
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

  // In instructions for each element. A value that leaves the CPU's caches costs more.
  int CostOfStoring(const Node& node) const {
    constexpr uint64_t kCachedBytes = uint64_t{8} << 20;
    const bool leaves_caches =
        graph_.device().is_host() && graph_.storages()[node.target.storage].bytes > kCachedBytes;
    return (leaves_caches ? 4 : 2) * kCheapCost;
  }

  // Inlines the node into every group that reads it, or else into none.
  bool TryInline(const Node& node) {
    const Facts& facts = facts_[node.target.storage];
    const auto repeats = static_cast<int>(facts.reads.size());
    if (repeats > 1 && facts.cost > CostOfStoring(node) / repeats) return false;
    if (!pressure_.AllowsInlining(node)) return false;
    std::vector<Mapping> mappings;
    for (const Read& read : facts.reads) {
      const Group& group = groups_[read.group];
      if (RepeatsTooMuch(node, read) || !CanRunIn(group, node)) return false;
      std::optional<Mapping> mapping =
          FindMappingIn(read.domain, read.access, group.root().shape, node.target);
      if (!mapping) return false;
      mappings.push_back(*std::move(mapping));
    }
    if (node.kind == Node::Kind::kJoin && !IsWorthInlining(node, mappings)) return false;
    for (size_t i = 0; i < mappings.size(); ++i) {
      const size_t group = facts.reads[i].group;
      groups_[group].storages.erase(node.target.storage);
      AddInstance(group, {&node, std::move(mappings[i]), false, facts.reads[i].domain});
    }
    pressure_.NoteInlined(node);
    return true;
  }

  // Makes the node one more stored output of the elementwise group that follows it.
  bool TryShareNextGroup(const Node& node) {
    if (groups_.empty()) return false;
    const size_t next = groups_.size() - 1;
    const Node& root = groups_[next].root();
    if (root.is_opaque() || root.kind == Node::Kind::kScatter) return false;
    if (root.reduction || root.shape != node.shape || !CanRunIn(groups_[next], node)) return false;
    Mapping mapping = Mapping::Identity(node.shape);
    const Access stored = mapping.Locate(node.target);
    for (const Read& read : facts_[node.target.storage].reads) {
      if (read.group == next && (read.access != stored || !read.domain.empty())) return false;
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
    groups_[group].instances.push_back(std::move(instance));
    NoteReads(group, groups_[group].instances.back());
  }

  void NoteReads(size_t group, const Instance& instance) {
    const Node& node = *instance.node;
    if (node.kind == Node::Kind::kJoin) {
      const Dims& extents = groups_[group].root().shape;
      for (PieceRead& piece : ReadPieces(node, instance.mapping, instance.domain, extents)) {
        if (!WantsReads(group, piece.access.storage)) continue;
        NoteRead(piece.access.storage, {group, piece.access, std::move(piece.valid)});
      }
      return;
    }
    for (const Input& input : node.inputs) {
      const auto* tensor = std::get_if<Tensor>(&input.source);
      if (tensor == nullptr || !WantsReads(group, tensor->storage)) continue;
      const bool reads_anywhere =
          node.is_opaque() || (node.kind == Node::Kind::kGather && &input == &node.inputs[1]);
      Read read{group, reads_anywhere ? Access{} : instance.mapping.Locate(*tensor)};
      read.domain = WhereValid(read.access, instance.domain);
      NoteRead(tensor->storage, std::move(read));
    }
  }

  // Notes that the group touches the storage, and returns whether it matters how.
  bool WantsReads(size_t group, int storage) {
    groups_[group].storages.insert(storage);
    return facts_[storage].is_computed || facts_[storage].reads.empty();
  }

  // A value with many reads is never inlined, so searching only the recent ones for a duplicate is
  // enough, and keeps the pass linear.
  void NoteRead(int storage, Read read) {
    std::vector<Read>& reads = facts_[storage].reads;
    const auto recent = std::span(reads).last(std::min<size_t>(reads.size(), 128));
    if (std::ranges::find(recent, read) == recent.end()) reads.push_back(std::move(read));
  }

  const Graph& graph_;
  const FusionLimits limits_;
  const HashSet<int> repeated_checks_;
  std::vector<Facts> facts_;  // by storage
  std::vector<Group> groups_;
  std::list<Node> copies_;  // of the pieces of joins that are stored one by one
  MemoryPressure pressure_;
  size_t next_marker_ = std::numeric_limits<size_t>::max();  // its position
};

}  // namespace

std::vector<Stage> Fuse(Graph& graph, std::span<const Operand> results, FusionLimits limits) {
  std::vector<Stage> stages;
  Grouper grouper(graph, results, limits);
  for (const Group& group : grouper.Run()) {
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
