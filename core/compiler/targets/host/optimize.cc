// The optimiser of block programs (see draft.h for an example). A pass costs about as much as its
// loads and stores, so it removes the passes that only copy.

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/hash_tables.h"
#include "core/compiler/targets/host/draft.h"

namespace sw::host {
namespace {

using ir::Op;
using Role = Node::Role;

// Moves the pass that defines a register into the place of a copy that is its only reader. This
// must run before ReadDirectly, while arithmetic reads only registers and lines, which cannot
// change in between.
void WriteDirectly(Draft& draft) {
  std::vector<uint32_t> reads(draft.register_count);
  for (const Node& node : draft.nodes) {
    for (const Place& input : node.in) {
      if (input.in_register()) ++reads[input.id];
    }
  }
  std::vector<size_t> writers(draft.register_count);
  size_t block_start = 0;
  for (size_t i = 0; i < draft.nodes.size(); ++i) {
    Node& node = draft.nodes[i];
    if (node.is_control() || i == draft.body) block_start = i;
    if (node.out.in_register()) writers[node.out.id] = i;
    const Place source = node.in[0];
    if (node.role != Role::kCopy || source.kind != Place::Kind::kRegister ||
        reads[source.id] != 1 || writers[source.id] < block_start) {
      continue;
    }
    Node& writer = draft.nodes[writers[source.id]];
    if (writer.role != Role::kLanewise || writer.lanes != node.lanes) continue;
    writer.out = node.out;
    node = std::exchange(writer, {});
  }
}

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

}  // namespace

void Optimize(Draft& draft, const ir::Kernel& kernel) {
  WriteDirectly(draft);
  ReadDirectly(draft, kernel);
}

}  // namespace sw::host
