#include "core/function/trace.h"

#include <algorithm>

#include "core/base/log.h"
#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/ops/arrays.h"
#include "core/program/size_arithmetic.h"

namespace sw {
namespace {

using program::Instruction;
using program::Primitive;
using program::ValueId;
using Kind = program::Parameter::Kind;

thread_local Trace* innermost_trace = nullptr;
std::atomic<uint64_t> last_trace_id = 0;

constexpr Attributes::OperandIndex kFirst{0};
constexpr size_t kMostOpenRegions = 32;

Dims KnownExtents(const program::Spec& spec) {
  Dims shape;
  for (const program::Spec::Extent& extent : spec.extents()) {
    const auto* fixed = std::get_if<int64_t>(&extent);
    shape.push_back(fixed != nullptr ? *fixed : SW_UNKNOWN_EXTENT);
  }
  return shape;
}

DType DTypeOfNumber(const Scalar& number) {
  if (std::holds_alternative<bool>(number)) return DType::kBool;
  if (std::holds_alternative<int64_t>(number)) return DType::kInt64;
  return IsComplex(number) ? DType::kComplex128 : DType::kFloat64;
}

bool MayFailWithin(const Instruction& instruction) {
  return std::ranges::any_of(instruction.regions, [](const program::Region& region) {
    return std::ranges::any_of(region.instructions, &Instruction::may_fail);
  });
}

}  // namespace

Trace* Trace::Current() {
  return innermost_trace != nullptr && !innermost_trace->is_paused_ ? innermost_trace : nullptr;
}

Trace* Trace::Innermost() { return innermost_trace; }

Trace::Trace(DeviceChoice device)
    : id_(++last_trace_id), outer_(std::exchange(innermost_trace, this)), device_(device) {}

Trace::Trace(Device& device, std::vector<std::string> size_names) : Trace(DeviceChoice()) {
  device_.Require(device);
  draft_.program.is_exported = true;
  draft_.size_names = std::move(size_names);
  for (int i = 0; i < std::ssize(draft_.size_names); ++i) {
    named_sizes_.push_back(AddParameter(Kind::kSize, i, {}));
  }
}

Trace::~Trace() { innermost_trace = outer_; }

Ref<View> Trace::AddArray(View& view) {
  CheckConcrete(view);
  // A program takes no arguments but its parameters.
  if (is_exporting()) return Capture({Ref<View>::Retain(&view)});
  device_.Require(view.device());
  Ref<View> placeholder =
      AddParameter(Kind::kArray, draft_.program.array_arguments, Ref<View>::Retain(&view));
  ++draft_.program.array_arguments;
  arguments_.emplace_back(Ref<Object>::Retain(&view));
  return placeholder;
}

Ref<View> Trace::AddFloat(double value) { return AddNumber(Kind::kFloat, {value}); }

Ref<View> Trace::AddComplex(Complex value) {
  return AddNumber(Kind::kComplex, {value.real, value.imaginary});
}

Ref<View> Trace::AddNumber(Kind kind, std::initializer_list<double> parts) {
  if (is_exporting()) Fail(SW_INVALID_STATE, "a program takes no floats but its parameters");
  Ref<View> placeholder = AddParameter(kind, float_count_, {});
  float_count_ += static_cast<int>(parts.size());
  arguments_.insert(arguments_.end(), parts.begin(), parts.end());
  return placeholder;
}

Ref<View> Trace::AddParameter(const program::Spec& spec) {
  if (spec.shape) return AddParameter(Kind::kArray, draft_.program.array_arguments++, spec);
  if (!IsInteger(spec.dtype)) return AddParameter(Kind::kFloat, float_count_++, {});
  return named_sizes_[std::ranges::find(draft_.size_names, spec.name) - draft_.size_names.begin()];
}

Ref<View> Trace::AddParameter(Kind kind, int index, Draft::Source source) {
  CheckSize();
  Samples& scratch = samples();
  const auto* spec = std::get_if<program::Spec>(&source);
  const std::optional<Dims> shape = spec != nullptr ? KnownExtents(*spec) : std::optional<Dims>();
  draft_.program.parameters.push_back({kind, index, next_value()});
  draft_.sources.push_back(std::move(source));
  scratch.AddParameter();
  return AddValue(next_value(), shape, kind == Kind::kSize ? uint32_t{1} << index : 0);
}

ValueId Trace::ValueOf(View& view) {
  if (view.placeholder().trace == id_) {
    if (IsMasked(view)) RefuseMasked();
    if (facts_[view.placeholder().value].is_visible) return view.placeholder().value;
    Fail(SW_INVALID_STATE, "this array was made within a loop's body or a branch, and means ",
         "nothing outside it; return it from there instead");
  }
  CheckConcrete(view);
  if (!captured_values_.contains(&view)) {
    const ValueId value = Capture({Ref<View>::Retain(&view)})->placeholder().value;
    captured_values_[&view] = value;
  }
  return captured_values_[&view];
}

Ref<View> Trace::Capture(program::Capture capture) {
  device_.Require(capture.view->device());
  const auto index = static_cast<int>(draft_.program.captured.size());
  Ref<View> placeholder = AddParameter(Kind::kCaptured, index, capture.view);
  draft_.program.captured.push_back(std::move(capture));
  return placeholder;
}

std::vector<Ref<View>> Trace::Record(const Op& op, Attributes attributes,
                                     std::span<View* const> operands, Ref<Object> owner,
                                     std::vector<program::Region> regions) {
  Instruction instruction{.op = &op,
                          .attributes = std::move(attributes),
                          .regions = std::move(regions),
                          .owner = std::move(owner)};
  for (View* operand : operands) instruction.operands.push_back(ValueOf(*operand));
  CheckSize();
  Samples& scratch = samples();
  const int generation = scratch.generation();
  const Samples::Added added = scratch.Add(instruction);
  if (scratch.generation() != generation) FindStorages();
  ++instruction_count_;
  node_count_ += added.nodes;
  instruction.may_fail = added.has_checks || op.is_guard || MayFailWithin(instruction);

  const bool may_depend_on_sizes = MayDependOnSizes(instruction);
  std::vector<Ref<View>> placeholders;
  placeholders.reserve(added.results);
  for (size_t i = 0; i < added.results; ++i) {
    const ValueId result = next_value();
    const auto* tensor = std::get_if<Tensor>(&scratch.first().values[result]);
    std::optional<Dims> shape;
    if (tensor != nullptr && may_depend_on_sizes) {
      shape.emplace(tensor->layout.rank(), SW_UNKNOWN_EXTENT);
    }
    instruction.results.push_back(result);
    placeholders.push_back(
        AddValue(BaseOf(result, instruction), std::move(shape), SizesBehind(result, instruction)));
  }
  draft_.instructions().push_back(std::move(instruction));
  provenance_.NoteInstruction();
  return placeholders;
}

program::Region Trace::RecordRegion(std::span<View* const> like, const RegionBody& body) {
  if (draft_.open.size() == kMostOpenRegions) {
    Fail(SW_INVALID_ARGUMENT, "the nesting of loops and choices exceeds the limit of ",
         kMostOpenRegions);
  }
  Draft::OpenRegion opened;
  for (View* view : like) opened.arguments.push_back(ValueOf(*view));
  Samples& scratch = samples();
  std::vector<Ref<View>> parameters;
  for (const ValueId argument : opened.arguments) {
    CheckSize();
    const program::Value model = draft_.program.values[argument];
    opened.region.parameters.push_back(next_value());
    scratch.Alias(next_value(), argument);
    parameters.push_back(AddValue(model.is_number ? next_value() : model.base, model.shape,
                                  model.is_size() ? facts_[argument].from_sizes : 0));
  }
  draft_.open.push_back(std::move(opened));
  program::ValueIds results;
  try {
    for (const Ref<View>& result : body(parameters)) results.push_back(ValueOf(*result));
  } catch (...) {
    CloseRegion();
    throw;
  }
  program::Region region = CloseRegion();
  region.results = std::move(results);
  return region;
}

program::Region Trace::CloseRegion() noexcept {
  program::Region region = std::move(draft_.open.back().region);
  draft_.open.pop_back();
  for (const ValueId value : region.parameters) facts_[value].is_visible = false;
  for (const Instruction& instruction : region.instructions) {
    for (const ValueId value : instruction.results) facts_[value].is_visible = false;
  }
  shapes_.clear();  // They may hold sizes of the region.
  return region;
}

ValueId Trace::AddHiddenValue(program::Value value) {
  CheckSize();
  value.base = value.base < 0 ? next_value() : draft_.program.values[value.base].base;
  draft_.program.values.push_back(std::move(value));
  facts_.push_back({.is_visible = false});
  return next_value() - 1;
}

Ref<View> Trace::RecordSnapshot(View& view) {
  return Record(OpOf(Primitive::kSnapshot), {{kFirst}}, std::array{&view}).front();
}

void Trace::RecordAssignment(View& target, View& source) {
  Record(OpOf(Primitive::kAssign), {{kFirst}, {{1}}}, std::array{&source, &target});
}

program::Program Trace::Finish(std::vector<ValueId> outputs) && {
  program::Program& program = draft_.program;
  program.outputs = std::move(outputs);
  Dump("traced program", [&] { return ToText(program); });
  Simplify(program);
  Verify(program);
  Dump("simplified program", [&] { return ToText(program); });
  return std::move(program);
}

// Each sample takes about a twentieth of the memory of a step.
void Trace::CheckSize() {
  constexpr size_t kSamplesInAStep = 20;
  const size_t most =
      kMostTracedSteps / std::max<size_t>(samples().all().size() / kSamplesInAStep, 1);
  if (std::max({instruction_count_, facts_.size(), node_count_}) >= most) {
    Fail(SW_INVALID_ARGUMENT, "the trace exceeds the limit of ", most,
         " steps. A loop of the host language is unrolled: use fori_loop for a long one");
  }
}

// Ops on numbers alone may have come before the first array chose the device.
Samples& Trace::samples() {
  Device& device = device_.Resolve();
  if (!samples_ || &samples_->device() != &device) {
    samples_ = std::make_unique<Samples>(draft_, device);
    FindStorages();
  }
  return *samples_;
}

void Trace::FindStorages() {
  const Samples::Sample& sample = samples_->first();
  first_in_storage_.assign(sample.graph.storages().size(), -1);
  for (ValueId value = next_value(); value-- > 0;) {
    if (!facts_[value].is_visible) continue;
    const auto* tensor = std::get_if<Tensor>(&sample.values[value]);
    if (tensor == nullptr) continue;
    first_in_storage_[tensor->storage] = value;
    draft_.program.values[value].dtype = tensor->dtype;
  }
}

ValueId Trace::BaseOf(ValueId result, const Instruction& instruction) {
  const auto* tensor = std::get_if<Tensor>(&samples_->first().values[result]);
  if (tensor == nullptr) return result;
  // With other strides than those of this call, it may be a view where it is a copy now.
  if (instruction.op->copies_if_it_must && instruction.attributes.destinations.empty()) {
    return draft_.program.values[instruction.operands.front()].base;
  }
  const bool is_known = tensor->storage < std::ssize(first_in_storage_);
  const ValueId first = is_known ? first_in_storage_[tensor->storage] : -1;
  return first < 0 ? result : draft_.program.values[first].base;
}

// The first sample has the next value already. `shape`, if given, is all that is known of it.
Ref<View> Trace::AddValue(ValueId base, std::optional<Dims> shape, uint32_t from_sizes) {
  const Samples::Sample& sample = samples_->first();
  const Operand& value = sample.values[next_value()];
  Placeholder placeholder{id_, next_value()};
  // The default device is not chosen here: a captured array may yet choose another.
  Device& device = device_.Resolve();
  Ref<View> view;
  const auto* tensor = std::get_if<Tensor>(&value);
  if (tensor != nullptr) {
    const bool is_unknown = shape && HasUnknownExtent(*shape);
    view = MakeRef<View>(placeholder, device, tensor->dtype,
                         is_unknown ? Layout{*shape, Dims(shape->size())} : tensor->layout,
                         tensor->read_only);
    first_in_storage_.resize(sample.graph.storages().size(), -1);
    ValueId& first = first_in_storage_[tensor->storage];
    if (first < 0) first = next_value();
  } else {
    placeholder.is_size = program::SizeIn(value).has_value();
    placeholder.is_float = !placeholder.is_size;
    view = MakeRef<View>(placeholder, device, DTypeOfNumber(std::get<Scalar>(value)),
                         Layout::RowMajor({}), /*read_only=*/true);
  }
  draft_.program.values.push_back({view->dtype(), view->layout().shape, tensor == nullptr, base});
  facts_.push_back({.from_sizes = from_sizes});
  return view;
}

void CheckNotTracing(const char* action) {
  if (Trace::Current() != nullptr) {
    Fail(SW_INVALID_STATE, "cannot ", action, " while tracing a fused function: values are not ",
         "known until it runs. Use where, cond or while_loop, or do this outside the function");
  }
}

View& WithValues(View& view, const char* action) {
  if (Trace* trace = Trace::Innermost()) trace->RefuseToReadSize(view);
  CheckNotTracing(action);
  CheckConcrete(view);
  return view;
}

Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& row_major) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return View::Allocate(device, dtype, row_major);
  trace->device().Require(device);
  return trace->Record(OpOf(Primitive::kAllocate), {{row_major.shape, dtype}}, {}).front();
}

Ref<View> DeriveView(View& view, program::ViewChange change) {
  Trace* trace = Trace::Current();
  if (trace != nullptr && view.is_placeholder()) {
    const Op& op = change.op();
    Attributes attributes = {{kFirst}};
    if (op.parameters.back().type == SW_PARAMETER_INTEGERS) {
      attributes.items.emplace_back(std::move(change.numbers));
    } else {
      for (const int64_t number : change.numbers) attributes.items.emplace_back(number);
    }
    return trace->Record(op, std::move(attributes), std::array{&view}).front();
  }
  CheckConcrete(view);
  Layout layout = change.Apply(view.layout());
  const bool read_only = program::AddsElements(view.layout(), layout);
  return view.WithLayout(layout, read_only);
}

Ref<View> FreshOnEachCall(Ref<View> view) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return view;
  trace->provenance().NoteConstant(trace->ValueOf(*view));
  return trace->RecordSnapshot(*view);
}

}  // namespace sw
