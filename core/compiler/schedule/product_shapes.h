// Decides how a product (fusion/product.h) runs. Tiles pay when each element of the factors is used
// several times. Any other product becomes an ordinary reduction, which reads its larger factor
// once, as it is stored.
#pragma once

#include "core/compiler/fusion/product.h"
#include "core/compiler/schedule/tiles.h"

namespace sw {

// Makes a product that does not suit tiles a nest of the kind kReduction.
void DemoteUnlessTiled(LoopNest& nest, const Graph& graph);

// Unrolls the few rows of a large product that has been demoted, so that they share the loads of
// the other factor, and the parts of its packed elements likewise. Leaves any other nest as it is.
void UnrollFewRows(LoopNest& nest, const Graph& graph);

struct GpuTiling {
  TileShape tile;
  // Whether each factor's neighbours in memory belong to different lines.
  std::array<bool, 2> lies_across;
  // The elements that a work-item moves together: of each factor, and then of the results.
  std::array<int32_t, 3> runs;
  int64_t chunk_depth;  // The depth is cut into chunks (split-K), each with its own partial sums.
};

// For a nest that has been through ArrangeProduct. It marks the loads that will be vectors.
GpuTiling ChooseGpuTiling(LoopNest& nest, const ProductAxes& axes, const Graph& graph);

}  // namespace sw
