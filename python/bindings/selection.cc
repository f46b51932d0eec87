#include "python/bindings/selection.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "python/bindings/asarray.h"
#include "python/bindings/deferred.h"
#include "python/bindings/dtype.h"
#include "python/bindings/sequence.h"
#include "python/bindings/sizes.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// Raises the pending error of a slice, or a better one if its bounds have no values yet.
[[noreturn]] void RefuseSlice(nb::handle slice) {
  if (Tracer::Current() == nullptr || PyErr_ExceptionMatches(PyExc_RuntimeError) == 0) {
    nb::raise_python_error();
  }
  nb::python_error unread;
  const auto is_array = [&](const char* part) { return MatchArray(slice.attr(part)) != nullptr; };
  if (std::ranges::none_of(std::array{"start", "stop", "step"}, is_array)) {
    unread.restore();
    nb::raise_python_error();
  }
  Raise(PyExc_RuntimeError,
        "a slice's bound cannot be an array in a fused function, since its value is not known "
        "while tracing; for x[i:i + n] use take_window(x, i, n) or put_window(x, i, values)");
}

// Applies the basic items of an index in turn. Outside a trace it works out the strides, and makes
// one view. A trace must record the steps: each item slices its axis, and a last reshape drops the
// axes that integers chose from and adds those of None.
class ViewBuilder {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only `rank_` extents are ever read.
  explicit ViewBuilder(const Array& array)
      : array_(array),
        is_direct_(Tracer::Current() == nullptr && array.buffer() != nullptr && array.size() > 0) {}

  // The next `count` axes stay whole.
  void Keep(int64_t count) {
    for (; count > 0; --count, ++axis_) AddAxis(array_.shape()[axis_], array_.strides()[axis_]);
  }

  // The number of the result's axes so far.
  int32_t rank() const { return rank_; }

  void Apply(nb::handle item) {
    if (item.is_none()) {
      AddAxis(1, 0);
      reshaped_ = true;
    } else if (PySlice_Check(item.ptr())) {
      ApplySlice(item);
    } else {
      ApplyInteger(item);
    }
  }

  nb::object Finish() {
    Keep(array_.rank() - axis_);
    if (!reshaped_ && sliced_.get() != nullptr) return WrapViewOf(array_, std::move(sliced_));
    Handle<sw_view> view;
    Check(is_direct_ ? sw_view_create(array_.buffer(), array_.dtype(), rank_, shape_.data(),
                                      strides_.data(),
                                      array_.byte_offset() + (first_ * ItemSize(array_.dtype())),
                                      array_.is_read_only() ? SW_FLAG_READ_ONLY : 0, view.out())
                     : sw_view_reshape(current(), rank_, shape_.data(), view.out()));
    return WrapViewOf(array_, std::move(view));
  }

 private:
  sw_view* current() const { return sliced_.get() != nullptr ? sliced_.get() : ViewOf(array_); }

  void AddAxis(int64_t extent, int64_t stride) {
    if (rank_ == SW_MAX_RANK) Raise(PyExc_IndexError, "the index exceeds rank %d", SW_MAX_RANK);
    shape_[rank_] = extent;
    strides_[rank_++] = stride;
  }

  void Slice(int64_t start, int64_t stop, int64_t step) {
    if (is_direct_) return;
    Handle<sw_view> view;
    Check(sw_view_slice(current(), axis_, start, stop, step, view.out()));
    sliced_ = std::move(view);
  }

  void ApplySlice(nb::handle item) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(item.ptr(), &start, &stop, &step) < 0) RefuseSlice(item);
    if (start != 0 || stop != PY_SSIZE_T_MAX || step != 1) Slice(start, stop, step);
    const int64_t stride = is_direct_ ? array_.strides()[axis_] : 0;
    const int64_t extent = PySlice_AdjustIndices(array_.shape()[axis_++], &start, &stop, step);
    if (extent > 0) first_ += start * stride;
    // The step of a slice of one element may be large enough to overflow.
    AddAxis(extent, extent > 1 ? stride * step : stride);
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
    if (is_direct_) first_ += start * array_.strides()[axis_];
    ++axis_;
    reshaped_ = true;
  }

  const Array& array_;
  const bool is_direct_;
  Handle<sw_view> sliced_;
  int32_t axis_ = 0;
  std::array<int64_t, SW_MAX_RANK> shape_;
  std::array<int64_t, SW_MAX_RANK> strides_;
  int64_t first_ = 0;  // The result's first element, counted from the array's.
  int32_t rank_ = 0;
  bool reshaped_ = false;
};

using Items = std::span<const nb::handle>;

// None, ... or a slice.
bool IsSeparator(nb::handle item) {
  return item.is_none() || item.is(Py_Ellipsis) || PySlice_Check(item.ptr());
}

bool IsBasic(nb::handle item) {
  if (PyLong_CheckExact(item.ptr()) || IsSeparator(item) || IsSize(item)) return true;
  // Arrays have __index__ too. PyTorch's are no sequences, but they have a rank.
  return PyIndex_Check(item.ptr()) != 0 && !PyBool_Check(item.ptr()) &&
         PySequence_Check(item.ptr()) == 0 &&
         nb::getattr(item, "ndim", nb::int_(0)).equal(nb::int_(0));
}

const Array* MatchIntegerScalar(nb::handle item) {
  const Array* array = MatchArray(item);
  return array != nullptr && array->is_scalar() && IsIntegral(array->dtype()) ? array : nullptr;
}

// Whether it is an integer scalar that suits the array, and whose value is at hand.
bool IsKnownInteger(nb::handle item, const Array& array) {
  const Array* scalar = MatchIntegerScalar(item);
  if (scalar == nullptr || scalar->is_placeholder()) return false;
  if (const Tracer* tracer = Tracer::Current()) {
    return scalar->is_placeless() && tracer->IsConstant(*scalar);
  }
  return scalar->on_host() && (scalar->is_placeless() || scalar->device() == array.device());
}

nb::object ToIndexArray(nb::handle item, sw_device* device) {
  if (MatchArray(item) == nullptr && !IsArrayLike(item) && !PyBool_Check(item.ptr()) &&
      !IsNumpyScalar(item)) {
    Raise(PyExc_IndexError,
          "an index is an integer, a slice, None, ... or an array of integers or bools, not %S",
          nb::inst_name(item).ptr());
  }
  nb::object index = MatchArray(item) != nullptr ? nb::borrow(item) : ToArray(item, device);
  if (!IsInexact(Unwrap(index).dtype())) return index;
  // An empty list has no dtype of its own.
  if (Unwrap(index).size() == 0 && !nb::hasattr(item, "dtype")) {
    if (nb::object empty = ArrayOfNumbers(item, SW_INT32, device)) return empty;
  }
  Raise(PyExc_IndexError, "an index array holds integers or bools, not %s",
        DTypeName(Unwrap(index).dtype()));
}

// How many of the array's axes an item other than ... takes.
int32_t AxesOf(nb::handle item) {
  if (item.is_none()) return 0;
  const Array* index = MatchArray(item);
  return index != nullptr && index->dtype() == SW_BOOL ? index->rank() : 1;
}

// How many axes are left for the ... to stand for.
int64_t SpareAxes(const Array& array, Items items) {
  Py_ssize_t indexed = 0;
  int ellipses = 0;
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      ++ellipses;
    } else {
      indexed += AxesOf(item);
    }
  }
  if (ellipses > 1) Raise(PyExc_IndexError, "an index can hold only one ...");
  if (indexed > array.rank()) {
    Raise(PyExc_IndexError, "%zd indices for an array of rank %d", indexed, array.rank());
  }
  return array.rank() - indexed;
}

// Whether the arrays stand side by side, where NumPy counts the integers among them too.
bool AreAdjacent(Items items) {
  int runs = 0;
  bool in_run = false;
  for (const nb::handle item : items) {
    if (!IsSeparator(item) && !in_run) ++runs;
    in_run = !IsSeparator(item);
  }
  return runs == 1;
}

// The view with `axes` first, and the others after them in their order.
nb::object MoveToFront(const Array& view, std::vector<int64_t> axes) {
  for (int64_t axis = 0; axis < view.rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) axes.push_back(axis);
  }
  Handle<sw_view> moved;
  Check(sw_view_transpose(view.view(), view.rank(), axes.data(), moved.out()));
  return WrapViewOf(view, std::move(moved));
}

template <typename Builder>
[[gnu::noinline]] Selection SelectWithArrays(const Array& array, Items given) {
  std::vector<nb::object> arrays;
  std::vector<nb::handle> items(given.begin(), given.end());
  for (nb::handle& item : items) {
    if (!IsBasic(item)) item = arrays.emplace_back(ToIndexArray(item, array.device()));
  }
  const int64_t spare = SpareAxes(array, items);
  const bool adjacent = AreAdjacent(items);

  Builder builder(array);
  nb::list indices;
  std::vector<int64_t> indexed_axes;
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      builder.Keep(spare);
    } else if (MatchArray(item) == nullptr || IsSize(item)) {
      builder.Apply(item);
    } else {
      if (adjacent && indices.empty()) {
        for (int32_t axis = 0; axis < builder.rank(); ++axis) indices.append(nb::none());
      }
      indices.append(item);
      for (int32_t i = 0; i < AxesOf(item); ++i) indexed_axes.push_back(builder.rank() + i);
      builder.Keep(AxesOf(item));
    }
  }
  const nb::object view = builder.Finish();
  // The ops cannot tell: an integer or an empty ... may have parted the arrays, and left no axis.
  return {adjacent ? view : MoveToFront(Unwrap(view), std::move(indexed_axes)), indices,
          std::ranges::all_of(arrays, MatchIntegerScalar)};
}

template <typename Builder>
Selection SelectWith(const Array& array, Items items) {
  const auto is_basic = [&](nb::handle item) {
    return IsKnownInteger(item, array) || IsBasic(item);
  };
  if (!std::ranges::all_of(items, is_basic)) return SelectWithArrays<Builder>(array, items);
  const int64_t spare = SpareAxes(array, items);
  Builder builder(array);
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      builder.Keep(spare);
    } else {
      builder.Apply(item);
    }
  }
  return {builder.Finish(), {}};
}

Selection SelectItems(const Array& array, Items items) {
  const Tracer* tracer = Tracer::Current();
  const bool is_sized =
      array.has_unknown_extent() ||
      (tracer != nullptr && tracer->is_exporting() && std::ranges::any_of(items, HasSize));
  return is_sized ? SelectWith<SizedViewBuilder>(array, items)
                  : SelectWith<ViewBuilder>(array, items);
}

[[gnu::noinline]] Selection SelectDeferred(const Deferral& deferral, nb::handle index) {
  Selection selection = Select(Unwrap(deferral.origin()), index);
  selection.view = deferral.MovedAlike(std::move(selection.view));
  return selection;
}

}  // namespace

[[gnu::flatten]] Selection Select(const Array& array, nb::handle index) {
  if (const auto deferral = array.deferral(); deferral && Tracer::Current() == nullptr) {
    return SelectDeferred(*deferral, index);
  }
  if (PySlice_Check(index.ptr()) ||
      (!PyTuple_CheckExact(index.ptr()) && !PyTuple_Check(index.ptr())))
    return SelectItems(array, {&index, 1});
  const auto count = static_cast<size_t>(Py_SIZE(index.ptr()));
  std::array<nb::handle, 6> few;
  std::vector<nb::handle> many(count > few.size() ? count : 0);
  const std::span items(many.empty() ? few.data() : many.data(), count);
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i) items[i] = PyTuple_GetItem(index.ptr(), i);
  return SelectItems(array, items);
}

}  // namespace sw::python
