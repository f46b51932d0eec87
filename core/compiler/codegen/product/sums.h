// The accumulators of a GPU's tile (schedule/tiles.h), and the loop that adds a product to them.
//
//   left.Start(rows, steps);
//   right.Start(columns, steps);
//   const std::unique_ptr<Sums> sums = MakeSums(builder, tile, dtype);
//   sums->Add(left, right);
//   sums->Visit(...);
#pragma once

#include <memory>

#include "core/compiler/codegen/product/feed.h"

namespace sw::tiles {

// A factor whose slabs a feed brings, or one that lies in local memory for the whole depth.
struct Factor {
  Factor(Feed& feed) : slab(feed.slab()), feed(&feed) {}
  Factor(const Slab& whole) : slab(whole) {}

  Slab slab;
  Feed* feed = nullptr;
  // For each step, a subgroup's own fragments, if it holds them. The slab is then not read.
  std::vector<std::vector<ir::Value>> fragments;
};

// Passes a left factor of one slab through local memory to the registers, for several products.
Factor HoldFragments(ir::Builder& builder, const TileShape& tile, Feed& left);

struct LoopHints {
  // NVIDIA's OpenCL compiler may sink loads that follow the barrier to the end of a short loop,
  // where nothing hides their latency.
  bool fetches_before_barrier = false;
  bool has_one_slab = false;
};

class Sums {
 public:
  // Gets sums of one row, with their columns.
  using Visitor = std::function<void(ir::Value row, std::span<const ir::Value> columns,
                                     std::span<const ir::Value> sums)>;

  virtual ~Sums() = default;

  // No work-item may still be reading the feeds' slabs. What was stored to local memory before is
  // seen. Fragments take a left factor without a feed only if there is one slab.
  virtual void Add(const Factor& left, Feed& right, LoopHints hints) = 0;
  // Multiplies each row by its element of a local array.
  virtual void ScaleRows(int factors) = 0;
  // Stores the sums to local memory, with a row as a line.
  virtual void Share(const Slab& slab) = 0;
  // Visits each sum once, in a loop, and leaves the sums undefined. Fragments pass through
  // `strips`, a local array of the tile's strips_size(run). With a `run` of kHalfRun, so many
  // neighbours come together, and that array holds vectors.
  virtual void Visit(int strips, int32_t run, const Visitor& visit) = 0;
};

// They start as zeros.
std::unique_ptr<Sums> MakeScalarSums(ir::Builder& builder, const TileShape& tile, DType dtype);
std::unique_ptr<Sums> MakeFragmentSums(ir::Builder& builder, const TileShape& tile);

inline std::unique_ptr<Sums> MakeSums(ir::Builder& builder, const TileShape& tile, DType dtype) {
  return tile.fragments.exists() ? MakeFragmentSums(builder, tile)
                                 : MakeScalarSums(builder, tile, dtype);
}

}  // namespace sw::tiles
