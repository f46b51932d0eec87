// An array's elements as Python numbers: tolist, item, and conversion to bool, int and float.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ELEMENTS_H_
#define STRIDEWISE_PYTHON_BINDINGS_ELEMENTS_H_

#include "python/bindings/array.h"

namespace sw::python {

// The conversions that loops over elements use most are slots, which are quicker to call.
void AddElementSlots(std::vector<PyType_Slot>& slots);
void BindElements(ArrayClass& type);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ELEMENTS_H_
