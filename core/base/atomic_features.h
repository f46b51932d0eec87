// The optional atomic instructions that a device has for one kind of memory, global or local.
// Every device has those on 32-bit integers.
#pragma once

namespace sw {

struct AtomicFeatures {
  bool int64 = false;  // add, min, max, exchange and compare-exchange
  bool float32_add = false;
  bool float64_add = false;
};

}  // namespace sw
