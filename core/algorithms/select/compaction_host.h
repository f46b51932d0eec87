// Stream compaction on the CPU. The mask is read once and packed into bits, so the second step
// skips empty words and compresses the others in vectors.
//
// Here Marks::flags holds those words, and Marks::running the number of set bits up to the end of
// each block of them.
#pragma once

#include "core/algorithms/select/compaction.h"

namespace sw {

// `flags` is a vector of bools that is not empty.
Marks MarkOnHost(Graph& graph, const Tensor& flags);
// `positions` is a new vector of int64 with an element for each set bit, of which there are some.
void ListPositionsOnHost(Graph& graph, const Marks& marks, const Tensor& positions);
// The running count at each bit. It is padded to whole words.
Tensor RunningCountsOnHost(Graph& graph, const Marks& marks);

// These copy between the chosen rows of a matrix and the consecutive rows of `packed`, which is not
// empty. Rows have no gaps, and the two do not overlap.
void CompressOnHost(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed);
void ExpandOnHost(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed);

}  // namespace sw
