#include "core/compiler/fusion/repeats.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace sw {
namespace {

// Whether the same ops lead up to both positions, as at one place of a body in two of its steps.
bool IsSamePlaceInBody(std::span<const Node> nodes, size_t earlier, size_t later) {
  constexpr size_t kComparedNodes = 32;
  for (size_t back = 0; back < std::min(kComparedNodes, earlier + 1); ++back) {
    const Node& a = nodes[earlier - back];
    const Node& b = nodes[later - back];
    if (a.function != b.function || a.kind != b.kind) return false;
  }
  return true;
}

// Nests whose hashes collide only get more variable numbers than they need.
size_t HashOfStructure(const LoopNest& nest) {
  size_t hash = absl::HashOf(nest.reduced_axes);
  for (const Term& term : nest.terms) {
    const auto [a, b, c] = term.inputs;
    hash = absl::HashOf(hash, term.function, term.dtype, a + (1021 * int64_t{b}) - c);
  }
  return hash;
}

// The bits of the term's literal, or else its offset.
uint64_t NumberOf(const Term& term) {
  const auto* literal = std::get_if<double>(&term.scalar);
  return literal != nullptr ? std::bit_cast<uint64_t>(*literal) : term.access.offset;
}
uint64_t NumberOf(const Store& store) { return store.access.offset; }

struct KeyedNest {
  std::array<size_t, 3> structure;  // its hash, and the numbers of terms and stores
  LoopNest* nest;
};

template <typename Item>
void MarkDifferences(std::span<const KeyedNest> alike, std::vector<Item> LoopNest::* items) {
  const std::vector<Item>& first = alike.front().nest->*items;
  for (size_t i = 0; i < first.size(); ++i) {
    const auto differs = [&](const KeyedNest& other) {
      return NumberOf((other.nest->*items)[i]) != NumberOf(first[i]);
    };
    if (std::ranges::none_of(alike, differs)) continue;
    for (const KeyedNest& keyed : alike) (keyed.nest->*items)[i].is_variable = true;
  }
}

}  // namespace

void ChainCutter::Visit(std::span<const Node> nodes, size_t root, size_t position, Size size,
                        FusionLimits limits) {
  // Within a step, values that are yet to be inlined count as storages too.
  constexpr size_t kPassingStorages = 4;
  if (size.nodes == at_last_step_.nodes || !IsSamePlaceInBody(nodes, position, root)) return;
  // The first step also brings the storages that all steps share, so it predicts nothing.
  const bool gains_storages = at_last_step_.nodes > 0 && size.storages > at_last_step_.storages;
  const size_t next_nodes = (2 * size.nodes) - at_last_step_.nodes;
  const size_t next_storages = (2 * size.storages) - at_last_step_.storages + kPassingStorages;
  has_cut_ = has_cut_ || std::cmp_greater(next_nodes, limits.nodes) ||
             (gains_storages && next_storages > limits.storages);
  at_last_step_ = size;
}

void MarkVariableNumbers(std::span<Stage> stages) {
  if (stages.size() < 2) return;
  absl::InlinedVector<KeyedNest, 16> nests;
  for (Stage& stage : stages) {
    if (auto* nest = std::get_if<LoopNest>(&stage)) {
      nests.push_back({{HashOfStructure(*nest), nest->terms.size(), nest->stores.size()}, nest});
    }
  }
  std::ranges::sort(nests, {}, &KeyedNest::structure);
  for (std::span<const KeyedNest> rest = nests; !rest.empty();) {
    const auto alike = std::ranges::equal_range(rest, rest[0].structure, {}, &KeyedNest::structure);
    if (alike.size() > 1) {
      MarkDifferences(alike, &LoopNest::terms);
      MarkDifferences(alike, &LoopNest::stores);
    }
    rest = rest.subspan(alike.size());
  }
}

}  // namespace sw
