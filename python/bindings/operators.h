// An Array's operators, as type slots: the shortest way from the interpreter to an op.
#ifndef STRIDEWISE_PYTHON_BINDINGS_OPERATORS_H_
#define STRIDEWISE_PYTHON_BINDINGS_OPERATORS_H_

#include <vector>

#include "python/bindings/support.h"

namespace sw::python {

void AddOperatorSlots(std::vector<PyType_Slot>& slots);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_OPERATORS_H_
