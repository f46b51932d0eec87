#include "core/plan/flow.h"

#include <algorithm>

namespace sw {
namespace {

using Kind = Control::Kind;

// A closed range of blocks.
struct Span {
  size_t first = SIZE_MAX;
  size_t last = 0;

  bool empty() const { return first > last; }
  void Add(size_t block) { *this = {std::min(first, block), std::max(last, block)}; }
};

struct Liveness {
  Span constructs;  // the blocks that end with the markers of those that use it from outside
  Span all;
  bool has_own_buffer = false;  // or else names one, as a reference
};

std::vector<Liveness> FindLiveness(const Flow& flow, std::span<const Flow::Use> uses,
                                   size_t storage_count) {
  std::vector<Liveness> liveness(storage_count);
  std::vector<size_t> open;
  const auto use = [&](int storage, size_t block) -> Liveness& {
    Liveness& live = liveness[storage];
    live.all.Add(block);
    const auto outermost = std::ranges::find_if(open, [&](size_t opening) {
      return storage < flow.blocks[opening].control->first_storage;
    });
    if (outermost == open.end()) return live;
    size_t end = flow.blocks[*outermost].partner;
    if (flow.blocks[end].control->kind == Kind::kElse) end = flow.blocks[end].partner;
    for (const size_t marker : {*outermost, end}) live.constructs.Add(marker);
    // Every way out of the construct leads to the block after its end.
    for (const size_t outside : {*outermost, end + 1}) live.all.Add(outside);
    return live;
  };
  auto next = uses.begin();
  for (size_t block = 0; block < flow.blocks.size(); ++block) {
    for (; next != uses.end() && next->block == block; ++next) use(next->storage, block);
    const Control* control = flow.blocks[block].control.get();
    if (control == nullptr) break;
    for (const Operand& operand : control->operands) {
      const auto* tensor = std::get_if<Tensor>(&operand);
      if (tensor != nullptr) use(tensor->storage, block).has_own_buffer = true;
    }
    for (const Control::Binding& binding : control->bindings) {
      use(binding.reference.storage, block).has_own_buffer = true;
      use(binding.source.storage, block).has_own_buffer = true;
      if (binding.original) use(binding.original->storage, block).has_own_buffer = true;
    }
    if (control->opens()) open.push_back(block);
    if (control->kind == Kind::kEnd) open.pop_back();
  }
  return liveness;
}

}  // namespace

void Flow::MatchMarkers() {
  struct Construct {
    size_t opening;
    size_t middle;  // its kWhile or kElse, or else its opening marker again
  };
  std::vector<Construct> open;
  for (size_t block = 0; block + 1 < blocks.size(); ++block) {
    const Control& control = *blocks[block].control;
    if (control.opens()) {
      open.push_back({block, block});
    } else if (control.kind == Kind::kWhile || control.kind == Kind::kElse) {
      open.back().middle = block;
    } else if (control.kind == Kind::kEnd) {
      const auto [opening, middle] = open.back();
      open.pop_back();
      blocks[block].partner = opening;
      blocks[middle].partner = block;
      blocks[opening].partner = blocks[opening].control->kind == Kind::kIf ? middle : block;
    }
  }
}

void Flow::PlanLifetimes(const Graph& graph, std::span<const Use> uses,
                         std::span<const int> results,
                         std::span<std::optional<Lifetime>> lifetimes) {
  std::vector<Liveness> liveness = FindLiveness(*this, uses, lifetimes.size());
  for (const int result : results) liveness[result].all.last = blocks.size();
  for (int storage = 0; storage < std::ssize(lifetimes); ++storage) {
    const Storage& held = graph.storages()[storage];
    const Liveness& live = liveness[storage];
    std::optional<Lifetime>& lifetime = lifetimes[storage];
    if (held.is_external) continue;
    if (live.has_own_buffer) {
      lifetime.reset();
      if (!held.is_reference) blocks[live.all.first].acquired.push_back(storage);
      if (live.all.last < blocks.size()) blocks[live.all.last].released.push_back(storage);
      continue;
    }
    if (!lifetime || live.constructs.empty()) continue;
    lifetime->first = std::min(lifetime->first, blocks[live.constructs.first].launches_end);
    lifetime->last = std::max(lifetime->last, blocks[live.constructs.last].launches_end);
  }
}

}  // namespace sw
