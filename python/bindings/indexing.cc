#include "python/bindings/indexing.h"

#include <array>

#include "python/bindings/array.h"
#include "python/bindings/call.h"
#include "python/bindings/sequence.h"

namespace sw::python {
namespace {

// Applies an index item by item. Each slices its axis, and a last reshape drops the axes that
// integers chose from and adds those of None.
class Selection {
 public:
  explicit Selection(const Array& array) : array_(array) {}

  // The next `count` axes stay whole.
  void Keep(int64_t count) {
    for (; count > 0; --count) AddExtent(array_.shape()[axis_++]);
  }

  void Apply(nb::handle item) {
    if (item.is_none()) {
      AddExtent(1);
      reshaped_ = true;
    } else if (PySlice_Check(item.ptr())) {
      ApplySlice(item);
    } else if (PyIndex_Check(item.ptr()) != 0 && !PyBool_Check(item.ptr())) {
      ApplyInteger(item);
    } else {
      Raise(PyExc_IndexError, "an index is an integer, a slice, None or ..., not %S",
            nb::inst_name(item).ptr());
    }
  }

  nb::object Finish() {
    Keep(array_.rank() - axis_);
    if (!reshaped_ && sliced_.get() != nullptr) return WrapView(std::move(sliced_));
    Handle<sw_view> view;
    Check(sw_view_reshape(current(), rank_, shape_.data(), view.out()));
    return WrapView(std::move(view));
  }

 private:
  sw_view* current() const { return sliced_.get() != nullptr ? sliced_.get() : array_.view(); }

  void AddExtent(int64_t extent) {
    if (rank_ == SW_MAX_RANK) Raise(PyExc_IndexError, "the index exceeds rank %d", SW_MAX_RANK);
    shape_[rank_++] = extent;
  }

  void Slice(int64_t start, int64_t stop, int64_t step) {
    Handle<sw_view> view;
    Check(sw_view_slice(current(), axis_, start, stop, step, view.out()));
    sliced_ = std::move(view);
  }

  void ApplySlice(nb::handle item) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(item.ptr(), &start, &stop, &step) < 0) nb::raise_python_error();
    if (start != 0 || stop != PY_SSIZE_T_MAX || step != 1) Slice(start, stop, step);
    AddExtent(PySlice_AdjustIndices(array_.shape()[axis_++], &start, &stop, step));
  }

  void ApplyInteger(nb::handle item) {
    const Py_ssize_t index = PyNumber_AsSsize_t(item.ptr(), PyExc_IndexError);
    if (index == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
    const Py_ssize_t extent = array_.shape()[axis_];
    if (index < -extent || index >= extent) {
      Raise(PyExc_IndexError, "index %zd is outside axis %d, of length %zd", index, axis_, extent);
    }
    const int64_t start = index < 0 ? index + extent : index;
    Slice(start, start + 1, 1);
    ++axis_;
    reshaped_ = true;
  }

  const Array& array_;
  Handle<sw_view> sliced_;
  int32_t axis_ = 0;
  std::array<int64_t, SW_MAX_RANK> shape_{};
  int32_t rank_ = 0;
  bool reshaped_ = false;
};

nb::object Select(const Array& array, nb::handle index) {
  const nb::tuple items =
      nb::isinstance<nb::tuple>(index) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  Py_ssize_t indexed = 0;
  int ellipses = 0;
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      ++ellipses;
    } else if (!item.is_none()) {
      ++indexed;
    }
  }
  if (ellipses > 1) Raise(PyExc_IndexError, "an index can hold only one ...");
  if (indexed > array.rank()) {
    Raise(PyExc_IndexError, "%zd indices for an array of rank %d", indexed, array.rank());
  }
  Selection selection(array);
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      selection.Keep(array.rank() - indexed);
    } else {
      selection.Apply(item);
    }
  }
  return selection.Finish();
}

// Numbers adapt to the target's dtype, be they NumPy's or in lists.
nb::object ToAssignable(nb::handle value, const Array& target) {
  if (MatchArray(value) != nullptr) return nb::borrow(value);
  if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) return ArrayLike(value, target);
  return IsNumpyScalar(value) ? value.attr("item")() : nb::borrow(value);
}

PyObject* GetItem(PyObject* self, PyObject* index) {
  return Guarded([&] { return Select(Unwrap(self), index); });
}

PyObject* GetRow(PyObject* self, Py_ssize_t row) {
  return Guarded([&] { return Select(Unwrap(self), nb::int_(row)); });
}

int SetItem(PyObject* self, PyObject* index, PyObject* value) {
  const nb::object done = nb::steal(Guarded([&] {
    if (value == nullptr) Raise(PyExc_TypeError, "an array's elements cannot be deleted");
    static const Op& copy = FindOp("copy");
    const nb::object target = Select(Unwrap(self), index);
    const nb::object source = ToAssignable(value, Unwrap(target));
    return CallOp(copy, std::array{source.ptr()}, target);
  }));
  return done.is_valid() ? 0 : -1;
}

Py_ssize_t Length(PyObject* self) {
  const Array& array = Unwrap(self);
  if (array.rank() > 0) return array.shape()[0];
  PyErr_SetString(PyExc_TypeError, "an array of rank 0 has no length");
  return -1;
}

PyObject* Iterate(PyObject* self) { return Length(self) < 0 ? nullptr : PySeqIter_New(self); }

}  // namespace

void AddIndexingSlots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(),
               {Slot(Py_mp_subscript, GetItem), Slot(Py_mp_ass_subscript, SetItem),
                Slot(Py_sq_item, GetRow), Slot(Py_sq_length, Length), Slot(Py_tp_iter, Iterate)});
}

}  // namespace sw::python
