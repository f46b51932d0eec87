#include "python/bindings/ops.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "python/bindings/array.h"
#include "python/bindings/call.h"
#include "python/bindings/list.h"

namespace sw::python {
namespace {

constexpr size_t kMaxParameters = 15;

// A built-in function finds its op in the state of a module of its own. With any other kind of
// `self`, Python would show it, and pickle it, as a method.
struct OpFunction {
  const Op* op;
  std::string docstring;
  size_t positional;       // The parameters before the first that is variadic or keyword-only.
  nb::handle result_type;  // A named tuple, or null.
  bool is_astype;
  PyMethodDef definition;
  nb::handle form;  // The op with NumPy's signature, or null. See _names/_forms.py.
  bool form_takes_refusals;
  bool form_takes_labelled;  // as the first argument
};

// The arguments of a call, as the vectorcall protocol gives them.
struct CallArguments {
  PyObject* const* values;
  size_t positional;
  PyObject* keywords;  // The names of the values after the positional ones, or null.
};

std::map<std::string, OpFunction*>& Functions() {
  static auto* functions = new std::map<std::string, OpFunction*>;
  return *functions;
}

OpFunction& FindFunction(nb::handle name) {
  const auto found = Functions().find(ToUtf8(name));
  if (found == Functions().end()) Raise(PyExc_ValueError, "there is no op %R", name.ptr());
  return *found->second;
}

PyModuleDef holder_definition = {PyModuleDef_HEAD_INIT, "stridewise", nullptr, sizeof(void*)};

const OpFunction*& HeldFunction(PyObject* holder) {
  return *static_cast<const OpFunction**>(PyModule_GetState(holder));
}

bool IsVariadic(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_VARIADIC) != 0;
}

bool IsKeywordOnly(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_KEYWORD_ONLY) != 0;
}

// `out` follows the op's own parameters.
std::optional<size_t> FindParameter(const Op& op, PyObject* keyword) {
  const size_t count = op.parameters.size();
  for (size_t i = 0; i < count; ++i) {
    const sw_parameter_info& parameter = op.parameters[i];
    if (PyUnicode_CompareWithASCIIString(keyword, parameter.name) == 0 && !IsVariadic(parameter)) {
      return i;
    }
  }
  if (op.takes_out() && PyUnicode_CompareWithASCIIString(keyword, "out") == 0) return count;
  return std::nullopt;
}

nb::object Pack(std::span<PyObject* const> values) {
  nb::list list;
  for (const nb::handle value : values) list.append(value);
  return list;
}

[[noreturn]] void RefusePositional(const Op& op, size_t most, size_t given) {
  const nb::str hint = most < op.parameters.size()
                           ? nb::str("; give {} by name").format(op.parameters[most].name)
                           : nb::str("");
  Raise(PyExc_TypeError, "%s takes at most %zu positional argument%s, not %zu%U", op.info.name,
        most, most == 1 ? "" : "s", given, hint.ptr());
}

// Whether astype had nothing to do. The standard then wants its argument itself, not a view of it.
bool IsUnconverted(std::span<PyObject* const> arguments, const Array& result) {
  const Array* x = MatchArray(arguments[0]);
  PyObject* copy = arguments[2];
  return x != nullptr && copy != nullptr && copy != Py_None && PyObject_Not(copy) == 1 &&
         x->dtype() == result.dtype() && x->device() == result.device();
}

// One for each parameter of the op and then `out`. Those that were not given are null.
struct BoundArguments {
  std::array<PyObject*, kMaxParameters + 1> values{};
  nb::object variadic;
};

// Whether the call fits the op's parameters. Where it does not and there is no form, it raises.
bool Bind(const OpFunction& function, const CallArguments& call, BoundArguments& bound) {
  const Op& op = *function.op;
  const auto misfit = [&](const char* format, auto what) {
    if (!function.form.is_valid()) Raise(PyExc_TypeError, format, op.info.name, what);
    return false;
  };
  const size_t count = op.parameters.size();
  const size_t named = std::min(call.positional, function.positional);
  std::copy_n(call.values, named, bound.values.begin());
  if (function.positional < count && IsVariadic(op.parameters[function.positional])) {
    bound.variadic = Pack({call.values + named, call.positional - named});
    bound.values[function.positional] = bound.variadic.ptr();
  } else if (call.positional > named) {
    if (!function.form.is_valid()) RefusePositional(op, named, call.positional);
    return false;
  }
  for (Py_ssize_t i = 0; call.keywords != nullptr && i < PyTuple_Size(call.keywords); ++i) {
    PyObject* keyword = PyTuple_GetItem(call.keywords, i);
    const std::optional<size_t> place = FindParameter(op, keyword);
    if (!place) return misfit("%s has no parameter %R", keyword);
    if (bound.values[*place] != nullptr) return misfit("%s got %R twice", keyword);
    bound.values[*place] = call.values[call.positional + i];
  }
  for (size_t i = named; i < count; ++i) {
    if (bound.values[i] == nullptr && op.parameters[i].default_value == nullptr) {
      return misfit("%s needs the argument '%s'", op.parameters[i].name);
    }
  }
  // NumPy's ufuncs take a tuple of outputs.
  PyObject* out = bound.values[count];
  return out == nullptr || !function.form.is_valid() || PyTuple_Check(out) == 0;
}

nb::object CallBound(const OpFunction& function, const BoundArguments& bound) {
  const Op& op = *function.op;
  const size_t count = op.parameters.size();
  PyObject* out = bound.values[count] == Py_None ? nullptr : bound.values[count];
  const std::span<PyObject* const> arguments(bound.values.data(), count);
  if (op.scalar_operator && out == nullptr &&
      MayBeHostScalars(arguments.front(), arguments.back())) {
    nb::object scalar =
        ApplyToHostScalars(*op.scalar_operator, arguments.front(), arguments.back());
    if (scalar.is_valid()) return scalar;
  }
  nb::object result = CallOp(op, arguments, out);
  if (!op.has_one_array()) {
    return function.result_type.is_valid() ? function.result_type(*result) : result;
  }
  if (out == nullptr && function.is_astype && IsUnconverted(bound.values, Unwrap(result)))
    return nb::borrow(bound.values[0]);
  // Unlike an operator, a function makes an array even of floats. It may also give back another
  // library's array that it has written to.
  return MatchArray(result) != nullptr ? WithOwnDType(result) : result;
}

// The forms that this thread is in. What an op refuses its own form is an error, or the two would
// call each other without end.
class FormScope {
 public:
  explicit FormScope(const OpFunction& function)
      : function_(&function), outer_(std::exchange(innermost, this)) {}
  FormScope(const FormScope&) = delete;
  FormScope& operator=(const FormScope&) = delete;
  ~FormScope() { innermost = outer_; }

  static bool IsWithin(const OpFunction& function) {
    for (const FormScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
      if (scope->function_ == &function) return true;
    }
    return false;
  }

 private:
  static inline thread_local constinit const FormScope* innermost = nullptr;
  const OpFunction* function_;
  const FormScope* outer_;
};

bool GoesToForm(const OpFunction& function, const nb::python_error& error) {
  return function.form_takes_refusals && !FormScope::IsWithin(function) &&
         (error.matches(PyExc_TypeError) || error.matches(PyExc_ValueError));
}

// Whether it is an object of pandas or xarray, whose own reductions skip missing values.
bool IsLabelled(nb::handle value) {
  return MatchArray(value) == nullptr && nb::hasattr(value.type(), "notnull") &&
         nb::hasattr(value.type(), "__array__");
}

nb::object Call(const OpFunction& function, const CallArguments& call) {
  const bool needs_form =
      function.form_takes_labelled && call.positional > 0 && IsLabelled(call.values[0]);
  if (BoundArguments bound; !needs_form && Bind(function, call, bound)) {
    try {
      return CallBound(function, bound);
    } catch (const nb::python_error& error) {
      if (!GoesToForm(function, error)) throw;
    }
  }
  const FormScope scope(function);
  return Own(PyObject_Vectorcall(function.form.ptr(), call.values, call.positional, call.keywords));
}

PyObject* Enter(PyObject* holder, PyObject* const* values, Py_ssize_t positional,
                PyObject* keywords) {
  return Guarded([&] {
    return Call(*HeldFunction(holder), {values, static_cast<size_t>(positional), keywords});
  });
}

void SetForm(nb::handle name, nb::handle form, bool takes_refusals, bool takes_labelled) {
  OpFunction& function = FindFunction(name);
  if (function.form.is_valid()) Raise(PyExc_ValueError, "%R has a form already", name.ptr());
  function.form = form.inc_ref();
  function.form_takes_refusals = takes_refusals;
  function.form_takes_labelled = takes_labelled;
}

// An op as an object. A Python subclass adds the methods of a ufunc, and is called as directly as
// a built-in function is.
struct OpObject {
  PyObject base;
  vectorcallfunc call;
  const OpFunction* function;
};

PyObject* EnterObject(PyObject* self, PyObject* const* values, size_t count_and_flag,
                      PyObject* keywords) {
  const size_t positional = count_and_flag & ~PY_VECTORCALL_ARGUMENTS_OFFSET;
  return Guarded([&] {
    return Call(*reinterpret_cast<OpObject*>(self)->function, {values, positional, keywords});
  });
}

// Until this has run, calling the object raises a TypeError.
void BindObject(nb::handle self, nb::handle name) {
  auto* object = reinterpret_cast<OpObject*>(self.ptr());
  object->function = &FindFunction(name);
  object->call = EnterObject;
}

int InitObject(PyObject* self, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* name = nullptr;
  if (PyArg_ParseTuple(arguments, "U", &name) == 0) return -1;
  const nb::object done = nb::steal(Guarded([&] {
    BindObject(self, name);
    return nb::none();
  }));
  return done.is_valid() ? 0 : -1;
}

nb::object MakeObjectType() {
  static std::array<PyMemberDef, 2> members = {
      {{"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(OpObject, call), Py_READONLY}}};
  std::array<PyType_Slot, 4> slots = {Slot(Py_tp_init, InitObject),
                                      Slot(Py_tp_call, PyVectorcall_Call),
                                      Slot(Py_tp_members, members.data())};
  PyType_Spec spec = {"stridewise._OpObject", sizeof(OpObject), 0,
                      Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
                      slots.data()};
  return Own(PyType_FromSpec(&spec));
}

// In the form from which `inspect` reads a signature.
std::string Docstring(const Op& op) {
  std::string text = std::string(op.info.name) + "(";
  const char* separator = "";
  bool has_star = false;
  for (const sw_parameter_info& parameter : op.parameters) {
    text += std::exchange(separator, ", ");
    if (IsKeywordOnly(parameter) && !has_star) text += "*, ";
    has_star = IsKeywordOnly(parameter) || IsVariadic(parameter);
    if (IsVariadic(parameter)) {
      text += std::string("*") + parameter.name;
    } else {
      text += parameter.name;
      if (parameter.default_value != nullptr) text += std::string("=") + parameter.default_value;
    }
  }
  if (op.takes_out()) {
    text += separator;
    text += has_star ? "out=None" : "*, out=None";
  }
  return text + ")\n--\n\n" + op.info.summary;
}

// `linalg`, `fft` and `einsum_path` spell some ops as NumPy does, so their own names are private.
nb::str AttributeFor(const Op& op, nb::handle name) {
  const std::string_view own = op.info.name;
  const bool is_private =
      own.starts_with("linalg_") || own.ends_with("fftn") || own == "contraction_path";
  return nb::str(is_private ? "_{}" : "{}").format(name);
}

// For unique_all it is UniqueAllResult, which pickle finds in the package.
nb::object MakeResultType(nb::module_& module, const Op& op) {
  if (op.info.result_count <= 1) return {};
  nb::list fields;
  for (const char* field : std::span(op.info.result_names, op.info.result_count)) {
    fields.append(field);
  }
  const nb::object name =
      nb::str("{}Result").format(nb::str(op.info.name).attr("title")().attr("replace")("_", ""));
  nb::object type = nb::module_::import_("collections")
                        .attr("namedtuple")(name, fields, nb::arg("module") = "stridewise");
  nb::setattr(module, AttributeFor(op, name), type);
  return type;
}

nb::object MakeFunction(const Op& op, nb::handle result_type) {
  if (op.parameters.size() > kMaxParameters) {
    Raise(PyExc_ImportError, "the op %s has too many parameters for this package", op.info.name);
  }
  const auto ends_positional = [](const sw_parameter_info& parameter) {
    return IsVariadic(parameter) || IsKeywordOnly(parameter);
  };
  const auto positional = static_cast<size_t>(std::ranges::find_if(op.parameters, ends_positional) -
                                              op.parameters.begin());
  const nb::object holder = Own(PyModule_Create(&holder_definition));
  // Python borrows it for good.
  auto* function = new OpFunction{&op, Docstring(op), positional, result_type.inc_ref(),
                                  &op == &FindOp("astype")};
  HeldFunction(holder.ptr()) = Functions()[op.info.name] = function;
  function->definition = {op.info.name,
                          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Enter)),
                          METH_FASTCALL | METH_KEYWORDS, function->docstring.c_str()};
  return Own(PyCFunction_NewEx(&function->definition, holder.ptr(), nb::str("stridewise").ptr()));
}

}  // namespace

void BindOps(nb::module_& module) {
  Handle<sw_list> names;
  Check(sw_op_names(names.out()));
  nb::dict table;
  for (int64_t i = 0; i < ListSize(names.get()); ++i) {
    const Op& op = FindOp(ToUtf8(GetSlot(names.get(), i)));
    const nb::object result_type = MakeResultType(module, op);
    nb::setattr(module, AttributeFor(op, nb::str(op.info.name)), MakeFunction(op, result_type));
    nb::list types;
    for (const sw_parameter_info& parameter : op.parameters) types.append(parameter.type);
    table[op.info.name] = nb::make_tuple(types, op.info.result_count, op.info.result_kind,
                                         result_type.is_valid() ? result_type : nb::none());
  }
  // All that the stub and the reference need beyond what `inspect` tells.
  module.attr("_ops") = table;
  module.attr("_OpObject") = MakeObjectType();
  module.def("_set_form", SetForm);
  module.def("_is_labelled", IsLabelled, nb::arg("value").none());
}

}  // namespace sw::python
