#include "core/function/exported.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/device/device.h"
#include "core/function/inline.h"

namespace sw {
namespace {

using program::Spec;

// A sequence that grows takes a plan for each length, and the next sequence takes them again.
constexpr size_t kPlansKept = 4096;

std::string SpecsText(std::span<const Spec> specs) {
  return absl::StrJoin(specs, ", ",
                       [](std::string* out, const Spec& spec) { *out += program::ToText(spec); });
}

bool IsNumber(const Slot& slot) {
  const View* view = ObjectIn<View>(slot);
  if (view != nullptr) return view->placeholder().is_float || view->placeholder().is_size;
  return KindOf(slot) >= SW_KIND_BOOL && KindOf(slot) <= SW_KIND_COMPLEX;
}

// The placeholder of a number, or the slot's own view.
Ref<View> AsPlaceholder(const Slot& slot) {
  if (View* view = ObjectIn<View>(slot)) return Ref<View>::Retain(view);
  const Results made = OpFunction("number").Invoke({nullptr, {&slot, 1}});
  return Ref<View>::Retain(ObjectIn<View>(made.front()));
}

}  // namespace

// The arguments of one call, checked against the parameters. Within a trace, sizes and extents
// that are not known yet are left for the trace to check.
class ExportedFunction::Arguments {
 public:
  Arguments(const ExportedFunction& function, const Call& call)
      : function_(function),
        call_(call),
        sizes_(function.size_names_.size()),
        sources_(function.size_names_.size(), -1) {
    if (call.arguments.size() != function.parameters_.size()) {
      Fail(SW_WRONG_TYPE, "takes ", function.parameters_.size(), " arguments (",
           SpecsText(function.parameters_), "), not ", call.arguments.size());
    }
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      function.parameters_[i].shape ? CheckArray(i) : CheckNumber(i);
    }
  }

  // The view of a parameter that is an array. A number becomes one.
  View& ArrayAt(size_t i, Device& device) {
    if (!IsNumber(call_.arguments[i])) return *ObjectIn<View>(call_.arguments[i]);
    const std::array<Slot, 4> arguments = {Ref<Object>(MakeRef<List>()), call_.arguments[i],
                                           function_.parameters_[i].dtype,
                                           Ref<Object>::Retain(&device)};
    return *ObjectIn<View>(
        made_.emplace_back(OpFunction("full").Invoke({call_.queue, arguments}).front()));
  }

  Inputs Gather() {
    Inputs inputs(call_.queue);
    inputs.sizes = sizes_;
    for (const Slot& argument : call_.arguments) {
      if (View* view = ObjectIn<View>(argument)) inputs.AddArray(*view);
    }
    const std::vector<program::Capture>& captured = function_.program().captured;
    if (!captured.empty()) inputs.device.Require(captured.front().view->device());
    inputs.arrays.clear();
    for (size_t i = 0; i < call_.arguments.size(); ++i) {
      const Spec& spec = function_.parameters_[i];
      if (spec.shape) {
        inputs.AddArray(ArrayAt(i, inputs.device.Resolve()));
      } else if (!IsInteger(spec.dtype)) {
        inputs.floats.push_back(FloatIn(call_.arguments[i]));
      }
    }
    return inputs;
  }

  static double FloatIn(const Slot& slot) {
    const std::optional<int64_t> integer = IntegerIn(slot);
    return integer ? static_cast<double>(*integer) : std::get<double>(slot);
  }

 private:
  template <typename... Words>
  [[noreturn]] void Refuse(sw_code code, size_t i, const Words&... words) const {
    Fail(code, "the argument ", program::ToText(function_.parameters_[i]), " cannot ", words...);
  }

  void CheckArray(size_t i) {
    const Spec& spec = function_.parameters_[i];
    const Slot& slot = call_.arguments[i];
    if (IsNumber(slot) && spec.extents().empty()) return;
    const View* view = IsNumber(slot) ? nullptr : ObjectIn<View>(slot);
    if (view == nullptr) {
      Refuse(SW_WRONG_TYPE, i, "be ", IsNumber(slot) ? "a number" : DescribeKind(KindOf(slot)));
    }
    if (view->dtype() != spec.dtype) {
      Refuse(SW_WRONG_TYPE, i, "have the dtype ", Name(view->dtype()), "; convert it with astype");
    }
    const Dims& shape = view->layout().shape;
    const auto fits = [](const Spec::Extent& wanted, int64_t extent) {
      const auto* fixed = std::get_if<int64_t>(&wanted);
      return fixed == nullptr || extent == *fixed || extent == SW_UNKNOWN_EXTENT;
    };
    if (!std::ranges::equal(spec.extents(), shape, fits)) {
      Refuse(SW_INVALID_ARGUMENT, i, "have the shape ", program::ShapeText(shape));
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const auto* name = std::get_if<std::string>(&spec.extents()[axis]);
      if (name != nullptr && shape[axis] != SW_UNKNOWN_EXTENT) Bind(*name, shape[axis], i);
    }
  }

  void CheckNumber(size_t i) {
    const Spec& spec = function_.parameters_[i];
    const Slot& slot = call_.arguments[i];
    const View* view = ObjectIn<View>(slot);
    const std::optional<int64_t> integer = IntegerIn(slot);
    const bool is_float = view != nullptr
                              ? view->placeholder().is_float && !IsComplex(view->dtype())
                              : KindOf(slot) == SW_KIND_FLOAT64;
    const bool is_integer = integer || (view != nullptr && view->placeholder().is_size);
    if (!is_integer && (IsInteger(spec.dtype) || !is_float)) {
      if (view != nullptr && !IsNumber(slot)) {
        Refuse(SW_WRONG_TYPE, i, "be an array; for that, export it as one of rank 0");
      }
      Refuse(SW_WRONG_TYPE, i, "be ", is_float ? "a float" : DescribeKind(KindOf(slot)));
    }
    if (integer && IsInteger(spec.dtype)) Bind(spec.name, *integer, i);
  }

  void Bind(const std::string& name, int64_t size, size_t i) {
    const std::vector<std::string>& names = function_.size_names_;
    const auto which = std::ranges::find(names, name) - names.begin();
    if (sources_[which] >= 0 && sizes_[which] != size) {
      if (std::cmp_equal(sources_[which], i)) {
        Refuse(SW_INVALID_ARGUMENT, i, "have both ", sizes_[which], " and ", size, " as '", name,
               "'");
      }
      Fail(SW_INVALID_ARGUMENT, "the size '", name, "' is ", sizes_[which], " in ",
           program::ToText(function_.parameters_[sources_[which]]), ", but ", size, " in ",
           program::ToText(function_.parameters_[i]));
    }
    sizes_[which] = size;
    sources_[which] = static_cast<int64_t>(i);
  }

  const ExportedFunction& function_;
  const Call& call_;
  Dims sizes_;
  Dims sources_;  // the parameter that has given each size, or -1
  std::vector<Slot> made_;
};

ExportedFunction::ExportedFunction(std::string name, Device& device, std::vector<Spec> parameters,
                                   const Body& body)
    : name_(std::move(name)),
      parameters_(std::move(parameters)),
      size_names_(program::SizeNames(parameters_)) {
  const DefaultFloatEnvironment environment;
  Trace trace(device, size_names_);
  std::vector<Slot> placeholders;
  placeholders.reserve(parameters_.size());
  for (const Spec& spec : parameters_) {
    Ref<View> placeholder = trace.AddParameter(spec);
    parameter_values_.push_back(trace.ValueOf(*placeholder));
    placeholders.emplace_back(std::move(placeholder));
  }
  std::vector<Slot> results = body(trace, placeholders);
  CheckSlots(results);
  Trace::Labels& labels = trace.labels();
  labels.names.resize(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (KindOf(results[i]) != SW_KIND_VIEW && KindOf(results[i]) != SW_KIND_INT64 &&
        KindOf(results[i]) != SW_KIND_FLOAT64) {
      Fail(SW_WRONG_TYPE, "result ", i, " is ", DescribeKind(KindOf(results[i])),
           ", but a program gives only arrays, floats and integers");
    }
    results[i] = AsPlaceholder(results[i]);
    results_.push_back(trace.SpecOf(*ObjectIn<View>(results[i])));
    results_.back().name = std::move(labels.names[i]);
  }
  structure_ = std::move(labels.structure);
  traced_ = MakeRef<Traced>(trace, results, kPlansKept);
}

std::string ExportedFunction::SignatureText() const {
  const bool is_one = results_.size() == 1;
  return absl::StrCat(name_, "(", SpecsText(parameters_), ") -> ", is_one ? "" : "(",
                      SpecsText(results_), is_one ? "" : ")");
}

std::vector<KernelText> ExportedFunction::Explain(const Call& call) {
  CheckNotTracing("explain a function");
  Arguments arguments(*this, call);
  Inputs inputs = arguments.Gather();
  return traced_->Explain(call, inputs);
}

Results ExportedFunction::Dispatch(const Call& call) {
  if (Trace* trace = Trace::Current()) return Inline(call, *trace);
  Arguments arguments(*this, call);
  Inputs inputs = arguments.Gather();
  return traced_->Run(call, inputs, name(), [] {});
}

Results ExportedFunction::Inline(const Call& call, Trace& trace) const {
  Arguments arguments(*this, call);
  Inliner inliner(program(), trace);
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Spec& spec = parameters_[i];
    const Slot& slot = call.arguments[i];
    if (spec.shape) {
      View& array = arguments.ArrayAt(i, trace.device().Resolve());
      inliner.BindArray(parameter_values_[i], array, spec, size_names_);
    } else if (IsInteger(spec.dtype)) {
      inliner.Bind(parameter_values_[i], AsPlaceholder(slot));
    } else {
      // The product is a float even if the argument is an integer.
      const std::array<Slot, 2> factors = {AsPlaceholder(slot), 1.0};
      inliner.Bind(parameter_values_[i],
                   AsPlaceholder(OpFunction("multiply").Invoke({nullptr, factors}).front()));
    }
  }
  Results results;
  for (Ref<View>& result : inliner.Run()) {
    const auto known = result->placeholder().is_size ? trace.KnownSize(*result) : std::nullopt;
    results.push_back(known ? Slot(*known) : Slot(std::move(result)));
  }
  return RecordDestinations(call, std::move(results), trace);
}

}  // namespace sw
