// The order in which einsum contracts its operands. For "ij,jk,k->i" on large square matrices:
//
//   as written   (ij,jk->ik), then (ik,k->i)     n^3 multiplications
//   chosen       (jk,k->j),   then (ij,j->i)     2 n^2
#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "core/memory/layout.h"

namespace sw {

// There is a label for each letter, and for each axis that an ellipsis can stand for.
inline constexpr int kLabelCount = 84;
using LabelSet = std::bitset<kLabelCount>;

// Each step names positions in the list of operands. Those leave it, and their contraction is
// appended. This is the form of NumPy's einsum_path.
using ContractionPath = std::vector<Dims>;

// Returns steps of two operands each, or one step for a single operand. For up to 10 operands the
// path has the fewest operations. For more it is greedy, and takes quadratic time to find.
// `extents` is indexed by label.
ContractionPath FindContractionPath(std::span<const LabelSet> operands, const LabelSet& output,
                                    DimSpan extents);

}  // namespace sw
