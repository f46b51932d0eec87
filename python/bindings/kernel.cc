#include "python/bindings/kernel.h"

#include "python/bindings/buffer_protocol.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/list.h"
#include "python/bindings/native.h"
#include "python/bindings/sizes.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

struct Kernel {
  Handle<sw_function> function;
  sw_function_info info{sizeof(sw_function_info)};
};

void Init(Kernel* self, const nb::str& source, nb::handle entry) {
  Kernel kernel;
  Check(sw_kernel_create(ToUtf8(source), entry.is_none() ? nullptr : ToUtf8(entry),
                         kernel.function.out()));
  Check(sw_function_describe(kernel.function.get(), &kernel.info));
  new (self) Kernel(std::move(kernel));
}

Kernel MakeNative(const nb::dict& fields) {
  Kernel kernel{CreateNativeKernel(fields)};
  Check(sw_function_describe(kernel.function.get(), &kernel.info));
  return kernel;
}

// Null if there is no Array among them that has a place.
sw_device* DeviceOf(const nb::tuple& arguments) {
  for (const nb::handle argument : arguments) {
    const Array* array = MatchArray(argument);
    if (array != nullptr && !array->is_placeless()) return array->device();
  }
  return nullptr;
}

// Another library's array is never copied, since the kernel's writes must reach it.
nb::object ToArray(const Kernel& kernel, size_t position, nb::handle value, sw_device* device) {
  if (const Array* array = MatchArray(value)) {
    const bool moves = array->is_placeless() && !array->is_placeholder() && device != nullptr;
    return moves ? MoveToDevice(value, device) : nb::borrow(value);
  }
  if (IsNumpyScalar(value)) return ImportBuffer(value, device, SW_DLPACK_COPY_ALWAYS);
  if (!nb::hasattr(value, "__dlpack__")) {
    Raise(PyExc_TypeError, "%s: argument %zu must be an array or a number, not %S",
          kernel.info.name, position, nb::inst_name(value).ptr());
  }
  if (device != nullptr && !HasHostMemory(device)) {
    Raise(PyExc_ValueError,
          "%s: argument %zu is a %S, but others are on %s; move it there with asarray",
          kernel.info.name, position, nb::inst_name(value).ptr(), DeviceName(device));
  }
  Tracer* tracer = Tracer::Current();
  return tracer != nullptr ? tracer->Convert(/*is_dlpack=*/true, value, std::nullopt, device, false)
                           : ImportDLPack(value, device, false);
}

void AppendArguments(const Kernel& kernel, sw_list* list, const nb::tuple& arguments) {
  if (Tracer* tracer = Tracer::Current()) tracer->NoteKernel();
  sw_device* device = DeviceOf(arguments);
  for (size_t i = 0; i < arguments.size(); ++i) {
    nb::object value = arguments[i];
    if (IsTracedNumber(value)) value = OperandOfNumber(value, /*may_be_float=*/false);
    const bool is_python_number =
        MatchArray(value) == nullptr && (IsPlainNumber(value) || !IsNumpyScalar(value));
    if (is_python_number && SetNumber(list, SW_APPEND, value)) continue;
    const nb::object array = ToArray(kernel, i, value, device);
    if (!Unwrap(array).is_placeless()) device = Unwrap(array).device();
    Check(sw_list_set_object(list, SW_APPEND, OperandOf(Unwrap(array))));
  }
}

void DispatchWithSizes(const Kernel& kernel, const nb::tuple& arguments, nb::handle grid,
                       nb::handle workgroup) {
  const ScratchList list;
  AppendSizes(list.get(), grid);
  AppendSizes(list.get(), workgroup.is_none() ? nb::tuple() : nb::borrow(workgroup));
  AppendArguments(kernel, list.get(), arguments);
  Check(sw_function_call(kernel.function.get(), nullptr, list.get(), nullptr, nullptr));
}

void Dispatch(const Kernel& kernel, const nb::tuple& arguments, nb::handle grid,
              nb::handle workgroup) {
  if (HasSize(grid) || HasSize(workgroup)) {
    return DispatchWithSizes(kernel, arguments, grid, workgroup);
  }
  const std::vector<int64_t> items =
      Converted(kernel.info.name, "grid", [&] { return ToIntegers(grid); });
  const std::vector<int64_t> sizes = Converted(kernel.info.name, "workgroup", [&] {
    return workgroup.is_none() ? std::vector<int64_t>() : ToIntegers(workgroup);
  });
  if (!workgroup.is_none() && sizes.size() != items.size()) {
    Raise(PyExc_ValueError, "%s: the workgroup %R must have as many sizes as the grid %R",
          kernel.info.name, workgroup.ptr(), grid.ptr());
  }
  const ScratchList list;
  AppendArguments(kernel, list.get(), arguments);
  Check(WithoutGil([&] {
    return sw_kernel_dispatch(kernel.function.get(), nullptr, list.get(),
                              static_cast<int32_t>(items.size()), items.data(),
                              sizes.empty() ? nullptr : sizes.data());
  }));
}

}  // namespace

void BindKernel(nb::module_& module) {
  nb::class_<Kernel>(module, "_Kernel")
      .def("__init__", Init, nb::arg("source"), nb::arg("entry").none())
      .def_static("native", MakeNative, nb::arg("fields"))
      .def_prop_ro("name", [](const Kernel& self) { return self.info.name; })
      .def("dispatch", Dispatch, nb::arg("arguments"), nb::arg("grid").none(),
           nb::arg("workgroup").none());
}

}  // namespace sw::python
