// Offers a product (fusion/product.h) to the driver as a bare product of plain matrices. What
// fusion has put around it then becomes nests of their own, whose traffic the driver weighs:
//
//   t0 = s0[i0, i2]                   s4[i0, i2] = exp(s0[i0, i2])
//   t1 = exp(t0)
//   t2 = s1[i2, i1]            =>     matmul by the driver: s4 s1 -> s5
//   t3 = sum(multiply(t1, t2))
//   s3[i0, i1] = add(t3, s2[i1])      s3[i0, i1] = add(s5[i0, i1], s2[i1])
#pragma once

#include "core/compiler/codegen/dispatch.h"
#include "core/compiler/fusion/product.h"

namespace sw {

struct OffloadedProduct {
  std::vector<LoopNest> before;
  Dispatch dispatch;
  std::optional<LoopNest> after;
};

// For a nest that has been through ArrangeProduct. The graph may gain temporaries.
std::optional<OffloadedProduct> TryOffloadProduct(const LoopNest& nest, const ProductAxes& axes,
                                                  Graph& graph);

}  // namespace sw
