// Launches the kernels with which a GPU's workgroups hold parts of matrices in their registers
// (kernels/held.kernel). They take the place of the team kernels wherever the parts fit.
#pragma once

#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg::held {

// Whether the device has the workgroups for them, and the stack is not one whose members each have
// a work-item. All else here needs that.
bool Suits(const Stacks& stacks, const Tensor& x);

// The most rows of a triangle for Substitute, and the most columns for FactorCholeskyPanel.
int64_t TriangleSide(DType dtype);
void Substitute(const Stacks& stacks, const Tensor& lower, const Tensor& b, bool has_unit_diagonal);
// The factor must not overlap the panel.
void FactorCholeskyPanel(const Stacks& stacks, const Tensor& panel, const Tensor& factor);

// The most columns of a panel with the rows of x, or 0 if it does not suit or is too tall.
int64_t LuPanelWidth(const Stacks& stacks, const Tensor& x);
// It leaves the rows where they are, so ExchangeRows must follow.
void FactorLuPanel(const Stacks& stacks, const Tensor& panel, const Tensor& pivots, int64_t first);
void ExchangeRows(const Stacks& stacks, const Tensor& x, const Tensor& pivots, int64_t start,
                  int64_t stop);

// The columns of x that a workgroup can hold for reflectors, or 0 as for LuPanelWidth.
int64_t QrPanelWidth(const Stacks& stacks, const Tensor& x);
// The most rows for which a workgroup holds all the columns of x, or 0 if those are too many.
int64_t QrPanelHeight(const Stacks& stacks, const Tensor& x);
void FactorQrPanel(const Stacks& stacks, const Tensor& panel, const Tensor& taus);
// It takes any number of reflectors and of columns.
void MultiplyByQ(const Stacks& stacks, const Tensor& packed, const Tensor& taus, const Tensor& c,
                 bool is_adjoint, bool is_identity);

bool SuitsJacobi(const Stacks& stacks, const Tensor& a);
// Fills in the system, and gives a row for each matrix that is nonzero if its sweeps ran out.
Tensor Rotate(const Stacks& stacks, const Tensor& a, const Eigensystem& system,
              const JacobiOptions& options);

}  // namespace sw::linalg::held
