#include "python/bindings/indexing.h"

#include <algorithm>
#include <array>
#include <optional>

#include "python/bindings/array.h"
#include "python/bindings/asarray.h"
#include "python/bindings/call.h"
#include "python/bindings/deferred.h"
#include "python/bindings/dtype.h"
#include "python/bindings/host_scalars.h"
#include "python/bindings/list.h"
#include "python/bindings/selection.h"
#include "python/bindings/sizes.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// As NumPy converts it: a float loses its fraction, and raises if it is NaN or infinite.
nb::object OfKind(nb::object number, sw_dtype dtype) {
  if (dtype == SW_BOOL) return nb::bool_(number);
  if (PyComplex_Check(number.ptr())) {
    if (IsComplex(dtype) || PyComplex_ImagAsDouble(number.ptr()) != 0) return number;
    number = number.attr("real");
  }
  return Own(IsIntegral(dtype) ? PyNumber_Long(number.ptr()) : PyNumber_Float(number.ptr()));
}

// Whether a scalar of that dtype is assigned as a Python number, which needs no transfer. NumPy
// checks the range of its scalars only for signed integers. A placeless one is never checked, since
// a trace may not know its value.
bool IsAssignedAsNumber(nb::handle scalar, sw_dtype dtype, const Array& target) {
  if (!IsIntegral(target.dtype()) || !IsWideEnough(target.device(), dtype)) return true;
  return MatchArray(scalar) == nullptr && !IsUnsigned(target.dtype());
}

// A number of the target's kind, or an Array. Lists and other libraries' arrays come to the
// target's device in its dtype.
nb::object ToAssignable(nb::handle given, const Array& target) {
  const std::optional<sw_dtype> dtype = OwnDTypeOfScalar(given);
  nb::object value =
      dtype && IsAssignedAsNumber(given, *dtype, target) ? AsNumber(given) : nb::borrow(given);
  if (!IsInexact(target.dtype())) value = WithoutStandIn(value);
  if (IsPlainNumber(value)) return OfKind(std::move(value), target.dtype());
  return IsArrayLike(value) ? ToArray(value, target.device(), target.dtype()) : value;
}

// Whether the op copy, which casts by same_kind, might refuse it.
bool NeedsUnsafeCast(nb::handle value, sw_dtype dtype) {
  const Array* array = MatchArray(value);
  if (array == nullptr)
    return !IsPlainNumber(value) && !IsTracedNumber(value) && IsNumpyScalar(value);
  if (array->is_size() && dtype != SW_BOOL) return false;
  const bool takes_any = IsComplex(dtype) || (IsInexact(dtype) && !IsComplex(array->dtype()));
  return array->dtype() != dtype && !takes_any;
}

// As in NumPy, a value may have more axes than its target if the surplus has extent 1.
nb::object WithoutLeadingOnes(nb::object value, int32_t rank) {
  const Array* array = MatchArray(value);
  if (array == nullptr || array->rank() <= rank) return value;
  if (array->has_unknown_extent()) {
    const nb::object surplus = nb::handle(&PyRange_Type)(array->rank() - rank);
    return CallOp(FindOp("squeeze"), std::array{value.ptr(), surplus.ptr()});
  }
  std::span<const int64_t> shape = array->shape();
  while (std::ssize(shape) > rank && shape[0] == 1) shape = shape.subspan(1);
  Handle<sw_view> view;
  Check(sw_view_reshape(ViewOf(*array), static_cast<int32_t>(shape.size()), shape.data(),
                        view.out()));
  return WrapView(std::move(view));
}

// Python ends `x[i:j] += y` by assigning the slice to itself.
bool IsAssignedToItself(nb::handle value, const Array& target) {
  const Array* source = MatchArray(value);
  return source != nullptr && target.buffer() != nullptr && source->buffer() == target.buffer() &&
         source->byte_offset() == target.byte_offset() && source->dtype() == target.dtype() &&
         std::ranges::equal(source->shape(), target.shape()) &&
         std::ranges::equal(source->strides(), target.strides()) && !target.is_read_only() &&
         Tracer::Current() == nullptr;
}

bool HasEllipsis(nb::handle index) {
  if (!PyTuple_Check(index.ptr())) return index.is(Py_Ellipsis);
  for (const nb::handle item : index) {
    if (item.is(Py_Ellipsis)) return true;
  }
  return false;
}

// Whether it is the assignment that ends `x[i] += y`, where only the device knows i. No variable
// may name the value, since a scalar can be written to, and so might choose another row by now.
bool EndsUpdate(const Array& array, nb::handle index, nb::handle value) {
  const Array* source = MatchArray(value);
  const Subscript* subscript = source != nullptr ? source->subscript().get() : nullptr;
  return subscript != nullptr && subscript->is_updated && Py_REFCNT(value.ptr()) == 1 &&
         subscript->index.is(index) && &Unwrap(subscript->indexed) == &array;
}

size_t CountArrays(nb::handle indices) {
  size_t count = 0;
  for (const nb::handle index : indices) count += index.is_none() ? 0 : 1;
  return count;
}

// A fused function that returns the view takes it again after its ops, which needs no wait. Unless
// it does, the copies of the indexes are dead code.
nb::object RecipeOf(const Array& array, nb::handle view, nb::handle indices) {
  static const Op& copy = FindOp("copy");
  nb::list copies;
  for (const nb::handle index : indices) {
    copies.append(index.is_none() ? nb::none() : CallOp(copy, std::array{index.ptr()}));
  }
  return nb::make_tuple(ObjectOf(array), view, copies);
}

nb::object ViewAtScalars(const Array& array, nb::handle index, const Selection& selection) {
  nb::object view = ViewAt(selection.view, selection.indices);
  auto& subscript = Unwrap(view).subscript();
  subscript = std::make_unique<Subscript>(ObjectOf(array), nb::borrow(index));
  const Tracer* tracer = Tracer::Current();
  if (tracer != nullptr && !tracer->is_exporting() && !array.is_placeholder() &&
      !tracer->IsConstant(array)) {
    subscript->recipe = RecipeOf(array, selection.view, selection.indices);
  }
  return view;
}

nb::object Read(const Array& array, nb::handle index) {
  if (uint64_t offset = 0; !PySlice_Check(index.ptr()) && LocateHostElement(array, index, offset)) {
    return ReadHostElement(array, offset);
  }
  Selection selection = Select(array, index);
  auto& [view, indices, is_by_scalars] = selection;
  if (is_by_scalars &&
      (std::cmp_less(CountArrays(indices), Unwrap(view).rank()) || HasEllipsis(index))) {
    return ViewAtScalars(array, index, selection);
  }
  if (indices.is_valid()) {
    static const Op& op = FindOp("index");
    nb::object result = CallOp(op, std::array{view.ptr(), indices.ptr()});
    if (HasEllipsis(index)) Unwrap(result).set_role(Role::kArray);
    return result;
  }
  const bool is_element = Unwrap(view).rank() == 0 && !HasEllipsis(index);
  if (!is_element && !array.is_scalar()) return std::move(view);
  // As with NumPy's scalars, later writes leave it alone: a[0], a[1] = a[1], a[0] must swap.
  static const Op& copy = FindOp("copy");
  nb::object result = CallOp(copy, std::array{view.ptr()});
  if (is_element) Unwrap(result).set_role(Role::kScalar);
  return result;
}

nb::object Write(const Array& array, nb::handle index, nb::handle value) {
  uint64_t offset = 0;
  if (LocateHostElement(array, index, offset) && TryWriteHostElement(array, offset, value)) {
    return nb::none();
  }
  if (EndsUpdate(array, index, value)) return nb::none();
  auto [view, indices, is_by_scalars] = Select(array, index);
  // In `x[i][j] = y`, index_put would gather and scatter all of x[i].
  if (is_by_scalars && array.subscript()) view = ViewAt(view, std::exchange(indices, nb::object()));
  if (!indices.is_valid() && IsAssignedToItself(value, Unwrap(view))) return nb::none();
  nb::object source = ToAssignable(value, array);
  if (indices.is_valid()) {
    static const Op& put = FindOp("index_put");
    return CallOp(put, std::array{view.ptr(), indices.ptr(), source.ptr()});
  }
  static const Op& copy = FindOp("copy");
  source = WithoutLeadingOnes(std::move(source), Unwrap(view).rank());
  if (!NeedsUnsafeCast(source, array.dtype())) return CallOp(copy, std::array{source.ptr()}, view);
  static const Op& astype = FindOp("astype");
  return CallOp(astype, std::array{source.ptr(), WrapDType(array.dtype()).ptr()}, view);
}

PyObject* GetItem(PyObject* self, PyObject* index) {
  return Guarded([&] { return Read(Unwrap(self), index); });
}

PyObject* GetRow(PyObject* self, Py_ssize_t row) {
  return Guarded([&] {
    // An iteration must end at the last row, whatever other sizes would allow.
    if (Unwrap(self).has_unknown_extent() && row >= PyObject_Length(self)) {
      if (PyErr_Occurred() != nullptr) nb::raise_python_error();
      Raise(PyExc_IndexError, "row %zd is outside the array", row);
    }
    return Read(Unwrap(self), nb::int_(row));
  });
}

int SetItem(PyObject* self, PyObject* index, PyObject* value) {
  const nb::object done = nb::steal(Guarded([&] {
    if (value == nullptr) Raise(PyExc_TypeError, "an array's elements cannot be deleted");
    return Write(Unwrap(self), index, value);
  }));
  return done.is_valid() ? 0 : -1;
}

Py_ssize_t Length(PyObject* self) {
  const Array& array = Unwrap(self);
  if (array.has_unknown_extent()) {
    const nb::object length = nb::steal(Guarded([&] { return nb::object(ShapeOf(array)[0]); }));
    return length.is_valid() ? PyNumber_AsSsize_t(length.ptr(), nullptr) : -1;
  }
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
