// Python values in the slots of variant lists, and the List class.
#ifndef STRIDEWISE_PYTHON_BINDINGS_LIST_H_
#define STRIDEWISE_PYTHON_BINDINGS_LIST_H_

#include "python/bindings/support.h"

namespace sw::python {

// An empty list for the length of one call. It comes from a pool and goes back empty, so calls
// allocate no lists, may nest, and keep no array alive.
class ScratchList {
 public:
  ScratchList();
  ScratchList(const ScratchList&) = delete;
  ScratchList& operator=(const ScratchList&) = delete;
  ~ScratchList();

  sw_list* get() const { return list_; }

 private:
  sw_list* list_ = nullptr;
};

int64_t ListSize(const sw_list* list);
nb::object GetArray(const sw_list* list, int64_t index);
nb::object GetSlot(const sw_list* list, int64_t index);
// Of a list of alternating keys and values.
nb::dict ToDict(const sw_list* list);
nb::list ToDicts(const sw_list* lists);
// As GetSlot, but a list becomes a tuple.
nb::object GetNested(const sw_list* list, int64_t index);
nb::object ToTuple(const sw_list* list);

// Exactly a bool, int, float or complex: NumPy's float64 is a subclass of float.
inline bool IsPlainNumber(nb::handle value) {
  PyObject* object = value.ptr();
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
         PyComplex_CheckExact(object);
}
inline bool IsListOrTuple(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}
// Whether an int fits int64 or uint64.
bool FitsSlot(nb::handle integer);

// Both return false, and change nothing, for a value of another kind. An int is stored as uint64
// only if it exceeds int64.
bool SetNumber(sw_list* list, int64_t index, nb::handle value);
// An Array, a number, None, a string, a dtype or a Device.
bool SetValue(sw_list* list, int64_t index, nb::handle value);

// A new list of what SetValue takes, with a list for each tuple or list among them.
Handle<sw_list> ToList(nb::handle values);

void BindList(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_LIST_H_
