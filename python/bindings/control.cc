#include "python/bindings/control.h"

#include <array>
#include <exception>

#include "python/bindings/arguments.h"
#include "python/bindings/dtype.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"
#include "python/bindings/weak.h"

namespace sw::python {
namespace {

Tracer& CurrentTracer() {
  Tracer* tracer = Tracer::Current();
  if (tracer == nullptr) Raise(PyExc_RuntimeError, "the thread is not tracing a function");
  return *tracer;
}

// An Array itself, a weak scalar for a number, or else None.
nb::object ToArrayOrNone(nb::handle value, nb::handle device) {
  const Array* array = MatchArray(value);
  if (array != nullptr && !array->is_number() && !array->is_size()) return nb::borrow(value);
  if (!IsOperand(value)) return nb::none();
  // Unlike CallOp, this leaves the device to the trace if none is given.
  const Op& full = FindOp("full");
  const nb::tuple shape;
  const std::array values = {shape.ptr(), value.ptr(), Py_None, device.ptr()};
  const Arguments arguments(full, values, {});
  const ScratchList results;
  Check(sw_function_call(full.function.get(), nullptr, arguments.list(), nullptr, results.get()));
  nb::object result = GetSlot(results.get(), 0);
  Unwrap(result).set_role(Role::kWeakScalar);
  return result;
}

// NumPy's scalars keep their dtypes.
nb::object NumberToArray(nb::handle value, nb::handle device) {
  if (IsPlainNumber(value) || !IsNumpyScalar(value)) return ToArrayOrNone(value, device);
  const nb::object number =
      IsTracedNumber(value) ? value.attr("_without_dtype")() : value.attr("item")();
  return Retyped(number, ToDType(value.attr("dtype")));
}

// Appends arrays, flags or bounds as the trace has them.
void AppendAll(sw_list* list, nb::handle values) {
  Tracer& tracer = CurrentTracer();
  for (const nb::handle value : values) {
    const Array* array = MatchArray(value);
    if (array != nullptr && !array->is_placeless()) tracer.OperandFor(*array);
  }
  for (const nb::handle given : values) {
    nb::object value =
        IsTracedNumber(given) ? OperandOfNumber(given, /*may_be_float=*/true) : nb::borrow(given);
    if (MatchArray(value) == nullptr) {
      if (!SetNumber(list, SW_APPEND, value)) {
        SetNumber(list, SW_APPEND, Own(PyNumber_Index(value.ptr())));
      }
      continue;
    }
    if (Unwrap(value).is_placeless() && !Unwrap(value).is_placeholder()) {
      value = Retyped(value, Unwrap(value).dtype());
    }
    Check(sw_list_set_object(list, SW_APPEND, tracer.OperandFor(Unwrap(value))));
  }
}

// The Python functions of one call, each of which takes placeholders and returns a list.
class Callbacks {
 public:
  Callbacks(nb::handle first, nb::handle second) : functions_{first, second} {}

  template <size_t kIndex>
  static sw_status* SW_CALL Call(void* self, const sw_list* arguments, sw_list* results) {
    auto& callbacks = *static_cast<Callbacks*>(self);
    try {
      AppendAll(results, callbacks.functions_[kIndex](*ToTuple(arguments)));
      return nullptr;
    } catch (const std::exception&) {
      callbacks.error_ = std::current_exception();
      return sw_status_create(SW_INVALID_ARGUMENT, "a function raised an exception");
    }
  }

  // `record` is given the list for the results. It keeps the GIL, since it runs no ops.
  template <typename Record>
  nb::list Results(const Record& record) {
    CurrentTracer().NoteKernel();  // A loop may run for any time, too.
    const ScratchList results;
    sw_status* status = record(results.get());
    if (error_) {
      sw_status_release(status);
      std::rethrow_exception(std::exchange(error_, nullptr));
    }
    Check(status);
    return nb::list(ToTuple(results.get()));
  }

 private:
  std::array<nb::handle, 2> functions_;
  std::exception_ptr error_;
};

nb::list RecordWhileLoop(nb::handle keep_going, nb::handle body, nb::handle state) {
  const ScratchList arrays;
  AppendAll(arrays.get(), state);
  Callbacks callbacks(keep_going, body);
  return callbacks.Results([&](sw_list* results) {
    return sw_while_loop(nullptr, Callbacks::Call<0>, Callbacks::Call<1>, &callbacks, arrays.get(),
                         results);
  });
}

nb::list RecordForiLoop(nb::handle bounds, nb::handle body, nb::handle state) {
  const ScratchList arrays;
  AppendAll(arrays.get(), state);
  const ScratchList ends;
  AppendAll(ends.get(), bounds);
  Callbacks callbacks(body, {});
  return callbacks.Results([&](sw_list* results) {
    return sw_fori_loop(nullptr, ends.get(), Callbacks::Call<0>, &callbacks, arrays.get(), results);
  });
}

nb::list RecordCond(nb::handle flag, nb::handle if_true, nb::handle if_false) {
  const ScratchList arguments;
  AppendAll(arguments.get(), nb::make_tuple(flag));
  Callbacks callbacks(if_true, if_false);
  return callbacks.Results([&](sw_list* results) {
    return sw_cond(nullptr, Callbacks::Call<0>, Callbacks::Call<1>, &callbacks, arguments.get(),
                   results);
  });
}

}  // namespace

void BindControl(nb::module_& module) {
  module.def("_current_regions", []() -> nb::object {
    const Tracer* tracer = Tracer::Current();
    return tracer == nullptr ? nb::none() : tracer->trace().attr("regions");
  });
  module.def("_number_to_array", NumberToArray, nb::arg("value").none(), nb::arg("device").none());
  module.def("_number_fits",
             [](const Array& weak, nb::handle dtype) { return NumberFits(weak, ToDType(dtype)); });
  module.def("_cast_number", [](nb::handle_t<Array> weak, nb::handle dtype) {
    return Retyped(weak, ToDType(dtype));
  });
  module.def("_set_role", [](Array& array, uint8_t role) { array.set_role(Role{role}); });
  module.def("_record_while_loop", RecordWhileLoop);
  module.def("_record_fori_loop", RecordForiLoop);
  module.def("_record_cond", RecordCond);
}

}  // namespace sw::python
