// Indexing, assignment, len and iteration of an Array.
#ifndef STRIDEWISE_PYTHON_BINDINGS_INDEXING_H_
#define STRIDEWISE_PYTHON_BINDINGS_INDEXING_H_

#include <vector>

#include "python/bindings/support.h"

namespace sw::python {

void AddIndexingSlots(std::vector<PyType_Slot>& slots);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_INDEXING_H_
