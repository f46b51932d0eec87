#include "python/bindings/list.h"

#include <array>
#include <memory>

#include "python/bindings/array.h"
#include "python/bindings/buffer.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/program.h"

namespace sw::python {
namespace {

struct List {
  Handle<sw_list> handle;
};

// Guarded by the GIL.
std::array<sw_list*, 16> pooled_lists;
size_t pooled_count = 0;

template <typename T>
T Get(sw_status*(SW_CALL* getter)(const sw_list*, int64_t, T*), const sw_list* list,
      int64_t index) {
  T value{};
  Check(getter(list, index, &value));
  return value;
}

template <typename T>
Handle<T> GetHandle(const sw_list* list, int64_t index, sw_kind kind) {
  Handle<T> handle;
  Check(sw_list_get_object(list, index, kind, static_cast<void*>(handle.out())));
  return handle;
}

nb::object GetComplex(const sw_list* list, int64_t index) {
  double real = 0;
  double imaginary = 0;
  Check(sw_list_get_complex(list, index, &real, &imaginary));
  return Own(PyComplex_FromDoubles(real, imaginary));
}

void SetInteger(sw_list* list, int64_t index, nb::handle value) {
  int overflow = 0;
  const int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) {
    Check(sw_list_set_int64(list, index, integer));
  } else if (FitsSlot(value)) {
    Check(sw_list_set_uint64(list, index, PyLong_AsUnsignedLongLong(value.ptr())));
  } else {
    Raise(PyExc_OverflowError, "the integer %S does not fit 64 bits", value.ptr());
  }
}

void SetItem(const List& self, int64_t index, nb::handle value) {
  sw_list* list = self.handle.get();
  if (nb::isinstance<List>(value)) {
    Check(sw_list_set_object(list, index, nb::cast<const List&>(value).handle.get()));
  } else if (nb::isinstance<Buffer>(value)) {
    Check(sw_list_set_object(list, index, nb::cast<const Buffer&>(value).handle.get()));
  } else if (nb::isinstance<Program>(value)) {
    Check(sw_list_set_object(list, index, nb::cast<const Program&>(value).function.get()));
  } else if (!SetValue(list, index, IsNumpyScalar(value) ? value.attr("item")() : value)) {
    Raise(PyExc_TypeError, "a List cannot hold %S", nb::inst_name(value).ptr());
  }
}

int64_t ResolveIndex(const List& self, int64_t index) {
  const int64_t size = ListSize(self.handle.get());
  if (index < -size || index >= size) {
    Raise(PyExc_IndexError, "index %lld is outside a List of %lld slots",
          static_cast<long long>(index), static_cast<long long>(size));
  }
  return index < 0 ? index + size : index;
}

void InitList(List* self, nb::handle values) {
  List list;
  Check(sw_list_create(list.handle.out()));
  for (const nb::handle value : values) SetItem(list, SW_APPEND, value);
  new (self) List(std::move(list));
}

}  // namespace

ScratchList::ScratchList() {
  if (pooled_count == 0) {
    Check(sw_list_create(&list_));
  } else {
    list_ = pooled_lists[--pooled_count];
  }
}

ScratchList::~ScratchList() {
  // Emptying may run deleters, and so any Python code: it must end before the pool is touched.
  if (sw_status* status = sw_list_resize(list_, 0)) sw_status_release(status);
  if (pooled_count == pooled_lists.size()) {
    sw_release(list_);
  } else {
    pooled_lists[pooled_count++] = list_;
  }
}

int64_t ListSize(const sw_list* list) {
  int64_t size = 0;
  Check(sw_list_size(list, &size));
  return size;
}

nb::object GetArray(const sw_list* list, int64_t index) {
  return WrapView(GetHandle<sw_view>(list, index, SW_KIND_VIEW));
}

nb::object GetSlot(const sw_list* list, int64_t index) {
  const sw_kind kind = Get(sw_list_kind, list, index);
  switch (kind) {
    case SW_KIND_VIEW: return GetArray(list, index);
    case SW_KIND_NULL: return nb::none();
    case SW_KIND_BOOL: return nb::bool_(Get(sw_list_get_bool, list, index) != 0);
    case SW_KIND_INT64: return nb::int_(Get(sw_list_get_int64, list, index));
    case SW_KIND_UINT64: return nb::int_(Get(sw_list_get_uint64, list, index));
    case SW_KIND_FLOAT64: return nb::float_(Get(sw_list_get_float64, list, index));
    case SW_KIND_COMPLEX: return GetComplex(list, index);
    case SW_KIND_STRING: return nb::str(Get(sw_list_get_string, list, index));
    case SW_KIND_DTYPE: return WrapDType(Get(sw_list_get_dtype, list, index));
    case SW_KIND_LIST: return nb::cast(List{GetHandle<sw_list>(list, index, kind)});
    case SW_KIND_DEVICE: return nb::cast(Device{GetHandle<sw_device>(list, index, kind).get()});
    case SW_KIND_BUFFER: return nb::cast(Buffer{GetHandle<sw_buffer>(list, index, kind)});
    case SW_KIND_FUNCTION: return nb::cast(Program{GetHandle<sw_function>(list, index, kind)});
    default: Raise(PyExc_TypeError, "a slot of kind %d has no Python value", kind);
  }
}

nb::object GetNested(const sw_list* list, int64_t index) {
  sw_kind kind = SW_KIND_NULL;
  Check(sw_list_kind(list, index, &kind));
  if (kind != SW_KIND_LIST) return GetSlot(list, index);
  Handle<sw_list> inner;
  Check(sw_list_get_object(list, index, kind, static_cast<void*>(inner.out())));
  return ToTuple(inner.get());
}

nb::object ToTuple(const sw_list* list) {
  nb::list items;
  for (int64_t i = 0; i < ListSize(list); ++i) items.append(GetNested(list, i));
  return nb::tuple(items);
}

nb::dict ToDict(const sw_list* list) {
  nb::dict items;
  for (int64_t i = 0; i < ListSize(list); i += 2) items[GetSlot(list, i)] = GetSlot(list, i + 1);
  return items;
}

nb::list ToDicts(const sw_list* lists) {
  nb::list dicts;
  for (int64_t i = 0; i < ListSize(lists); ++i) {
    dicts.append(ToDict(GetHandle<sw_list>(lists, i, SW_KIND_LIST).get()));
  }
  return dicts;
}

bool FitsSlot(nb::handle integer) {
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  return overflow == 0 || (overflow > 0 && integer <= nb::int_(UINT64_MAX));
}

bool SetNumber(sw_list* list, int64_t index, nb::handle value) {
  PyObject* object = value.ptr();
  if (PyBool_Check(object)) {
    Check(sw_list_set_bool(list, index, object == Py_True ? 1 : 0));
  } else if (PyLong_Check(object)) {
    SetInteger(list, index, value);
  } else if (PyFloat_Check(object)) {
    Check(sw_list_set_float64(list, index, PyFloat_AsDouble(object)));
  } else if (PyComplex_Check(object)) {
    Check(sw_list_set_complex(list, index, PyComplex_RealAsDouble(object),
                              PyComplex_ImagAsDouble(object)));
  } else {
    return false;
  }
  return true;
}

bool SetValue(sw_list* list, int64_t index, nb::handle value) {
  if (const Array* array = MatchArray(value)) {
    Check(sw_list_set_object(list, index, array->view()));
  } else if (SetNumber(list, index, value)) {
    return true;
  } else if (value.is_none()) {
    Check(sw_list_set_object(list, index, nullptr));
  } else if (nb::isinstance<nb::str>(value)) {
    Check(sw_list_set_string(list, index, ToUtf8(value)));
  } else if (nb::isinstance<Device>(value)) {
    Check(sw_list_set_object(list, index, ToDevice(value)));
  } else if (const std::optional<sw_dtype> dtype = MatchDType(value)) {
    Check(sw_list_set_dtype(list, index, *dtype));
  } else {
    return false;
  }
  return true;
}

namespace {

// Lists may nest deeper than any stack.
nb::str Repr(nb::handle_t<List> self) {
  constexpr int kDeepest = 32;
  thread_local int depth = 0;
  if (depth == kDeepest) return nb::str("List([...])");
  ++depth;
  const std::unique_ptr<int, void (*)(int*)> leave(&depth, [](int* level) { --*level; });
  return nb::str("List({!r})").format(nb::list(self));
}

}  // namespace

Handle<sw_list> ToList(nb::handle values) {
  List list;
  Check(sw_list_create(list.handle.out()));
  for (const nb::handle value : values) {
    if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) {
      Check(sw_list_set_object(list.handle.get(), SW_APPEND, ToList(value).get()));
    } else {
      SetItem(list, SW_APPEND, value);
    }
  }
  return std::move(list.handle);
}

void BindList(nb::module_& module) {
  nb::class_<List>(module, "List", nb::is_final(), "A variant list of the C interface.")
      .def("__init__", InitList, nb::arg("values") = nb::tuple())
      .def(
          "append", [](const List& self, nb::handle value) { SetItem(self, SW_APPEND, value); },
          nb::arg("value").none())
      .def("__len__", [](const List& self) { return ListSize(self.handle.get()); })
      .def("__getitem__",
           [](const List& self, int64_t index) {
             return GetSlot(self.handle.get(), ResolveIndex(self, index));
           })
      .def(
          "__setitem__",
          [](const List& self, int64_t index, nb::handle value) {
            SetItem(self, ResolveIndex(self, index), value);
          },
          nb::arg("index"), nb::arg("value").none())
      .def("__iter__", [](nb::handle_t<List> self) { return Own(PySeqIter_New(self.ptr())); })
      .def("__repr__", Repr);
}

}  // namespace sw::python
