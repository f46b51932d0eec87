// The launches of a plan as recordings, so that a run does work for each array and float that they
// use, and not for each launch. A plan makes them only when its launches run again.
//
//   launch multiply: s0 f0 -> s2          replay {s0, block 0, s1} {f0}
//   launch sum: s2 -> s3
//   launch subtract: s2 s3 -> s4    =>
//   launch matmul: s4 s1 -> s5
//   check s6                              check s6
//   launch a native kernel                launch a native kernel
#pragma once

#include <span>
#include <vector>

#include "core/plan/recorder.h"

namespace sw {

class Plan::Replays {
 public:
  // Fewer launches are as quick one by one, and may then overlap their neighbours.
  static constexpr size_t kFewestLaunches = 4;

  // A piece of memory in its table is a storage that lies in no block, or else a block: those are
  // numbered on from the last storage.
  struct Segment {
    size_t first;
    size_t end;
    RecordedLaunches recorded;
  };

  explicit Replays(const Plan& plan);

  // The segments within a range of launches, in order.
  std::span<const Segment> Within(size_t first, size_t end) const;

 private:
  // `fresh` are the storages that have just been given buffers of their own. See flow.h.
  void AddBlock(size_t first, size_t end, std::span<const int> fresh);
  void AddStretch(size_t first, size_t end, std::span<const int> fresh);
  void AddSegment(size_t first, size_t end, std::span<const int> fresh);

  const Plan& plan_;
  std::vector<Segment> segments_;
};

}  // namespace sw
