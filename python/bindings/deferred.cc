#include "python/bindings/deferred.h"

#include <algorithm>
#include <array>
#include <optional>

#include "python/bindings/dtype.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// The array's memory from `byte_shift` on, in another layout.
Handle<sw_view> Relaid(const Array& array, std::span<const int64_t> shape,
                       std::span<const int64_t> strides, int64_t byte_shift = 0) {
  Handle<sw_view> view;
  Check(sw_view_create(array.buffer(), array.dtype(), static_cast<int32_t>(shape.size()),
                       shape.data(), strides.data(), array.byte_offset() + byte_shift,
                       array.is_read_only() ? SW_FLAG_READ_ONLY : 0, view.out()));
  return view;
}

nb::object Deferred(nb::object origin, std::vector<Deferral::Step> steps) {
  const Array& array = Unwrap(origin);
  if (array.size() == 0) return origin;
  const int64_t item_size = ItemSize(array.dtype());
  const bool has_stack = array.rank() + steps.size() <= SW_MAX_RANK &&
                         std::ranges::all_of(steps, [&](const auto& step) {
                           return step.byte_stride % item_size == 0;
                         });
  auto deferral = std::make_shared<const Deferral>(origin, std::move(steps));
  nb::object result = WrapElement(array.device(), array.dtype(), {});
  has_stack ? Unwrap(result).Defer(std::move(deferral))
            : Unwrap(result).Become(deferral->Resolve());
  Unwrap(result).set_role(Role::kArray);
  Unwrap(result).NoteViewOf(array);
  return result;
}

const Deferral* DeferralOf(nb::handle value) {
  const Array* array = value.is_valid() ? MatchArray(value) : nullptr;
  return array != nullptr ? array->deferral().get() : nullptr;
}

bool HoldsDeferred(nb::handle value) {
  if (!value.is_valid() || !IsListOrTuple(value)) return DeferralOf(value) != nullptr;
  for (const nb::handle item : value) {
    if (DeferralOf(item) != nullptr) return true;
  }
  return false;
}

// One call of an op, with stand-ins for its deferred arrays.
class DeferredCall {
 public:
  DeferredCall(const Op& op, std::span<PyObject* const> arguments)
      : op_(op), arguments_(arguments) {}

  nb::object Run(nb::handle out) {
    if (op_.info.result_kind != SW_KIND_VIEW) return AtOrigins();
    const nb::handle target = op_.is_in_place ? arguments_[0] : out;
    const std::shared_ptr<const Deferral> written =
        DeferralOf(target) != nullptr ? Unwrap(target).deferral() : nullptr;
    nb::object destination = nb::borrow(out);
    if (written && out.is_valid()) {
      destination = CallOp(FindOp("empty_like"), std::array{written->origin().ptr()});
    }
    nb::object results = CallWith([&](nb::handle array) { return CopyOf(array); }, destination);
    if (!written) return target.is_valid() ? results : WithViewsMoved(std::move(results));
    written->Scatter(results);
    return nb::borrow(target);
  }

 private:
  struct Copy {
    nb::handle array;
    std::shared_ptr<const Deferral> deferral;
    nb::object elements;
  };

  template <typename Replace>
  nb::object CallWith(const Replace& replace, nb::handle out = {}) const {
    const auto replaced = [&](nb::handle value) {
      return DeferralOf(value) != nullptr ? replace(value) : nb::borrow(value);
    };
    std::vector<nb::object> owned;
    std::vector<PyObject*> values;
    for (const nb::handle value : arguments_) {
      if (HoldsDeferred(value) && IsListOrTuple(value)) {
        nb::list items;
        for (const nb::handle item : value) items.append(replaced(item));
        owned.push_back(std::move(items));
      } else {
        owned.push_back(replaced(value));
      }
      values.push_back(owned.back().ptr());
    }
    return CallOp(op_, values, out);
  }

  nb::object AtOrigins() const {
    return CallWith([](nb::handle array) { return DeferralOf(array)->origin(); });
  }

  nb::object CopyOf(nb::handle array) {
    const auto known =
        std::ranges::find(copies_, array.ptr(), [](const Copy& copy) { return copy.array.ptr(); });
    if (known != copies_.end()) return known->elements;
    const std::shared_ptr<const Deferral> deferral = Unwrap(array).deferral();
    return copies_.emplace_back(Copy{array, deferral, deferral->Gather()}).elements;
  }

  // A result that is a view of a copy gives way to the same view of the deferred array, unless the
  // strides of that would have taken a copy too, as they may in a reshape.
  nb::object WithViewsMoved(nb::object results) const {
    nb::object at_origins;
    const auto moved = [&](nb::handle result, std::optional<size_t> position) {
      const auto source = std::ranges::find(copies_, Unwrap(result).buffer(), [](const Copy& copy) {
        return Unwrap(copy.elements).buffer();
      });
      if (source == copies_.end()) return nb::borrow(result);
      if (!at_origins.is_valid()) at_origins = AtOrigins();
      nb::object derived = position ? nb::object(at_origins[*position]) : at_origins;
      if (Unwrap(derived).buffer() != Unwrap(source->deferral->origin()).buffer()) {
        return nb::borrow(result);
      }
      return source->deferral->MovedAlike(std::move(derived));
    };
    if (op_.has_one_array()) return moved(results, std::nullopt);
    nb::list all;
    for (const nb::handle result : results) all.append(moved(result, all.size()));
    return nb::tuple(all);
  }

  const Op& op_;
  const std::span<PyObject* const> arguments_;
  std::vector<Copy> copies_;
};

}  // namespace

Deferral::Deferral(nb::object origin, std::vector<Step> steps)
    : origin_(std::move(origin)), steps_(std::move(steps)) {
  ++count;
}

nb::object Deferral::MovedAlike(nb::object derived) const {
  return Deferred(std::move(derived), steps_);
}

nb::object Deferral::Stack() const {
  const Array& origin = Unwrap(origin_);
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  for (const Step& step : steps_) {
    shape.push_back(step.extent);
    strides.push_back(step.byte_stride / ItemSize(origin.dtype()));
  }
  shape.insert(shape.end(), origin.shape().begin(), origin.shape().end());
  strides.insert(strides.end(), origin.strides().begin(), origin.strides().end());
  return WrapView(Relaid(origin, shape, strides));
}

nb::list Deferral::Indices() const {
  nb::list indices;
  for (const Step& step : steps_) indices.append(step.index);
  return indices;
}

nb::object Deferral::Gather() const {
  static const Op& index = FindOp("index");
  nb::object elements = CallOp(index, std::array{Stack().ptr(), Indices().ptr()});
  Unwrap(elements).set_role(Role::kArray);
  return elements;
}

void Deferral::Scatter(nb::handle values) const {
  static const Op& put = FindOp("index_put");
  CallOp(put, std::array{Stack().ptr(), Indices().ptr(), values.ptr()});
}

Handle<sw_view> Deferral::Resolve() const {
  int64_t shift = 0;
  for (const Step& step : steps_) {
    const Py_ssize_t index = PyNumber_AsSsize_t(step.index.ptr(), PyExc_IndexError);
    if (index == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
    if (index < -step.extent || index >= step.extent) {
      Raise(PyExc_IndexError, "index %zd is outside an axis of length %zd", index,
            static_cast<Py_ssize_t>(step.extent));
    }
    shift += (index < 0 ? index + step.extent : index) * step.byte_stride;
  }
  const Array& origin = Unwrap(origin_);
  return Relaid(origin, origin.shape(), origin.strides(), shift);
}

nb::object ViewAt(nb::handle array, nb::handle indices) {
  if (Unwrap(array).on_host() || Tracer::Current() != nullptr) {
    static const Op& op = FindOp("view.index");
    return CallOp(op, std::array{array.ptr(), indices.ptr()});
  }
  const std::shared_ptr<const Deferral> outer = Unwrap(array).deferral();
  const nb::handle source = outer ? nb::handle(outer->origin()) : array;
  static const Op& checked = FindOp("view.indices");
  const nb::object copies = CallOp(checked, std::array{source.ptr(), indices.ptr()});

  const Array& x = Unwrap(source);
  std::vector<Deferral::Step> steps = outer ? outer->steps() : std::vector<Deferral::Step>();
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  for (size_t axis = 0, next = 0; axis < x.shape().size(); ++axis) {
    const int64_t extent = x.shape()[axis];
    if (axis < nb::len(indices) && !indices[axis].is_none()) {
      const int64_t stride = extent > 1 && x.size() > 0 ? x.strides()[axis] : 0;
      steps.push_back({copies[next++], extent, stride * ItemSize(x.dtype())});
    } else {
      shape.push_back(extent);
      strides.push_back(x.strides()[axis]);
    }
  }
  const nb::object origin = WrapView(Relaid(x, shape, strides));
  Unwrap(origin).NoteViewOf(x);
  return Deferred(origin, std::move(steps));
}

bool HasDeferred(std::span<PyObject* const> arguments, nb::handle out) {
  return Tracer::Current() == nullptr &&
         (std::ranges::any_of(arguments, HoldsDeferred) || DeferralOf(out) != nullptr);
}

nb::object CallWithDeferred(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  return DeferredCall(op, arguments).Run(out);
}

}  // namespace sw::python
