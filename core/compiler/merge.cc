#include "core/compiler/merge.h"

#include <algorithm>
#include <limits>

#include "core/compiler/overlap.h"
#include "core/compiler/schedule.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// With kMostMergedTerms, this keeps the time to merge linear in the number of stages.
constexpr size_t kMostNestsOfRows = 16;

// How many terms read each storage. A result or an array of the caller's has readers without end.
class Readers {
 public:
  Readers(const Graph& graph, std::span<const Operand> results, std::span<const Stage> stages)
      : counts_(graph.storages().size()) {
    constexpr int kEndless = std::numeric_limits<int>::max() / 2;
    for (size_t i = 0; i < counts_.size(); ++i) {
      const Storage& storage = graph.storages()[i];
      if (storage.is_external || storage.is_reassigned) counts_[i] = kEndless;
    }
    for (const Operand& result : results) {
      if (const auto* tensor = std::get_if<Tensor>(&result)) counts_[tensor->storage] = kEndless;
    }
    for (const Stage& stage : stages) {
      if (const auto* nest = std::get_if<LoopNest>(&stage)) {
        Count(*nest, 1);
        continue;
      }
      for (const Input& input : std::get<const Node*>(stage)->inputs) {
        ++counts_[std::get<Tensor>(input.source).storage];
      }
    }
  }

  int operator[](int storage) const { return counts_[storage]; }

  void Count(const LoopNest& nest, int change) {
    for (const Term& term : nest.terms) {
      if (term.reads_memory()) counts_[term.access.storage] += change;
    }
  }

 private:
  std::vector<int> counts_;
};

class Merger {
 public:
  Merger(const Graph& graph, Readers readers, FusionLimits limits)
      : graph_(graph), readers_(std::move(readers)), limits_(limits) {}

  std::vector<Stage> InlineReductions(std::vector<Stage> stages) {
    std::vector<Stage> merged;
    for (Stage& stage : stages) {
      auto* nest = std::get_if<LoopNest>(&stage);
      while (nest != nullptr && !merged.empty() && TryInline(merged.back(), *nest)) {
        merged.pop_back();
      }
      merged.push_back(std::move(stage));
    }
    return merged;
  }

  std::vector<Stage> JoinAllRows(std::vector<Stage> stages) {
    std::vector<Stage> merged;
    for (size_t next = 0; next < stages.size();) {
      const auto* anchor = std::get_if<LoopNest>(&stages[next]);
      Window window;
      if (anchor != nullptr && anchor->reduction) {
        window = Grow(*anchor, merged, std::span(stages).subspan(next + 1));
      }
      if (!window.joined) {
        merged.push_back(std::move(stages[next++]));
        continue;
      }
      Replace(window.nests, *window.joined);
      next += window.nests.size() - window.earlier;
      merged.erase(merged.end() - static_cast<ptrdiff_t>(window.earlier), merged.end());
      merged.emplace_back(*std::move(window.joined));
    }
    return merged;
  }

 private:
  // Consecutive nests around a reduction.
  struct Window {
    std::vector<const LoopNest*> nests;
    size_t earlier = 0;  // than the reduction
    std::optional<LoopNest> joined;
  };

  bool IsOverwritten(const LoopNest& nest) const {
    return graph_.storages()[nest.stores[0].access.storage].is_reassigned;
  }

  static bool IsPlain(const LoopNest* nest) {
    return nest != nullptr && nest->stores[0].offset_term < 0 && !nest->has_rows() &&
           nest->terms.size() <= kMostMergedTerms;
  }

  bool IsAllowed(const LoopNest& nest) const {
    std::vector<int> storages;
    for (const Access* access : nest.Accesses()) {
      if (std::ranges::count(storages, access->storage) == 0) storages.push_back(access->storage);
    }
    return storages.size() <= limits_.storages &&
           nest.terms.size() <= std::min<size_t>(kMostMergedTerms, limits_.nodes) &&
           !HasOverlapHazard(graph_, nest);
  }

  bool TryInline(const Stage& earlier, LoopNest& consumer) {
    const auto* producer = std::get_if<LoopNest>(&earlier);
    if (!IsPlain(producer) || !IsPlain(&consumer) || !producer->reduction ||
        readers_[producer->stores[0].access.storage] != 1) {
      return false;
    }
    std::optional<LoopNest> both = InlineShortReduction(*producer, consumer);
    if (!both || !IsAllowed(*both)) return false;
    Replace(std::array{producer, static_cast<const LoopNest*>(&consumer)}, *both);
    consumer = *std::move(both);
    return true;
  }

  Window Grow(const LoopNest& anchor, std::span<const Stage> before, std::span<const Stage> after) {
    Window window{{&anchor}};
    if (!IsPlain(&anchor)) return window;
    for (const Stage& stage : after) {
      if (!TryAdd(window, window.nests.size(), stage, anchor)) break;
    }
    while (window.earlier < before.size() &&
           TryAdd(window, 0, before[before.size() - 1 - window.earlier], anchor)) {
      ++window.earlier;
    }
    // The CPU folds a row where it lies in less time than it takes to set up running totals.
    if (!window.joined && graph_.device().is_host()) Join(window, {&anchor}, anchor);
    return window;
  }

  bool TryAdd(Window& window, size_t position, const Stage& stage, const LoopNest& anchor) {
    const auto* nest = std::get_if<LoopNest>(&stage);
    if (!IsPlain(nest) || window.nests.size() == kMostNestsOfRows) return false;
    std::vector<const LoopNest*> nests = window.nests;
    nests.insert(nests.begin() + static_cast<ptrdiff_t>(position), nest);
    for (size_t i = 0; i + 1 < nests.size(); ++i) {
      if (IsOverwritten(*nests[i])) return false;
    }
    return Join(window, std::move(nests), anchor);
  }

  bool Join(Window& window, std::vector<const LoopNest*> nests, const LoopNest& anchor) {
    std::optional<LoopNest> joined = JoinRows(nests, anchor);
    if (!joined) return false;
    DropUnreadStores(*joined, nests);
    if (!IsAllowed(*joined) || !CanScheduleRows(*joined, graph_.device())) return false;
    window.nests = std::move(nests);
    window.joined = std::move(joined);
    return true;
  }

  void DropUnreadStores(LoopNest& joined, std::span<const LoopNest* const> parts) {
    for (const LoopNest* part : parts) readers_.Count(*part, -1);
    std::erase_if(joined.stores,
                  [&](const Store& store) { return readers_[store.access.storage] == 0; });
    for (const LoopNest* part : parts) readers_.Count(*part, 1);
  }

  void Replace(std::span<const LoopNest* const> parts, const LoopNest& whole) {
    for (const LoopNest* part : parts) readers_.Count(*part, -1);
    readers_.Count(whole, 1);
  }

  const Graph& graph_;
  Readers readers_;
  const FusionLimits limits_;
};

}  // namespace

std::vector<Stage> MergeStages(const Graph& graph, std::span<const Operand> results,
                               std::vector<Stage> stages, FusionLimits limits) {
  const auto* first = stages.empty() ? nullptr : std::get_if<LoopNest>(stages.data());
  if (stages.size() < 2 && (first == nullptr || !first->reduction)) return stages;
  Merger merger(graph, Readers(graph, results, stages), limits);
  return merger.JoinAllRows(merger.InlineReductions(std::move(stages)));
}

}  // namespace sw
