#include "core/compiler/schedule/merge.h"

#include <algorithm>
#include <limits>

#include "core/base/numbering.h"
#include "core/compiler/fusion/overlap.h"
#include "core/compiler/schedule/footprint.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/reduction_shapes.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// With kMostMergedTerms, this keeps the time to merge linear in the number of stages.
constexpr size_t kMostNestsOfRows = 16;

// Too large to be merged, or to be worth comparing with others.
bool IsHuge(const Stage& stage) {
  const auto* nest = std::get_if<LoopNest>(&stage);
  return nest != nullptr && nest->terms.size() > kMostMergedTerms;
}

// Use counts: how many terms and opaque nodes read each storage. Results, the caller's arrays and
// reassigned storages get a count that never reaches 0, so their stores are kept.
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
    merged.reserve(stages.size());
    for (Stage& stage : stages) {
      auto* nest = std::get_if<LoopNest>(&stage);
      while (nest != nullptr && InlineOne(merged, *nest)) {
      }
      merged.push_back(std::move(stage));
    }
    return merged;
  }

  std::vector<Stage> JoinAllRows(std::vector<Stage> stages) {
    std::vector<Stage> merged;
    merged.reserve(stages.size());
    for (size_t next = 0; next < stages.size();) {
      const auto* anchor = std::get_if<LoopNest>(&stages[next]);
      Window window;
      if (anchor != nullptr && !anchor->is_map()) {
        window = Grow(*anchor, merged, std::span(stages).subspan(next + 1));
      }
      if (!window.joined) {
        merged.push_back(std::move(stages[next++]));
        continue;
      }
      Replace(window.nests, *window.joined);
      merged.erase(merged.end() - static_cast<ptrdiff_t>(window.earlier), merged.end());
      next += Rearrange(std::span(stages).subspan(next, 1 + window.moves.size()), window);
    }
    return merged;
  }

 private:
  // What becomes of a stage that lies between the anchor and the last nest that joins it.
  enum class Move : uint8_t { kJoins, kBefore, kAfter };
  using Moves = absl::InlinedVector<Move, 16>;
  using Nests = absl::InlinedVector<const LoopNest*, 8>;

  // The nests that become one. The reduction that defines the rows is the anchor.
  struct Window {
    Nests nests;
    // How many of the nests precede the anchor.
    size_t earlier = 0;
    Moves moves;  // of the stages after the anchor
    std::optional<LoopNest> joined;
  };

  // Reorders the window's stages: those hoisted above the joined nest, that nest, then those sunk
  // below it. They are packed at the end of `stages`, where the caller visits them again, since
  // they may yet join others. Returns how many places at the start are left empty.
  static size_t Rearrange(std::span<Stage> stages, Window& window) {
    std::vector<Stage> arranged;
    const auto take = [&](Move move) {
      for (size_t i = 0; i < window.moves.size(); ++i) {
        if (window.moves[i] == move) arranged.push_back(std::move(stages[i + 1]));
      }
    };
    take(Move::kBefore);
    if (window.joined) arranged.emplace_back(*std::move(window.joined));
    take(Move::kAfter);
    std::ranges::move_backward(arranged, stages.end());
    return stages.size() - arranged.size();
  }

  // Inlines one of the most recent reductions into the consumer, if it can move past the stages
  // between them.
  bool InlineOne(std::vector<Stage>& merged, LoopNest& consumer) {
    if (!IsPlain(&consumer)) return false;
    Footprint passed;
    for (size_t distance = 0; distance < merged.size() && distance <= kMostPassed; ++distance) {
      const size_t i = merged.size() - 1 - distance;
      if (IsHuge(merged[i])) return false;
      const auto* producer = std::get_if<LoopNest>(&merged[i]);
      if (producer != nullptr && !(producer->is_map() && consumer.is_map()) &&
          !FootprintOf(*producer).Conflicts(passed, graph_) && TryInline(producer, consumer)) {
        merged.erase(merged.begin() + static_cast<ptrdiff_t>(i));
        return true;
      }
      passed.Add(merged[i]);
    }
    return false;
  }

  bool IsOverwritten(const LoopNest& nest) const {
    return graph_.storages()[nest.stores[0].access.storage].is_reassigned;
  }

  // Whether a nest may be merged: it is not a scatter, a nest of rows or a product, and not huge.
  static bool IsPlain(const LoopNest* nest) {
    return nest != nullptr && nest->stores[0].offset_term < 0 && !nest->has_rows() &&
           !nest->is_product() && nest->terms.size() <= kMostMergedTerms;
  }

  bool IsAllowed(const LoopNest& nest) const {
    Numbering<int> storages;
    for (const Access* access : nest.Accesses()) storages.Add(access->storage);
    // The limit leaves room for two of the temporaries that a schedule may add: partial results,
    // and packed operands.
    size_t added = 0;
    for (const Term& term : nest.terms) {
      if (term.is_reduction() && !nest.has_rows()) added += term.reduction.finds_position ? 2 : 1;
      if (term.kind == Term::Kind::kLoad && !term.access.inner_strides.empty()) ++added;
    }
    return storages.size() + std::max<size_t>(added, 2) - 2 <= limits_.storages &&
           nest.terms.size() <= std::min<size_t>(kMostMergedTerms, limits_.nodes) &&
           InnerLoopsFit(nest, graph_.device()) && !HasOverlapHazard(graph_, nest);
  }

  bool TryInline(const LoopNest* producer, LoopNest& consumer) {
    const int readers = readers_[producer->stores[0].access.storage];
    std::optional<LoopNest> both;
    if (producer->is_product() && !IsOverwritten(*producer)) {
      both = AppendEpilogue(*producer, consumer, readers > 1, graph_.device());
    } else if (IsPlain(producer) && readers == 1) {
      both = InlineReduction(*producer, consumer, graph_);
    }
    if (!both || !IsAllowed(*both)) return false;
    Replace(std::array{producer, static_cast<const LoopNest*>(&consumer)}, *both);
    consumer = *std::move(both);
    return true;
  }

  Window Grow(const LoopNest& anchor, std::span<const Stage> before, std::span<const Stage> after) {
    Window window{{&anchor}};
    if (!IsPlain(&anchor)) return window;
    const Footprint hoisted = GrowForwards(window, anchor, after);
    for (; window.earlier < before.size(); ++window.earlier) {
      const Stage& stage = before[before.size() - 1 - window.earlier];
      if (IsHuge(stage) || FootprintOf(stage).Conflicts(hoisted, graph_)) break;
      if (!TryAdd(window, 0, stage, anchor)) break;
    }
    return window;
  }

  // Adds later nests to the window. Returns the footprint of the stages that are hoisted above it.
  Footprint GrowForwards(Window& window, const LoopNest& anchor, std::span<const Stage> after) {
    Footprint own = FootprintOf(anchor);
    Footprint deferred;
    Moves moves;
    size_t passed = 0;
    for (const Stage& stage : after) {
      if (passed > kMostPassed || IsHuge(stage)) break;
      const Footprint next = FootprintOf(stage);
      const bool may_pass = !next.Conflicts(deferred, graph_);
      // Once a stage has been skipped, a nest joins only if that saves reading something.
      const bool is_related = own.Feeds(next, graph_) || own.SharesInputs(next, graph_);
      if (may_pass && (passed == 0 || is_related) &&
          TryAdd(window, window.nests.size(), stage, anchor)) {
        own.Add(stage);
        moves.push_back(Move::kJoins);
        window.moves = moves;
        continue;
      }
      ++passed;
      moves.push_back(may_pass && !next.Conflicts(own, graph_) ? Move::kBefore : Move::kAfter);
      if (moves.back() == Move::kAfter) deferred.Add(stage);
    }
    Footprint hoisted;
    for (size_t i = 0; i < window.moves.size(); ++i) {
      if (window.moves[i] == Move::kBefore) hoisted.Add(after[i]);
    }
    return hoisted;
  }

  bool TryAdd(Window& window, size_t position, const Stage& stage, const LoopNest& anchor) {
    const auto* nest = std::get_if<LoopNest>(&stage);
    if (!IsPlain(nest) || window.nests.size() == kMostNestsOfRows) return false;
    Nests nests = window.nests;
    nests.insert(nests.begin() + static_cast<ptrdiff_t>(position), nest);
    for (size_t i = 0; i + 1 < nests.size(); ++i) {
      if (IsOverwritten(*nests[i])) return false;
    }
    return Join(window, std::move(nests), anchor);
  }

  bool Join(Window& window, Nests nests, const LoopNest& anchor) {
    for (const LoopNest* part : nests) readers_.Count(*part, -1);
    std::optional<LoopNest> joined =
        JoinRows(nests, anchor, [&](int storage) { return readers_[storage] > 0; });
    for (const LoopNest* part : nests) readers_.Count(*part, 1);
    if (!joined || !IsAllowed(*joined) || !CanSchedule(*joined, graph_.device())) return false;
    window.nests = std::move(nests);
    window.joined = std::move(joined);
    return true;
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
  if (stages.size() < 2) return stages;
  Merger merger(graph, Readers(graph, results, stages), limits);
  return merger.JoinAllRows(merger.InlineReductions(std::move(stages)));
}

}  // namespace sw
