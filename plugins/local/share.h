// The lock-free hand-over of a job's chunks from the thread pool's caller to its workers.
//
// A job is cut into one share for each member, and each share into the same number of chunks:
//
//   member     0         1         2
//   chunks     0 1 2 3   4 5 6 7   8 9 10 11     An owner takes from the front of its share, and
//              ->   <-   ->   <-   ->     <-     the others steal from the back.
//
// Every word carries the job's generation. So the caller announces a job with a single store and
// resets no share, and a worker that comes late finds that there is nothing for it to take.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace sw::local {

// What a worker may know of a job before it holds one of its chunks.
struct Announcement {
  static constexpr int kGenerationBits = 45;
  static constexpr uint32_t kMaxMembers = 4096;
  static constexpr uint64_t kMaxChunks = 32;

  uint64_t generation : kGenerationBits = 0;
  uint64_t members : 13 = 0;
  uint64_t chunks : 6 = 0;  // of each share
};

class Share {
 public:
  enum class End : uint8_t { kFront, kBack };

  // Returns the number of a chunk within the share, unless all are taken. A job cannot end before
  // that chunk is finished, so its holder may read the rest of the job.
  std::optional<uint64_t> Take(Announcement job, End end) {
    State seen = state_.load(std::memory_order_relaxed);
    while (true) {
      State next =
          seen.generation < job.generation ? State{job.generation, 0, job.chunks, 0} : seen;
      if (next.generation != job.generation || next.front == next.back) return std::nullopt;
      const uint64_t chunk = end == End::kFront ? next.front++ : --next.back;
      if (state_.compare_exchange_weak(seen, next)) return chunk;
    }
  }

  void FinishChunk() {
    State seen = state_.load(std::memory_order_relaxed);
    State next;
    do {
      next = seen;
      ++next.finished;
    } while (!state_.compare_exchange_weak(seen, next));
  }

  bool IsFinished(Announcement job) const {
    const State state = state_;
    return state.generation == job.generation && state.finished == job.chunks;
  }

 private:
  struct State {
    uint64_t generation : Announcement::kGenerationBits = 0;
    uint64_t front : 6 = 0;
    uint64_t back : 6 = 0;
    uint64_t finished : 7 = 0;
  };

  std::atomic<State> state_;
};

static_assert(std::atomic<Announcement>::is_always_lock_free);

}  // namespace sw::local
