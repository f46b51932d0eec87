// The call of a fused function: it replays a trace that fits, or has Python make a new one.
#include "python/bindings/fuse.h"

#include <array>

#include "python/bindings/replay.h"

namespace sw::python {
namespace {

constexpr int kMostNesting = 64;

struct Fused {
  nb::object function;
  nb::tuple parameters;  // Their names, or None for one that takes no keyword.
  nb::list replays;      // The most recently used come first.
  // False once integers among the arguments may be inputs of a trace, rather than constants.
  bool hashes_integers = true;
};

struct Call {
  nb::object positional;
  nb::object keywords;  // A dict of our own, or None.
};

// Keywords that could as well be given by position move there, so that both spellings share a
// trace.
Call Normalized(const Fused& fused, PyObject* positional, PyObject* keywords) {
  if (keywords == nullptr || PyDict_Size(keywords) == 0)
    return {nb::borrow(positional), nb::none()};
  nb::list values((nb::handle(positional)));
  const nb::object rest = Own(PyDict_Copy(keywords));
  while (values.size() < fused.parameters.size()) {
    const nb::handle name = fused.parameters[values.size()];
    PyObject* value = PyDict_GetItem(rest.ptr(), name.ptr());
    if (value == nullptr) break;
    values.append(nb::handle(value));
    PyDict_DelItem(rest.ptr(), name.ptr());
  }
  return {nb::tuple(values), PyDict_Size(rest.ptr()) > 0 ? rest : nb::none()};
}

// Tells most traces that cannot fit from those that may, without running their guards.
int64_t Fingerprint(const Fused& fused, nb::handle positional) {
  uint64_t hash = 0;
  const auto add = [&](uint64_t word) { hash = (hash + word + 1) * 0x9E3779B97F4A7C15; };
  for (Py_ssize_t i = 0, count = PyTuple_Size(positional.ptr()); i < count; ++i) {
    PyObject* value = PyTuple_GetItem(positional.ptr(), i);
    if (const Array* array = MatchArray(value)) {
      for (const int64_t extent : array->shape()) add(extent);
    } else if ((PyLong_CheckExact(value) && fused.hashes_integers) || PyUnicode_CheckExact(value)) {
      add(PyObject_Hash(value));
    }
  }
  return static_cast<int64_t>(hash);
}

// Other threads may change the list whenever Python code runs, so an index is only a hint.
void Reorder(const nb::list& replays, Py_ssize_t index, nb::handle replay, bool keeps) {
  if (index >= PyList_Size(replays.ptr()) || PyList_GetItem(replays.ptr(), index) != replay.ptr()) {
    return;
  }
  if (PyList_SetSlice(replays.ptr(), index, index + 1, nullptr) < 0 ||
      (keeps && PyList_Insert(replays.ptr(), 0, replay.ptr()) < 0)) {
    nb::raise_python_error();
  }
}

// Null if no trace fits.
nb::object TryReplays(const nb::list& replays, const Call& call, int64_t fingerprint) {
  for (Py_ssize_t i = 0; i < PyList_Size(replays.ptr()); ++i) {
    const nb::object holder = nb::borrow(PyList_GetItem(replays.ptr(), i));
    const Replay& replay = *nb::inst_ptr<Replay>(holder);
    if (replay.fingerprint() != fingerprint) continue;
    nb::object result = replay.TryCall(call.positional, call.keywords);
    if (result.is_valid()) {
      if (i > 0) Reorder(replays, i, holder, /*keeps=*/true);
      return result;
    }
    if (replay.is_dropped()) Reorder(replays, i, holder, /*keeps=*/false);
  }
  return {};
}

// Within another function's trace, the body simply becomes part of that.
nb::object Inline(const Fused& fused, PyObject* positional, PyObject* keywords) {
  thread_local int depth = 0;
  if (depth == kMostNesting) {
    Raise(PyExc_ValueError, "the nesting of fused functions exceeds the limit of %d", kMostNesting);
  }
  ++depth;
  PyObject* result = PyObject_Call(fused.function.ptr(), positional, keywords);
  --depth;
  return Own(result);
}

nb::object Invoke(nb::handle self, PyObject* positional, PyObject* keywords) {
  if (!nb::inst_ready(self) || !nb::inst_ptr<Fused>(self)->function.is_valid()) {
    Raise(PyExc_TypeError, "the fused function has no body");
  }
  const Fused& fused = *nb::inst_ptr<Fused>(self);
  if (Tracer::Current() != nullptr) return Inline(fused, positional, keywords);
  const Call call = Normalized(fused, positional, keywords);
  const int64_t fingerprint = Fingerprint(fused, call.positional);
  if (nb::object result = TryReplays(fused.replays, call, fingerprint)) return result;
  return self.attr("_trace")(call.positional, call.keywords);
}

PyObject* Enter(PyObject* self, PyObject* positional, PyObject* keywords) {
  return Guarded([&] { return Invoke(self, positional, keywords); });
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) {
    Py_VISIT(nb::inst_ptr<Fused>(self)->function.ptr());
    Py_VISIT(nb::inst_ptr<Fused>(self)->replays.ptr());
  }
  return 0;
}

int Clear(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Fused>(self)->function.reset();
  return 0;
}

void Init(Fused* self, const nb::callable& function, const nb::tuple& parameters) {
  new (self) Fused{.function = function, .parameters = parameters};
}

}  // namespace

void BindFuse(nb::module_& module) {
  Tracer::Bind(module);
  Replay::Bind(module);
  const std::array slots = {Slot(Py_tp_call, Enter), Slot(Py_tp_traverse, Traverse),
                            Slot(Py_tp_clear, Clear), PyType_Slot{}};
  nb::class_<Fused>(module, "_Fused", nb::type_slots(slots.data()))
      .def("__init__", Init)
      .def("_fingerprint", Fingerprint)
      .def_rw("_hashes_integers", &Fused::hashes_integers)
      .def_ro("_function", &Fused::function)
      .def_ro("_replays", &Fused::replays);
}

}  // namespace sw::python
