// Stream compaction in kernels, for every device without the host's routines.
//
// Marks::flags holds the mask as words of 32 bits, and Marks::running the number of set bits up to
// the end of each word. So the scan is of a thirty-second of the elements, and the step that moves
// them finds each one's place by counting the bits below its own.
#pragma once

#include "core/algorithms/select/compaction.h"

namespace sw {

// `flags` is a vector of bools that is not empty.
Marks MarkInKernels(Graph& graph, const Tensor& flags);
// The running count at each bit. It is padded to whole words.
Tensor RunningCountsInKernels(Graph& graph, const Marks& marks);
// Copies the chosen rows of a matrix to the consecutive rows of `packed`, which is row-major.
void CompressInKernels(Graph& graph, const Marks& marks, const Tensor& rows, const Tensor& packed);
// `positions` is a new vector with an element for each set bit, of which there are some.
void ListPositionsInKernels(Graph& graph, const Marks& marks, const Tensor& positions);

}  // namespace sw
