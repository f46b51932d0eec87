#include "python/bindings/sizes.h"

#include <algorithm>
#include <array>

#include "python/bindings/call.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"
#include "stridewise/trace.h"

namespace sw::python {
namespace {

nb::object Compute(const char* op, nb::handle a, nb::handle b) {
  return CallOp(FindOp(op), std::array{a.ptr(), b.ptr()});
}

// 1 if the step is negative, and otherwise 0.
nb::object IsBackwards(const nb::object& step) {
  if (!IsSize(step)) return nb::int_(step < nb::int_(0) ? 1 : 0);
  return Compute("minimum", Compute("maximum", -step, nb::int_(0)), nb::int_(1));
}

// As in any slice, an integer past 64 bits means an end of the axis.
nb::object BoundOf(nb::handle slice, const char* name) {
  nb::object bound = slice.attr(name);
  if (bound.is_none() || IsSize(bound)) return bound;
  const Py_ssize_t clamped = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  if (clamped == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return nb::int_(clamped);
}

void AppendSize(sw_list* list, nb::handle item) {
  SetValue(list, SW_APPEND, IsSize(item) ? nb::borrow(item) : Own(PyNumber_Index(item.ptr())));
}

}  // namespace

bool HasSize(nb::handle value) {
  if (PySlice_Check(value.ptr())) {
    return IsSize(value.attr("start")) || IsSize(value.attr("stop")) || IsSize(value.attr("step"));
  }
  if (!IsListOrTuple(value)) return IsSize(value);
  for (const nb::handle item : value) {
    if (IsSize(item)) return true;
  }
  return false;
}

nb::tuple ShapeOf(const Array& array) {
  if (!array.has_unknown_extent()) {
    auto known = nb::steal<nb::tuple>(Own(PyTuple_New(array.rank())).release());
    for (int32_t axis = 0; axis < array.rank(); ++axis) {
      PyTuple_SetItem(known.ptr(), axis, nb::int_(array.shape()[axis]).release().ptr());
    }
    return known;
  }
  nb::list shape;
  Handle<sw_list> extents;
  Check(sw_view_shape(array.view(), extents.out()));
  for (int32_t axis = 0; axis < array.rank(); ++axis) shape.append(GetSlot(extents.get(), axis));
  return nb::tuple(shape);
}

void AppendSizes(sw_list* list, nb::handle values) {
  Handle<sw_list> sizes;
  Check(sw_list_create(sizes.out()));
  for (const nb::handle item :
       IsListOrTuple(values) ? nb::borrow(values) : nb::make_tuple(values)) {
    AppendSize(sizes.get(), item);
  }
  Check(sw_list_set_object(list, SW_APPEND, sizes.get()));
}

bool AssumeEqual(nb::handle a, nb::handle b) {
  if (!IsSize(a) || !IsSize(b)) return false;
  int32_t is_equal = 0;
  Check(sw_trace_assume_equal(Unwrap(a).view(), Unwrap(b).view(), &is_equal));
  return is_equal != 0;
}

nb::object SizeText(const Array& size) {
  Handle<sw_list> text;
  Check(sw_trace_describe_size(size.view(), text.out()));
  return GetSlot(text.get(), 0);
}

SizedViewBuilder::SizedViewBuilder(const Array& array) {
  Handle<sw_view> whole;
  sw_retain(*whole.out() = ViewOf(array));
  view_ = WrapView(std::move(whole));
}

void SizedViewBuilder::Apply(nb::handle item) {
  if (item.is_none()) {
    Call("expand_dims", nb::make_tuple(rank_++));
  } else if (PySlice_Check(item.ptr())) {
    ApplySlice(item);
  } else {
    Call("view.select", nb::make_tuple(rank_, item));
  }
}

void SizedViewBuilder::ApplySlice(nb::handle item) {
  const int32_t axis = rank_++;
  nb::object start = BoundOf(item, "start");
  nb::object stop = BoundOf(item, "stop");
  nb::object step = BoundOf(item, "step");
  if (start.is_none() && stop.is_none() && step.is_none()) return;
  if (step.is_none()) step = nb::int_(1);
  const nb::object is_backwards = IsBackwards(step);
  const nb::int_ far(INT64_MAX);
  if (start.is_none()) start = is_backwards * far;
  if (stop.is_none()) stop = (nb::int_(1) - is_backwards - is_backwards) * far;
  Call("view.slice", nb::make_tuple(axis, start, stop, step));
}

void SizedViewBuilder::Call(const char* op, const nb::tuple& integers) {
  const ScratchList arguments;
  const ScratchList results;
  Check(sw_list_set_object(arguments.get(), SW_APPEND, Unwrap(view_).view()));
  for (const nb::handle item : integers) AppendSize(arguments.get(), item);
  Check(sw_op_call(op, nullptr, arguments.get(), nullptr, results.get()));
  view_ = GetSlot(results.get(), 0);
}

}  // namespace sw::python
