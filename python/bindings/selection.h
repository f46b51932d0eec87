// What an index, as NumPy reads it, selects of an array.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SELECTION_H_
#define STRIDEWISE_PYTHON_BINDINGS_SELECTION_H_

#include "python/bindings/array.h"

namespace sw::python {

struct Selection {
  // What integers, slices, None and ... make of the array.
  nb::object view;
  // The `indices` of the ops index and index_put for that view; null if there are no arrays.
  nb::object indices;
  // Whether all those arrays are integer scalars, which select a view as integers do.
  bool is_by_scalars = false;
};

Selection Select(const Array& array, nb::handle index);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SELECTION_H_
