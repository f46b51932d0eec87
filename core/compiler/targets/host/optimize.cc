// The optimiser of block programs (see draft.h for an example). A pass costs about as much as its
// loads and stores, so most of the work here is removing those.

#include <algorithm>
#include <limits>
#include <ranges>
#include <span>
#include <utility>

#include "core/base/hash_tables.h"
#include "core/compiler/targets/host/draft.h"

namespace sw::host {
namespace {

using ir::Op;
using Role = Node::Role;

// Dead code elimination: removes the nodes that fill a register or a line that nothing reads.
void RemoveUnread(Draft& draft) {
  std::vector<bool> read_registers(draft.register_count);
  std::vector<bool> read_lines(draft.line_count);
  for (Node& node : std::views::reverse(draft.nodes)) {
    const Place::Kind kind = node.out.kind;
    const bool unread = kind == Place::Kind::kLine
                            ? !read_lines[node.out.id]
                            : kind == Place::Kind::kRegister && !read_registers[node.out.id];
    if (unread && node.role != Role::kAtomic) node = {};
    for (const Place& input : node.in) {
      if (input.in_register()) read_registers[input.id] = true;
      if (input.kind == Place::Kind::kLine) read_lines[input.id] = true;
    }
  }
}

// Merges the pass that defines a register into the only pass that reads it. This must run before
// ReadDirectly, while arithmetic reads only registers and lines, which cannot change in between.
class Merger {
 public:
  explicit Merger(Draft& draft)
      : nodes_(draft.nodes),
        body_(draft.body),
        writers_(draft.register_count),
        reads_(draft.register_count) {
    for (const Node& node : nodes_) {
      for (const Place& input : node.in) {
        if (input.in_register()) ++reads_[input.id];
      }
    }
  }

  void Run() {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      Node& node = nodes_[i];
      if (node.is_control() || i == body_) block_start_ = i;
      if (node.role == Role::kCopy) WriteDirectly(node);
      if (node.role == Role::kArithmetic && !CombineSquare(node)) Combine(node);
      if (node.out.in_register()) writers_[node.out.id] = i;
    }
  }

 private:
  // The pass that makes `input`, if it can move to `reader`, which reads it `reads` times.
  Node* Movable(const Node& reader, const Place& input, uint32_t reads = 1) {
    if (input.kind != Place::Kind::kRegister || reads_[input.id] != reads) return nullptr;
    Node& writer = nodes_[writers_[input.id]];
    const bool movable = writer.role == Role::kArithmetic || writer.role == Role::kLanewise;
    return movable && writers_[input.id] >= block_start_ && writer.lanes == reader.lanes ? &writer
                                                                                         : nullptr;
  }

  Node* MovableOp(const Node& reader, const Place& input, uint32_t reads = 1) {
    Node* writer = Movable(reader, input, reads);
    return writer && writer->role == Role::kArithmetic && writer->type == reader.type ? writer
                                                                                      : nullptr;
  }

  static void Replace(Node& node, Primitive primitive, const std::array<Place, 3>& in) {
    node.role = Role::kLanewise;
    node.primitive = primitive;
    node.in = in;
  }

  void WriteDirectly(Node& copy) {
    if (Node* writer = Movable(copy, copy.in[0])) {
      Replace(copy, writer->primitive, writer->in);
      *writer = {};
    }
  }

  void Combine(Node& second) {
    for (const int side : {0, 1}) {
      Node* first = MovableOp(second, second.in[side]);
      if (first == nullptr) continue;
      const Primitive both = FindCombined(first->op, second.op, side == 1, second.type);
      if (both.run == nullptr) continue;
      Replace(second, both, {first->in[0], first->in[1], second.in[1 - side]});
      *first = {};
      return;
    }
  }

  bool CombineSquare(Node& sum) {
    if (sum.op != Op::kAdd || !IsFloat(sum.type)) return false;
    for (const int side : {0, 1}) {
      Node* square = MovableOp(sum, sum.in[side]);
      if (square == nullptr || square->op != Op::kMul || square->in[0] != square->in[1]) continue;
      Node* difference = MovableOp(sum, square->in[0], 2);
      if (difference == nullptr || difference->op != Op::kSub) continue;
      Replace(sum, FindAddSquaredDifference(sum.type),
              {difference->in[0], difference->in[1], sum.in[1 - side]});
      *square = *difference = {};
      return true;
    }
    return false;
  }

  std::vector<Node>& nodes_;
  size_t body_;
  std::vector<size_t> writers_;  // of each register
  std::vector<uint32_t> reads_;
  size_t block_start_ = 0;
};

// Copy propagation: lets passes read memory and variables in place, if nothing may overwrite them
// before the last read. Bindings may alias, so a store to any of them counts. A loaded integer may
// be an index that another thread is changing, so it keeps its copy if it has several readers,
// which must all see one value.
void ReadDirectly(Draft& draft, const ir::Kernel& kernel) {
  constexpr size_t kNever = std::numeric_limits<size_t>::max();
  const std::vector<uint32_t> last_uses = FindLastUses(draft);
  const bool loads_integers = std::ranges::any_of(
      kernel.instructions,
      [](const ir::Instruction& it) { return it.op == Op::kLoad && IsInteger(it.type); });
  std::vector<int> readers(draft.register_count);
  std::vector<Place> sources(draft.register_count);
  std::vector<size_t> next_set(draft.register_count, kNever);
  HashMap<uint32_t, size_t> next_stores;
  const auto next_store = [&](const Place& memory) -> size_t& {
    const uint32_t id = memory.id < kernel.bindings.size() ? 0 : memory.id;
    return next_stores.try_emplace(id, kNever).first->second;
  };
  size_t next_barrier = kNever;
  for (size_t i = draft.nodes.size(); i-- > 0;) {
    Node& node = draft.nodes[i];
    if (node.out.kind == Place::Kind::kMemory) next_store(node.out) = i;
    if (node.role == Role::kAtomic) next_store(node.in[0]) = i;
    if (node.kind == Node::Kind::kBarrier) next_barrier = i;
    if (node.out.kind == Place::Kind::kVariable) next_set[node.out.id] = i;
    for (const Place& input : node.in) {
      if (input.in_register()) ++readers[input.id];
    }
    if (node.role != Role::kCopy || node.out.kind != Place::Kind::kRegister) continue;
    const Place& source = node.in[0];
    const bool is_shared = !source.in_register() && source.id < kernel.bindings.size();
    if (loads_integers && is_shared && readers[node.out.id] > 1) continue;
    const size_t next_write =
        source.in_register() ? next_set[source.id] : std::min(next_store(source), next_barrier);
    if (next_write < last_uses[node.out.id]) continue;
    sources[node.out.id] = source;
    node = {};
  }
  for (Node& node : draft.nodes) {
    for (Place& input : node.in) {
      if (!input.in_register() || sources[input.id].kind == Place::Kind::kNone) continue;
      input = sources[input.id];
    }
  }
}

// Roughly how long a pass spends on other things than loading, during which a prefetch is free.
int Slack(const Node& node) {
  if (node.out.kind == Place::Kind::kMemory) return 5;
  if (node.role != Role::kArithmetic) return 1;
  if (node.op >= Op::kExp && node.op <= Op::kHypot) return 8;
  return node.op == Op::kSqrt || node.op == Op::kDiv ? 3 : 1;
}

// Gives the prefetch of `memory`, which node `reader` reads, to the pass with most time for it.
void PlacePrefetch(std::vector<Node>& nodes, size_t reader, const Place& memory) {
  constexpr size_t kReach = 64;  // keeps compilation linear
  Node* best = nullptr;
  for (Node& node : std::span(nodes).subspan(reader, std::min(kReach, nodes.size() - reader))) {
    if (node.is_control()) break;
    // A vector loop prefetches a line for each granule.
    const uint32_t granule = node.primitive.granule;
    if (node.role == Role::kOther || node.lanes != nodes[reader].lanes || granule == 1 ||
        granule * memory.width > kLineBytes || node.prefetch_count == kMaxPrefetches) {
      continue;
    }
    if (best == nullptr ||
        Slack(node) * (best->prefetch_count + 1) > Slack(*best) * (node.prefetch_count + 1)) {
      best = &node;
    }
  }
  if (best != nullptr) best->prefetches[best->prefetch_count++] = memory;
}

void PlacePrefetches(Draft& draft, const ir::Kernel& kernel) {
  HashSet<std::pair<uint32_t, Slot>> seen;
  for (size_t i = 0; i < draft.nodes.size(); ++i) {
    if (draft.nodes[i].role == Role::kOther || draft.nodes[i].masked != nullptr) continue;
    for (const Place& input : draft.nodes[i].in) {
      if (input.kind == Place::Kind::kMemory && input.id < kernel.bindings.size() &&
          kernel.bindings[input.id].streaming && seen.emplace(input.id, input.index).second) {
        PlacePrefetch(draft.nodes, i, input);
      }
    }
  }
}

}  // namespace

void Optimize(Draft& draft, const ir::Kernel& kernel) {
  RemoveUnread(draft);
  Merger(draft).Run();
  ReadDirectly(draft, kernel);
  PlacePrefetches(draft, kernel);
}

}  // namespace sw::host
