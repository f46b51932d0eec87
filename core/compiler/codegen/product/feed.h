// Moves a factor of a GPU's tile (schedule/tiles.h) from global memory, through registers, to a
// slab in local memory. The next slab is fetched while this one is multiplied.
//
// Indexes into local memory, and lines and steps within a tile, are int32.
#pragma once

#include <span>

#include "core/compiler/ir/builder.h"
#include "core/compiler/schedule/tiles.h"

namespace sw::tiles {

inline ir::Value Small(ir::Builder& builder, int64_t number) {
  return builder.Constant(DType::kInt32, number);
}

// Emits a loop from 0 up to `count`.
void Repeat(ir::Value count, const std::function<void(ir::Value turn)>& body);

struct Slab : SlabShape {
  int array;

  ir::Value Place(ir::Value line, ir::Value step) const;
  // Loads the elements of one entry, which are float32 if they are several.
  std::vector<ir::Value> LoadEntry(ir::Value place) const;
};

// The type of a slab's entries.
DType EntryType(const TileShape& tile, DType summed_as, int32_t run);

// The elements of a factor. What it takes to compute them from what was loaded is done late, so
// that nothing waits for the loads.
class Source {
 public:
  virtual ~Source() = default;
  // Loads what the entry at this line and step needs. It must be 0 unless `exists`, if that is
  // given.
  virtual std::vector<ir::Value> Fetch(ir::Value line, ir::Value step, ir::Value exists) = 0;
  virtual ir::Value Finish(std::span<const ir::Value> fetched) = 0;
};

// A stretch of a factor's lines or steps.
struct Stretch {
  ir::Value first;
  ir::Value count;
};

class Feed {
 public:
  // `lies_across` is as in SlabShape, but of the source. With fragments it must be the slab's.
  Feed(const TileShape& tile, const Slab& slab, Source& source, ir::Value lies_across);

  const Slab& slab() const { return slab_; }

  // Fetches the last slab of the steps, which alone may be partial. It goes first, so that the
  // others need no checks. Lines past the stretch repeat its last. With one slab, a loop may call
  // it again to fetch the factor of its next turn.
  void Start(Stretch lines, Stretch steps);
  // The number of that slab.
  ir::Value last_slab() const { return last_slab_; }
  // Fetches the slab for the turn after this one. The last turns fetch one in vain, which costs
  // less than a branch in each.
  void FetchAfter(ir::Value turn);
  // Stores the fetched slab, from this entry of the array on.
  void Share(ir::Value start);

 private:
  struct Entry {
    ir::Value line;
    ir::Value step;
    ir::Value place;
    ir::Value real_line;          // in the source
    ir::Value real_step;          // likewise, for the first slab. It exists even if that is partial
    std::vector<ir::Value> held;  // variables
  };

  int32_t step_run() const { return slab_.lies_across ? 1 : slab_.run; }
  void Hold(Entry& entry, std::span<const ir::Value> fetched);

  ir::Builder& builder_;
  Slab slab_;
  Source& source_;
  std::vector<Entry> entries_;
  ir::Value last_slab_;
};

}  // namespace sw::tiles
