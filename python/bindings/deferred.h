// Views at indexes that are scalars, such as `x[x[:, 0].argmax()]`, outside a trace on a GPU.
//
// The place of such a view is known only to the device, and reading it would take a wait. So the
// view is deferred: it holds the view at index 0, and copies of the indexes. An op is given a
// gathered copy, and what it writes is scattered back. Whatever else asks for Array::view, as an
// export or a kernel does, waits for the indexes, and the array is an ordinary view from then on.
// Within a trace the core does all this (core/program/dynamic_view.h).
#ifndef STRIDEWISE_PYTHON_BINDINGS_DEFERRED_H_
#define STRIDEWISE_PYTHON_BINDINGS_DEFERRED_H_

#include <span>
#include <vector>

#include "python/bindings/call.h"

namespace sw::python {

class Deferral {
 public:
  // An axis that an index chooses from.
  struct Step {
    nb::object index;
    int64_t extent;
    int64_t byte_stride;
  };

  Deferral(nb::object origin, std::vector<Step> steps);
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;
  ~Deferral() { --count; }

  static bool AnyExists() { return count > 0; }

  // The view where all indexes are 0.
  const nb::object& origin() const { return origin_; }
  const std::vector<Step>& steps() const { return steps_; }
  // What `derived`, a view of the origin, is at the true indexes.
  nb::object MovedAlike(nb::object derived) const;

  nb::object Gather() const;
  void Scatter(nb::handle values) const;
  // Waits for the indexes.
  Handle<sw_view> Resolve() const;

 private:
  // The origin with a leading axis for each step.
  nb::object Stack() const;
  nb::list Indices() const;

  static inline size_t count = 0;  // Guarded by the GIL.

  const nb::object origin_;
  const std::vector<Step> steps_;
};

// The view that the op `index` would copy, where each of the indices is None or an integer scalar.
nb::object ViewAt(nb::handle array, nb::handle indices);

bool HasDeferred(std::span<PyObject* const> arguments, nb::handle out);
nb::object CallWithDeferred(const Op& op, std::span<PyObject* const> arguments, nb::handle out);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_DEFERRED_H_
