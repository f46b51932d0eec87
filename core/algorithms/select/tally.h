// The histogram kernel of all devices: adds an entry for each element to a table, with atomics.
//
// Each workgroup takes a chunk of one row. Where a row's table fits local memory, it fills a
// private one there, and adds that to the shared one at the end. Entries are unsigned integers of
// one or more 32-bit words, so the totals are exact in any order and need no wider atomics.
#pragma once

#include <functional>
#include <vector>

#include "core/compiler/codegen/dispatch_writer.h"

namespace sw {

struct TallyEntry {
  ir::Value bin;         // of the kernel's index type
  ir::Value is_counted;  // if not, the rest may be anything
  // Of uint32, the least significant first. Missing high words are 0, and no words at all mean 1.
  std::vector<ir::Value> words;
};

// Writes the code for one element of each of Tally::matrices. They are zeros past the end of a row.
using TallyEntryOf = std::function<TallyEntry(std::span<const ir::Value> elements)>;

struct Tally {
  std::vector<Tensor> matrices;  // of one shape, and not empty
  // Row-major integers of shape (rows, bins, ...), which start as zeros. All that follows a bin's
  // index is one number.
  Tensor table;
  // Writes what a work-item does once for its row.
  std::function<TallyEntryOf(DispatchWriter&, ir::Value row)> begin;
  std::vector<Tensor> reads;                       // by that code
  ir::Atomic::Kind kind = ir::Atomic::Kind::kAdd;  // or kMax, of single words
};

void AddTally(Graph& graph, const Tally& tally);

// The size of the largest table for which rows of this length get private ones.
int64_t MostPrivateBytes(const DeviceTraits& device, int64_t length);

// Writes a binary search. Returns the first index from `low` up to `high` at which `is_past`
// holds, or else `high`. It must hold from some index on, and is not asked about `high`.
ir::Value FirstIndexWhere(ir::Value low, ir::Value high,
                          const std::function<ir::Value(ir::Value)>& is_past);

}  // namespace sw
