// The unfinished work on wrapped host memory and imported tensors, by address.
//
// Several allocations may wrap the same bytes, and each has a history of its own. Before one's
// history is consulted it inherits the uses of the others, so that all work on those bytes is
// ordered.
#pragma once

#include <vector>

#include "core/memory/allocation.h"

namespace sw {

// Guarded by the device's mutex. It ignores memory that is not wrapped.
class WrappedUses {
 public:
  void PassTo(Allocation& memory) {
    if (!entries_.empty() && memory.is_foreign()) PassOverlapping(memory);
  }
  // Makes the entry that Find will give, which lasts until the next PassTo.
  void Reserve(const Allocation& memory, Stream& stream);
  // Null if the memory is not wrapped.
  Allocation::Use* Find(const Allocation& memory, const Stream& stream);

 private:
  struct Entry {
    Extent extent;
    Allocation::Use use;
  };

  void PassOverlapping(Allocation& memory);

  std::vector<Entry> entries_;
};

}  // namespace sw
