// The structure of a nest that sums the products of two factors. Each of its axes has one of four
// roles, and several axes may share one. A convolution is the product
//
//   for i0 < 64, i1 < 56, i2 < 56, reduced i3 < 32, reduced i4 < 3, reduced i5 < 3:
//     t0 = s1[288*i0 + 9*i3 + 3*i4 + i5]                      rows: i0
//     t1 = s0[58*i1 + i2 + 3364*i3 + 58*i4 + i5]              columns: i1, i2
//     t2 = multiply(t0, t1)                                   depth: i3, i4, i5
//     t3 = sum(t2)
//     s2[3136*i0 + 56*i1 + i2] = t3
//
// The terms before the multiplication are the factors' prologue, and those after the sum are the
// epilogue. A role's axes are numbered together in row-major order, so that tiles see matrices.
#pragma once

#include "core/compiler/fusion/loop_nest.h"

namespace sw {

struct ProductTerms {
  int sum;
  std::array<int, 2> factors;
  DType summed_as;
};

// Whether the nest has one reduction, and that is a product's.
bool SumsProducts(const LoopNest& nest);
ProductTerms TermsOfProduct(const LoopNest& nest);

// "Lines" are the rows of the left factor or the columns of the right one.
struct ProductAxes {
  Dims batch;  // along which both factors vary
  std::array<Dims, 2> lines;
  Dims depth;  // along which products are summed, as K is in a GEMM
};

// Leaves out the axes of extent 1.
ProductAxes AxesOfProduct(const LoopNest& nest);
int64_t CountOf(const LoopNest& nest, DimSpan axes);

// What Simplify is to other nests. It orders the axes by role, gives each role at least one, and
// exchanges the factors if that makes the columns the axes along which results lie closest. A
// factor of a single line becomes the left one.
ProductAxes ArrangeProduct(LoopNest& nest);

// A stack of matrices that a nest computes or stores: a product's factor, or its epilogue.
struct MatrixNest {
  LoopNest nest;  // a map, with no store if it computes the matrices
  int term;       // the element. A nest that stores has a placeholder there, for the sum
  Dims batch;
  std::array<Dims, 2> axes;  // a factor's lines and depth, or the rows and columns

  // The access, if the elements are loaded from or stored to an aligned array as `dtype` and in no
  // other way, with one stride for each of the two sides.
  std::optional<Access> AsPlainAccess(DType dtype, std::span<const Storage> storages) const;
};

MatrixNest FactorOf(const LoopNest& product, const ProductAxes& axes, size_t side);
// If the depth has been split, the chunks become the first axis of the batch.
MatrixNest EpilogueOf(const LoopNest& product, const ProductAxes& axes, int64_t chunks);
// These load and store a tensor's matrices. Their second side is its last axis, and their first is
// so many axes before that. An element that is loaded becomes `function` of it, if that is given.
MatrixNest MatricesIn(const Tensor& x, size_t row_axes, DType dtype,
                      ElementFunction function = nullptr);
MatrixNest MatricesInto(const Tensor& x, size_t row_axes);

}  // namespace sw
