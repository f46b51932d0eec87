#include "python/bindings/fuse.h"

#include <array>
#include <exception>

#include "python/bindings/list.h"
#include "python/bindings/tree.h"

namespace sw::python {
namespace {

struct Fused {
  Handle<sw_function> function;
  nb::object body;
  nb::object types;  // See TreeWriter.
};

// A call in progress. The core traces on the calling thread, so the body finds its Python objects
// here, and the core holds none that the garbage collector could not see.
struct Invocation {
  const Fused& fused;
  nb::handle instance;  // The `self` of a method, or null.
  std::exception_ptr error;
};
thread_local Invocation* current_invocation = nullptr;

void TraceBody(const Invocation& invocation, const sw_list* arguments, sw_list* results) {
  nb::list positional;
  nb::dict keywords;
  if (invocation.instance.is_valid()) positional.append(invocation.instance);
  TreeReader(arguments, invocation.fused.types).ReadArguments(positional, keywords);
  const nb::object result =
      Own(PyObject_Call(invocation.fused.body.ptr(), nb::tuple(positional).ptr(), keywords.ptr()));
  TreeWriter(results, invocation.fused.types).Write(result);
}

sw_status* SW_CALL Trace(void* /*user_data*/, const sw_list* arguments, sw_list* results) {
  Invocation& invocation = *current_invocation;
  const WithGil gil;
  try {
    TraceBody(invocation, arguments, results);
    return nullptr;
  } catch (const std::exception&) {
    invocation.error = std::current_exception();
    return sw_status_create(SW_INVALID_ARGUMENT, "the function's body raised an exception");
  }
}

// Makes a call of the C interface that may trace the body.
template <typename Body>
void WithBody(Invocation invocation, const Body& call) {
  Invocation* outer = std::exchange(current_invocation, &invocation);
  // Small arguments do not make a call brief: its body may broadcast them, or hold large arrays.
  sw_status* status = WithoutGil(call);
  current_invocation = outer;
  if (invocation.error) {
    sw_status_release(status);
    std::rethrow_exception(invocation.error);
  }
  Check(status);
}

nb::object Invoke(const Invocation& invocation, const sw_list* arguments) {
  const ScratchList results;
  WithBody(invocation, [&] {
    return sw_function_call(invocation.fused.function.get(), nullptr, arguments, nullptr,
                            results.get());
  });
  return TreeReader(results.get(), invocation.fused.types).Read();
}

// A list with a dict of strings for each kernel.
nb::object Explain(const Invocation& invocation, const sw_list* arguments) {
  Handle<sw_list> kernels;
  WithBody(invocation, [&] {
    return sw_function_explain(invocation.fused.function.get(), arguments, kernels.out());
  });
  nb::list explained;
  for (int64_t i = 0; i < ListSize(kernels.get()); ++i) {
    Handle<sw_list> kernel;
    Check(sw_list_get_object(kernels.get(), i, SW_KIND_LIST, kernel.out()));
    explained.append(ToDict(kernel.get()));
  }
  return explained;
}

const Fused& Initialized(nb::handle self) {
  if (!nb::inst_ready(self) || !nb::inst_ptr<Fused>(self)->body.is_valid()) {
    Raise(PyExc_TypeError, "the fused function has no body");
  }
  return *nb::inst_ptr<Fused>(self);
}

nb::object Call(nb::handle self, PyObject* positional, PyObject* keywords,
                nb::object (*action)(const Invocation&, const sw_list*)) {
  const Fused* fused = &Initialized(self);
  const ScratchList arguments;
  TreeWriter writer(arguments.get(), fused->types);
  const Py_ssize_t count = PyTuple_Size(positional);
  nb::handle instance;
  nb::object method;
  if (count > 0 && !writer.TryWrite(PyTuple_GetItem(positional, 0))) {
    // Of no kind that can be traced, so it can only be a `self`, which has traces of its own.
    instance = PyTuple_GetItem(positional, 0);
    method = self.attr("_method_of")(instance);
    if (method.is_none()) writer.Write(instance);  // Raises.
    fused = &Initialized(method);
    writer = TreeWriter(arguments.get(), fused->types);
  }
  for (Py_ssize_t i = 1; i < count; ++i) writer.Write(PyTuple_GetItem(positional, i));
  if (keywords != nullptr && PyDict_Size(keywords) > 0) writer.WriteKeywords(keywords);
  return action({*fused, instance}, arguments.get());
}

PyObject* Enter(PyObject* self, PyObject* positional, PyObject* keywords) {
  return Guarded([&] { return Call(self, positional, keywords, Invoke); });
}

int Traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) {
    Py_VISIT(nb::inst_ptr<Fused>(self)->body.ptr());
    Py_VISIT(nb::inst_ptr<Fused>(self)->types.ptr());
  }
  return 0;
}

int Clear(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Fused>(self)->body.reset();
  return 0;
}

void Init(Fused* self, const nb::callable& body, const nb::str& name) {
  Fused fused{.body = body, .types = nb::list()};
  Check(sw_function_fuse(ToUtf8(name), Trace, nullptr, nullptr, fused.function.out()));
  new (self) Fused(std::move(fused));
}

}  // namespace

void BindFuse(nb::module_& module) {
  const std::array slots = {Slot(Py_tp_call, Enter), Slot(Py_tp_traverse, Traverse),
                            Slot(Py_tp_clear, Clear), PyType_Slot{}};
  nb::class_<Fused>(module, "_Fused", nb::type_slots(slots.data()))
      .def("__init__", Init)
      .def("_explain", [](nb::handle self, const nb::tuple& positional, const nb::dict& keywords) {
        return Call(self, positional.ptr(), keywords.ptr(), Explain);
      });
}

}  // namespace sw::python
