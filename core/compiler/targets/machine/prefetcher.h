// Software prefetching for the arrays that a kernel streams from memory.
//
// Each strip prefetches what a later row or workgroup will read in its place. A kernel with several
// regions, such as a softmax, reads its row in the first alone, and would leave memory idle during
// the others. So each of its regions prefetches a part of the next row.
#pragma once

#include <span>
#include <vector>

#include "core/compiler/targets/machine/context.h"

namespace sw::machine {

class Prefetcher {
 public:
  explicit Prefetcher(Context& context);

  // Comes before the strips of a region, which `count` work-items run.
  void BeginRegion(std::span<const ir::Id> statements, const Linear& count);
  void WriteForStrip(const Linear& first, int lanes) const;
  // Forgets the streams so far, whose addresses are not defined outside their block.
  void EndBlock() { streams_.clear(); }

 private:
  struct Stream {
    Ssa next;            // the first byte that no region has yet been given
    Ssa start;           // of this region's part
    int64_t lane_bytes;  // from one lane's element to the next one's
    int regions_left;
  };

  Ssa Predict(const Ssa& first, const Ssa& bytes);

  Context& context_;
  int parts_;  // the number of regions that share a row
  std::vector<Stream> streams_;
};

}  // namespace sw::machine
