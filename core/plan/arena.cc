// A best-fit allocator runs over the launches, from the last to the first so that a result's block
// simply becomes free at the launch that first writes it. Where no gap fits, the widest is widened,
// which moves everything above it. So the sweep only decides what lies below what, and a last pass
// gives each temporary the lowest offset that this order allows.

#include "core/plan/arena.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace sw {
namespace {

using Role = Lifetime::Role;

constexpr int kNone = -1;

class Placer {
 public:
  Placer(std::span<const Lifetime> lifetimes, ArenaLimits limits)
      : lifetimes_(lifetimes), limits_(limits), spans_(lifetimes.size()) {
    layout_.placements.resize(lifetimes.size());
  }

  MemoryLayout Run() && {
    std::vector<int> temporaries;
    temporaries.reserve(lifetimes_.size());
    for (int i = 0; i < std::ssize(lifetimes_); ++i) {
      if (lifetimes_[i].role != Role::kResult) {
        temporaries.push_back(i);
      } else {
        layout_.placements[i].block = AddBlock(lifetimes_[i].bytes, /*is_arena=*/false);
      }
    }
    if (temporaries.empty()) return std::move(layout_);
    Sweep(std::move(temporaries));
    for (const int floor : floors_) AssignOffsets(floor);
    return std::move(layout_);
  }

 private:
  // A temporary, at the index of its lifetime, or else a floor: the empty sentinel at the bottom of
  // a block.
  struct Span {
    // Its neighbours among the spans that are alive, and the free bytes up to the one above.
    int below = kNone;
    int above = kNone;
    uint64_t gap = 0;
    // Those neighbours when it was placed.
    int first_below = kNone;
    int first_above = kNone;
    int next = kNone;  // among all spans of its block, alive or not, from the lowest up
    int block = kNone;
    uint64_t offset = 0;
  };
  // Free bytes, and the span below them.
  using Gaps = std::set<std::pair<uint64_t, int>>;

  void Sweep(std::vector<int> by_last) {
    // Among temporaries that end at the same launch, the larger are placed first.
    std::ranges::sort(by_last, std::greater(), [&](int i) {
      return std::tuple(lifetimes_[i].last, lifetimes_[i].bytes, i);
    });
    std::vector<int> by_first(lifetimes_.size());
    std::iota(by_first.begin(), by_first.end(), 0);
    std::ranges::sort(by_first, std::greater(),
                      [&](int i) { return std::pair(lifetimes_[i].first, i); });
    auto ended = by_first.begin();
    for (const int i : by_last) {
      while (lifetimes_[*ended].first > lifetimes_[i].last) Free(*ended++);
      lifetimes_[i].role == Role::kIsolated ? Isolate(i) : Place(i);
    }
  }

  void Isolate(int i) {
    const auto reused = free_isolated_.extract(lifetimes_[i].bytes);
    layout_.placements[i].block =
        reused ? reused.mapped() : AddBlock(lifetimes_[i].bytes, /*is_arena=*/false);
  }

  void Place(int i) {
    const uint64_t bytes = PaddedBytes(i);
    const auto best = gaps_.lower_bound({bytes, 0});
    const int below = best != gaps_.end() ? best->second : MakeRoom(bytes);
    const int above = spans_[below].above;
    const uint64_t spare = spans_[below].gap - bytes;
    spans_[i] = {.below = below,
                 .above = above,
                 .first_below = below,
                 .first_above = above,
                 .next = std::exchange(spans_[below].next, i),
                 .block = spans_[below].block};
    spans_[below].above = i;
    if (above != kNone) spans_[above].below = i;
    // The spare bytes go beside the neighbour that is freed first, so that they merge with it.
    const bool is_low = FreedAt(below) <= FreedAt(above);
    SetGap(below, is_low ? 0 : spare);
    SetGap(i, is_low ? spare : 0);
  }

  // Returns the span that now has a gap of that size above it.
  int MakeRoom(uint64_t bytes) {
    if (arena_gaps_.empty() ||
        arena_bytes_ + bytes - arena_gaps_.rbegin()->first > limits_.most_bytes) {
      arena_gaps_.clear();
      arena_bytes_ = 0;
      arena_ = AddBlock(0, /*is_arena=*/true);
      AddFloor(arena_, 0);
    }
    const auto [gap, below] = *arena_gaps_.rbegin();
    arena_bytes_ += bytes - gap;
    SetGap(below, bytes);
    return below;
  }

  void Free(int i) {
    const Lifetime& lifetime = lifetimes_[i];
    const int block = layout_.placements[i].block;
    if (lifetime.role == Role::kResult) return AddFloor(block, lifetime.lendable_bytes);
    if (lifetime.role == Role::kIsolated) {
      free_isolated_.emplace(lifetime.bytes, block);
      return;
    }
    const Span& span = spans_[i];
    ForgetGap(i);
    spans_[span.below].above = span.above;
    if (span.above != kNone) spans_[span.above].below = span.below;
    SetGap(span.below, spans_[span.below].gap + PaddedBytes(i) + span.gap);
  }

  void AssignOffsets(int floor) {
    for (int i = spans_[floor].next; i != kNone; i = spans_[i].next) {
      Span& span = spans_[i];
      if (span.first_below != floor) Raise(i, span.first_below);
      if (span.first_above != kNone) Raise(span.first_above, i);
      layout_.placements[i] = {span.block, span.offset};
      uint64_t& block_bytes = layout_.blocks[span.block].bytes;
      block_bytes = std::max(block_bytes, span.offset + lifetimes_[i].bytes);
    }
  }

  void Raise(int upper, int lower) {
    spans_[upper].offset =
        std::max(spans_[upper].offset, spans_[lower].offset + PaddedBytes(lower));
  }

  int AddBlock(uint64_t bytes, bool is_arena) {
    layout_.blocks.push_back({bytes, bytes, is_arena});
    return static_cast<int>(layout_.blocks.size()) - 1;
  }

  void AddFloor(int block, uint64_t gap) {
    floors_.push_back(static_cast<int>(spans_.size()));
    spans_.push_back({.block = block});
    SetGap(floors_.back(), gap);
  }

  void SetGap(int below, uint64_t gap) {
    ForgetGap(below);
    spans_[below].gap = gap;
    if (gap > 0) gaps_.emplace(gap, below);
    if (spans_[below].block == arena_) arena_gaps_.emplace(gap, below);
  }

  void ForgetGap(int below) {
    gaps_.erase({spans_[below].gap, below});
    arena_gaps_.erase({spans_[below].gap, below});
  }

  // The launch at which the sweep frees a span. The ends of a block are never freed.
  int64_t FreedAt(int span) const {
    const bool is_end = span == kNone || span >= std::ssize(lifetimes_);
    return is_end ? -1 : static_cast<int64_t>(lifetimes_[span].first);
  }

  uint64_t PaddedBytes(int i) const {
    const uint64_t bytes = std::max<uint64_t>(lifetimes_[i].bytes, 1);
    return (bytes + limits_.alignment - 1) / limits_.alignment * limits_.alignment;
  }

  const std::span<const Lifetime> lifetimes_;
  const ArenaLimits limits_;
  MemoryLayout layout_;
  std::vector<Span> spans_;
  std::vector<int> floors_;
  Gaps gaps_;
  std::multimap<uint64_t, int> free_isolated_;  // blocks, by their sizes

  // The newest arena is the only block that may still grow. Its gaps include the empty ones.
  int arena_ = kNone;
  uint64_t arena_bytes_ = 0;
  Gaps arena_gaps_;
};

}  // namespace

MemoryLayout PlaceByLifetimes(std::span<const Lifetime> lifetimes, ArenaLimits limits) {
  return Placer(lifetimes, limits).Run();
}

}  // namespace sw
