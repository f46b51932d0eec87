// Calls of a class, such as ndarray(shape) and dtype(name), that give a finished instance.
#ifndef STRIDEWISE_PYTHON_BINDINGS_CONSTRUCTOR_H_
#define STRIDEWISE_PYTHON_BINDINGS_CONSTRUCTOR_H_

#include <vector>

#include "python/bindings/support.h"

namespace sw::python {

// With these slots, calling the class calls its static method `_construct`. Unlike a `__new__`
// written in Python, they leave no way to make an empty instance, which other slots would misread.
std::vector<PyType_Slot> ConstructorSlots();

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_CONSTRUCTOR_H_
