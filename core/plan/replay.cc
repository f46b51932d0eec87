#include "core/plan/replay.h"

#include <algorithm>

#include "core/device/device.h"

namespace sw {

Plan::Replays::Replays(const Plan& plan) : plan_(plan) {
  size_t first = 0;
  for (const Flow::Block& block : plan.flow_.blocks) {
    AddBlock(std::exchange(first, block.launches_end), block.launches_end, block.acquired);
  }
  AddBlock(first, plan.launches_.size(), {});
}

// Cuts a basic block at its checks, and around the launches that cannot be recorded.
void Plan::Replays::AddBlock(size_t first, size_t end, std::span<const int> fresh) {
  for (size_t i = first; i < end; ++i) {
    if (!Recorder::CanRecord(plan_.launches_[i], plan_.device_.traits())) {
      AddStretch(std::exchange(first, i + 1), i, fresh);
    } else if (std::ranges::binary_search(plan_.checks_, i, {}, &PlannedCheck::launches_before)) {
      AddStretch(std::exchange(first, i), i, fresh);
    }
  }
  AddStretch(first, end, fresh);
}

// Segments of equal length, so that none is too short.
void Plan::Replays::AddStretch(size_t first, size_t end, std::span<const int> fresh) {
  const size_t length = end - first;
  if (length < kFewestLaunches) return;
  const size_t count = (length + Recording::kMostDispatches - 1) / Recording::kMostDispatches;
  const auto start = [&](size_t i) { return first + (length * i / count); };
  for (size_t i = 0; i < count; ++i) AddSegment(start(i), start(i + 1), fresh);
}

// Which of the caller's arrays overlap is part of the key of any plan that writes to one. But a
// loop's or a choice's variable may name any of them, or the same buffer as another variable.
void Plan::Replays::AddSegment(size_t first, size_t end, std::span<const int> fresh) {
  constexpr int kAnyArray = -1;
  const auto is_variable = [&](int storage) {
    return storage >= plan_.external_count_ && plan_.temporaries_[storage].placement.block < 0 &&
           !std::ranges::binary_search(fresh, storage);
  };
  const std::span launches = std::span(plan_.launches_).subspan(first, end - first);
  const bool has_variables = std::ranges::any_of(launches, [&](const Launch& launch) {
    return std::ranges::any_of(launch.bindings, is_variable, &Binding::storage);
  });
  const auto locate = [&](int storage) -> Recorder::Part {
    const auto& [bytes, placement] = plan_.temporaries_[storage];
    if (storage < plan_.external_count_) {
      return {storage, has_variables ? kAnyArray : plan_.alias_sets_[storage], 0, bytes};
    }
    if (placement.block < 0) return {storage, is_variable(storage) ? kAnyArray : storage, 0, bytes};
    const int block = static_cast<int>(plan_.temporaries_.size()) + placement.block;
    return {block, block, placement.offset, bytes};
  };
  Recorder recorder;
  for (const Launch& launch : launches) recorder.Add(launch, locate);
  segments_.push_back({first, end, std::move(recorder).Finish(plan_.device_)});
}

std::span<const Plan::Replays::Segment> Plan::Replays::Within(size_t first, size_t end) const {
  const auto begin = std::ranges::lower_bound(segments_, first, {}, &Segment::first);
  return {begin, std::ranges::upper_bound(begin, segments_.end(), end, {}, &Segment::end)};
}

Plan::~Plan() { delete replays_.load(); }

// Threads that race may each record, and the first to finish wins. A lock would not survive a fork.
const Plan::Replays* Plan::NoteRun() const {
  if (launches_.size() < Replays::kFewestLaunches) return nullptr;
  const Replays* kept = replays_.load(std::memory_order_acquire);
  if (kept != nullptr || !has_run_.exchange(true, std::memory_order_relaxed)) return kept;
  auto made = std::make_unique<const Replays>(*this);
  return replays_.compare_exchange_strong(kept, made.get()) ? made.release() : kept;
}

}  // namespace sw
