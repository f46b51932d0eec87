#include "python/bindings/constructor.h"

namespace sw::python {
namespace {

PyObject* Construct(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  const nb::object construct =
      nb::steal(PyObject_GetAttrString(reinterpret_cast<PyObject*>(type), "_construct"));
  return construct.is_valid() ? PyObject_Call(construct.ptr(), arguments, keywords) : nullptr;
}

int LeaveAsItIs(PyObject* /*self*/, PyObject* /*arguments*/, PyObject* /*keywords*/) { return 0; }

}  // namespace

std::vector<PyType_Slot> ConstructorSlots() {
  return {Slot(Py_tp_new, Construct), Slot(Py_tp_init, LeaveAsItIs)};
}

}  // namespace sw::python
