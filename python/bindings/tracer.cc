#include "python/bindings/tracer.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "python/bindings/call.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/list.h"
#include "python/bindings/program.h"
#include "stridewise/trace.h"

namespace sw::python {
namespace {

PyTypeObject* number_type = nullptr;

struct Placeholder {
  const Tracer* tracer;
  PyObject* object;
};

// The placeholders that are alive, of all traces. Guarded by the GIL.
std::unordered_map<const Array*, Placeholder>& LivePlaceholders() {
  static auto* placeholders = new std::unordered_map<const Array*, Placeholder>;
  return *placeholders;
}

bool Has(std::span<const sw_device* const> devices, const sw_device* device) {
  return std::ranges::find(devices, device) != devices.end();
}

nb::object WrapDevice(sw_device* device) {
  return device == nullptr ? nb::none() : nb::cast(Device{device});
}

}  // namespace

Tracer::Pause::Pause(bool pauses) : tracer_(pauses ? std::exchange(current, nullptr) : nullptr) {
  if (tracer_ != nullptr) sw_status_release(sw_trace_set_paused(1));
}

Tracer::Pause::~Pause() {
  if (tracer_ == nullptr) return;
  sw_status_release(sw_trace_set_paused(0));
  current = tracer_;
}

Tracer::Tracer(const nb::str& name) {
  Check(sw_function_fuse(ToUtf8(name), TraceBody, recording_.get(), nullptr,
                         recording_->function.out()));
}

sw_view* Tracer::ViewFor(const Array& array) {
  if (std::exchange(wants_refresh_, false)) trace_.attr("conversions").attr("refresh")();
  const auto found = stand_ins_.find(&array);
  if (found == stand_ins_.end()) return array.view();
  nb::object& stand_in = found->second;
  if (!stand_in.is_valid()) {
    Handle<sw_view> placeholder;
    Check(sw_trace_add_view(array.view(), placeholder.out()));
    stand_in = WrapView(std::move(placeholder));
    ForgetPlaceholder(Unwrap(stand_in));
    device_ = array.device();
    const nb::object object = ObjectOf(array);
    if (array.on_host()) inputs_on_host_.append(object);
    trace_.attr("note_input")(object);
  }
  return Unwrap(stand_in).view();
}

sw_view* Tracer::OperandFor(const Array& array) {
  if (IsConstant(array)) device_ = array.device();
  CountElements(array);
  return ViewFor(array);
}

bool Tracer::IsConstant(const Array& array) const {
  return !array.is_placeholder() && !stand_ins_.contains(&array);
}

bool Tracer::MayRunOn(const sw_device* device) {
  const bool may = device_ != nullptr ? device == device_
                                      : watched_devices_.empty() || Has(watched_devices_, device);
  if (!may && !Has(other_devices_, device)) other_devices_.push_back(device);
  return may;
}

nb::object Tracer::Convert(bool is_dlpack, nb::handle source, std::optional<sw_dtype> dtype,
                           sw_device* device, std::optional<bool> copy) {
  return trace_.attr("conversions")
      .attr("convert")(is_dlpack, source, dtype ? WrapDType(*dtype) : nb::none(),
                       WrapDevice(device), copy);
}

nb::object Tracer::Move(nb::handle array, sw_device* device) {
  return trace_.attr("conversions").attr("move")(array, WrapDevice(device));
}

void Tracer::NoteDefaultDevice() {
  const Pause pause;
  trace_.attr("note_default_device")();
}

void Tracer::AddPlaceholder(nb::handle array) {
  // About what an op takes in the core's trace and in a plan.
  constexpr int64_t kBytesOfAnOp = 2048;
  recorded_bytes_ += kBytesOfAnOp;
  CountElements(Unwrap(array));
  // What a mask has chosen can get no values, even if a traceback keeps it alive.
  const bool is_masked = Unwrap(array).has_unknown_extent() && !is_exporting();
  if (!Unwrap(array).is_number() && !is_masked)
    LivePlaceholders()[&Unwrap(array)] = {this, array.ptr()};
}

void Tracer::CountElements(const Array& array) {
  if (is_brief()) elements_ += array.is_brief() ? array.size() : kBriefElements + 1;
}

void Tracer::ForgetPlaceholder(const Array& array) { LivePlaceholders().erase(&array); }

nb::list Tracer::Placeholders() const {
  // Dropping an array changes the map, and so may the collection that making a list starts.
  const auto find = [&] {
    std::vector<nb::object> found;
    for (const auto& [array, placeholder] : LivePlaceholders()) {
      if (placeholder.tracer == this) found.push_back(nb::borrow(placeholder.object));
    }
    return found;
  };
  // The body has ended, and needs no values for what only a subscript holds.
  for (const nb::object& array : find()) Unwrap(array).subscript().reset();
  nb::list list;
  for (const nb::object& array : find()) list.append(array);
  return list;
}

void Tracer::Watch(const Array& array) {
  if (is_exporting() && array.is_placeholder()) return;
  stand_ins_.try_emplace(&array);
  if (!array.is_placeless() && !Has(watched_devices_, array.device())) {
    watched_devices_.push_back(array.device());
  }
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it needs this trace to be
// current.
nb::object Tracer::AddFloats(const std::vector<double>& values) {
  Handle<sw_view> placeholder;
  Check(sw_trace_add_floats(static_cast<int32_t>(values.size()), values.data(), placeholder.out()));
  return WrapView(std::move(placeholder), Role::kPlacelessScalar);
}

template <typename Action>
sw_status* Tracer::AsCurrent(const Action& action) {
  const WithGil gil;
  Tracer* outer = std::exchange(current, this);
  ++running_count;
  try {
    action();
  } catch (const std::exception&) {
    error_ = std::current_exception();
  }
  --running_count;
  current = outer;
  if (!error_) return nullptr;
  return sw_status_create(SW_INVALID_ARGUMENT, "the function's body raised an exception");
}

sw_status* SW_CALL Tracer::TraceBody(void* recording, const sw_list* /*arguments*/,
                                     sw_list* results) {
  auto& self = *static_cast<Recording*>(recording);
  if (self.tracer == nullptr) {
    self.is_dropped = true;
    return sw_status_create(SW_NOT_FOUND, "its trace has been dropped");
  }
  Tracer& tracer = *self.tracer;
  return tracer.AsCurrent([&] {
    tracer.outputs_ = nb::list(tracer.body_());
    for (const nb::handle output : tracer.outputs_) {
      Check(sw_list_set_object(results, SW_APPEND, tracer.OperandFor(Unwrap(output))));
    }
  });
}

// The body takes the placeholders, and returns the results, their names and the structure.
sw_status* SW_CALL Tracer::ExportBody(void* tracer, const sw_list* arguments, sw_list* results) {
  auto& self = *static_cast<Tracer*>(tracer);
  return self.AsCurrent([&] {
    const nb::object returned = self.body_(ToTuple(arguments));
    for (const nb::handle value : returned[0]) {
      if (const Array* array = MatchArray(value)) {
        const bool is_elsewhere = !array->is_placeholder() && array->is_placeless();
        const nb::object placed =
            is_elsewhere ? MoveToDevice(value, self.export_device_) : nb::borrow(value);
        Check(sw_list_set_object(results, SW_APPEND, self.OperandFor(Unwrap(placed))));
      } else {
        SetNumber(results, SW_APPEND, value);
      }
    }
    Check(sw_trace_label_results(ToList(returned[1]).get(), ToUtf8(returned[2])));
  });
}

// Makes a call of the C interface that traces the body.
template <typename Call>
void Tracer::WithBody(nb::handle trace, nb::handle body, const Call& call) {
  trace_ = trace;
  body_ = body;
  recording_->tracer = this;
  sw_status* status = WithoutGil(call);
  recording_->tracer = nullptr;
  std::erase_if(LivePlaceholders(), [&](const auto& entry) { return entry.second.tracer == this; });
  if (error_) {
    sw_status_release(status);
    std::rethrow_exception(std::exchange(error_, nullptr));
  }
  Check(status);
}

// The placeholders that the body has returned or stored become the arrays that they stood for.
void Tracer::Run(nb::handle trace, nb::handle body, nb::handle write_back) {
  const ScratchList results;
  WithBody(trace, body, [&] {
    return sw_function_call(recording_->function.get(), nullptr, nullptr, nullptr, results.get());
  });
  int64_t index = 0;
  for (const nb::handle output : std::exchange(outputs_, nb::list())) {
    Handle<sw_view> view;
    Check(sw_list_get_object(results.get(), index++, SW_KIND_VIEW, view.out()));
    Unwrap(output).Become(std::move(view));
  }
  BeforePendingInterrupt(write_back);
}

// A dict of strings for each kernel.
nb::list Tracer::Explain(nb::handle trace, nb::handle body) {
  Handle<sw_list> kernels;
  WithBody(trace, body,
           [&] { return sw_function_explain(recording_->function.get(), nullptr, kernels.out()); });
  return ToDicts(kernels.get());
}

nb::object Tracer::Export(nb::handle trace, nb::handle body, const nb::str& name, nb::handle device,
                          nb::handle parameters) {
  export_device_ = ToDevice(device);
  device_ = export_device_;
  const Handle<sw_list> specs = ToList(parameters);
  const char* text = ToUtf8(name);
  Program program;
  WithBody(trace, body, [&] {
    return sw_program_export(text, ExportBody, this, export_device_, specs.get(),
                             program.function.out());
  });
  return nb::cast(std::move(program));
}

void Tracer::Bind(nb::module_& module) {
  nb::class_<Tracer>(module, "_Tracer")
      .def(nb::init<const nb::str&>())
      .def("run", &Tracer::Run)
      .def("explain", &Tracer::Explain)
      .def("export", &Tracer::Export)
      .def_static("is_exporting", [] { return current != nullptr && current->is_exporting(); })
      .def_static("is_tracing", [] { return current != nullptr; })
      .def("watch", &Tracer::Watch)
      .def("add_constant",
           [](Tracer& self, const Array& like, const nb::bytes& elements) {
             Handle<sw_view> view;
             Check(sw_view_from_host(like.device(), like.dtype(), like.rank(), like.shape().data(),
                                     elements.data(), elements.size(), view.out()));
             self.device_ = like.device();
             return WrapView(std::move(view));
           })
      .def("add_floats", &Tracer::AddFloats)
      .def("placeholders", &Tracer::Placeholders)
      .def("stand_in",
           [](Tracer& self, const Array& array, nb::handle_t<Array> other) {
             self.stand_ins_[&array] = nb::borrow(other);
           })
      .def("may_run_on",
           [](Tracer& self, const Device& device) { return self.MayRunOn(device.handle); })
      .def("paused",
           [](const Tracer& /*self*/, nb::handle function, const nb::args& arguments) {
             const Pause pause;
             return function(*arguments);
           })
      .def_prop_ro("has_misjudged_device",
                   [](const Tracer& self) { return Has(self.other_devices_, self.device_); })
      .def_ro("inputs_on_host", &Tracer::inputs_on_host_)
      .def_ro("recorded_bytes", &Tracer::recorded_bytes_)
      .def_rw("wants_refresh", &Tracer::wants_refresh_)
      .def_static("set_number_type", [](const nb::type_object& type) {
        number_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
      });
}

bool IsTracedNumber(nb::handle value) {
  return number_type != nullptr && PyType_IsSubtype(Py_TYPE(value.ptr()), number_type) != 0;
}

nb::object WithoutStandIn(nb::handle value) {
  return IsTracedNumber(value) ? value.attr("_plain")() : nb::borrow(value);
}

nb::object OperandOfNumber(nb::handle number, bool may_be_float) {
  if (Tracer::Current() == nullptr) return WithoutStandIn(number);
  nb::object operand = number.attr("_operand")(may_be_float);
  if (MatchArray(operand) == nullptr || !IsNumpyScalar(number)) return operand;
  return Retyped(operand, ToDType(number.attr("dtype")));
}

}  // namespace sw::python
