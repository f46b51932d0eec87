#include "python/bindings/program.h"

#include "python/bindings/call.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

// `convert` takes the position and the value of whatever is neither an Array nor a number.
void AppendArguments(sw_list* list, const nb::sequence& arguments, nb::handle convert) {
  size_t position = 0;
  for (const nb::handle given : arguments) {
    nb::object value = nb::borrow(given);
    if (IsTracedNumber(value)) value = OperandOfNumber(value, /*may_be_float=*/false);
    const Array* array = MatchArray(value);
    if (array == nullptr ? !IsPlainNumber(value)
                         : array->is_placeless() && !array->is_placeholder()) {
      value = convert(position, value, arguments);
      array = MatchArray(value);
    }
    if (array != nullptr) {
      // The program may write to an argument, but a scalar never changes.
      if (!array->is_size() && !array->is_number()) value = Detached(value);
      Check(sw_list_set_object(list, SW_APPEND, OperandOf(Unwrap(value))));
    } else if (!SetNumber(list, SW_APPEND, value)) {
      Raise(PyExc_TypeError, "a program cannot take %S", nb::inst_name(value).ptr());
    }
    ++position;
  }
}

// `scalars` has the positions of the results that the body gave as scalars.
nb::list Call(const Program& self, const nb::sequence& arguments, nb::handle convert,
              const nb::frozenset& scalars) {
  const ScratchList inputs;
  const ScratchList outputs;
  AppendArguments(inputs.get(), arguments, convert);
  Tracer* tracer = Tracer::Current();
  if (tracer != nullptr) tracer->NoteKernel();
  Check(WithoutGil([&] {
    return sw_function_call(self.function.get(), nullptr, inputs.get(), nullptr, outputs.get());
  }));
  nb::list results;
  for (int64_t i = 0, count = ListSize(outputs.get()); i < count; ++i) {
    nb::object result = GetSlot(outputs.get(), i);
    if (const Array* array = MatchArray(result); array != nullptr && array->rank() == 0) {
      if (!array->is_placeless() && scalars.contains(i)) Unwrap(result).set_role(Role::kScalar);
      // A fused function has no way to return a float that the core has computed.
      if (tracer != nullptr && !tracer->is_exporting()) result = WithOwnDType(result);
    }
    if (MatchArray(result) != nullptr) {
      for (const nb::handle argument : arguments) Unwrap(result).NoteIfViewOf(argument);
    }
    results.append(result);
  }
  return results;
}

nb::list Explain(const Program& self, const nb::sequence& arguments, nb::handle convert) {
  const ScratchList inputs;
  AppendArguments(inputs.get(), arguments, convert);
  Handle<sw_list> kernels;
  Check(WithoutGil(
      [&] { return sw_function_explain(self.function.get(), inputs.get(), kernels.out()); }));
  return ToDicts(kernels.get());
}

nb::tuple Signature(const Program& self) {
  Handle<sw_list> parameters;
  Handle<sw_list> results;
  Check(sw_program_signature(self.function.get(), parameters.out(), results.out()));
  return nb::make_tuple(ToTuple(parameters.get()), ToTuple(results.get()));
}

const char* Name(const Program& self) {
  sw_function_info info{sizeof info};
  Check(sw_function_describe(self.function.get(), &info));
  return info.name;
}

const char* Structure(const Program& self) {
  const char* structure = nullptr;
  Check(sw_program_structure(self.function.get(), &structure));
  return structure;
}

}  // namespace

void BindProgram(nb::module_& module) {
  nb::class_<Program>(module, "_Program")
      .def("call", Call)
      .def("explain", Explain)
      .def_prop_ro("name", Name)
      .def_prop_ro("signature", Signature)
      .def_prop_ro("structure", Structure);
}

}  // namespace sw::python
