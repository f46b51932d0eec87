// Turns a nest of the kind kProduct into its dispatch.
#pragma once

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/fusion/product.h"

namespace sw {

struct LoweredProduct {
  Dispatch dispatch;
  // If the depth was cut into chunks, the nest that adds their sums and has the epilogue.
  std::optional<LoopNest> after;
};

// These take a nest that has been through ArrangeProduct. The graph may gain a temporary.
LoweredProduct LowerProductForHost(LoopNest nest, const ProductAxes& axes, Graph& graph);
LoweredProduct LowerProductForGpu(LoopNest nest, const ProductAxes& axes, Graph& graph);

// As in Dispatch.
inline double CostOfProduct(int64_t matrices, int64_t rows, int64_t columns, int64_t depth,
                            DType dtype) {
  constexpr double kCostOfByte = 0.005;
  return kCostOfByte * ItemSize(dtype) * static_cast<double>(matrices) *
         static_cast<double>(rows + 6) * static_cast<double>(columns + 6) *
         static_cast<double>(depth + 8);
}

}  // namespace sw
