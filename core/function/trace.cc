#include "core/function/trace.h"

#include <algorithm>

#include "core/base/log.h"
#include "core/device/device.h"
#include "core/device/driver.h"

namespace sw {
namespace {

using program::ValueId;
using Kind = program::Parameter::Kind;

thread_local Trace* innermost_trace = nullptr;
std::atomic<uint64_t> last_trace_id = 0;

// A step takes a few kilobytes, so a body that never ends is refused long before memory runs out.
void CheckTraceSize(size_t size) {
  constexpr size_t kMostSteps = 250'000;
  if (size >= kMostSteps) {
    Fail(SW_INVALID_ARGUMENT, "the trace exceeds the limit of ", kMostSteps,
         " steps. Loops are unrolled: fuse the body of a long one, not the loop");
  }
}

constexpr Attributes::OperandIndex kFirst{0};

}  // namespace

Trace* Trace::Current() {
  return innermost_trace != nullptr && !innermost_trace->is_paused_ ? innermost_trace : nullptr;
}

Trace* Trace::Innermost() { return innermost_trace; }

Trace::Trace(DeviceChoice device)
    : id_(++last_trace_id), outer_(std::exchange(innermost_trace, this)), device_(device) {}

Trace::~Trace() { innermost_trace = outer_; }

Ref<View> Trace::AddArray(View& view) {
  CheckConcrete(view);
  Ref<View> placeholder = AddExternal(view, Kind::kArray, program_.array_arguments);
  ++program_.array_arguments;
  arguments_.emplace_back(Ref<Object>::Retain(&view));
  return placeholder;
}

Ref<View> Trace::AddFloat(double value) { return AddNumber(Kind::kFloat, {value}); }

Ref<View> Trace::AddComplex(Complex value) {
  return AddNumber(Kind::kComplex, {value.real, value.imaginary});
}

Ref<View> Trace::AddNumber(Kind kind, std::initializer_list<double> parts) {
  CheckTraceSize(values_.size());
  const int index = std::exchange(float_count_, float_count_ + static_cast<int>(parts.size()));
  arguments_.insert(arguments_.end(), parts.begin(), parts.end());
  program_.parameters.push_back({kind, index, next_value()});
  const Scalar number = kind == Kind::kFloat ? Scalar(RuntimeFloat{index})
                                             : Scalar(RuntimeComplex{{index}, {index + 1}});
  return AddValue(number, next_value());
}

Ref<View> Trace::AddExternal(const View& view, Kind kind, int index) {
  CheckTraceSize(values_.size());
  device_.Require(view.device());
  Tensor tensor = graph().AddExternal(view);
  program_.parameters.push_back({kind, index, next_value()});
  return AddValue(std::move(tensor), next_value());
}

ValueId Trace::ValueOf(View& view) {
  if (view.placeholder().trace == id_) return view.placeholder().value;
  CheckConcrete(view);
  if (!captured_values_.contains(&view)) {
    const ValueId value = Capture({Ref<View>::Retain(&view)})->placeholder().value;
    captured_values_[&view] = value;
  }
  return captured_values_[&view];
}

Ref<View> Trace::Capture(program::Capture capture) {
  const auto index = static_cast<int>(program_.captured.size());
  Ref<View> placeholder = AddExternal(*capture.view, Kind::kCaptured, index);
  program_.captured.push_back(std::move(capture));
  return placeholder;
}

std::vector<Ref<View>> Trace::Record(const Op& op, Attributes attributes,
                                     std::span<View* const> operands, Ref<Object> owner) {
  program::Instruction instruction{
      .op = &op, .attributes = std::move(attributes), .owner = std::move(owner)};
  for (View* operand : operands) instruction.operands.push_back(ValueOf(*operand));
  const size_t first_node = graph().nodes().size();
  CheckTraceSize(std::max({program_.instructions.size(), values_.size(), first_node}));
  Operands results = program::AddToGraph(instruction, *graph_, values_);
  const auto checks = std::ranges::count(std::span(graph_->nodes()).subspan(first_node),
                                         Node::Kind::kCheck, &Node::kind);
  instruction.may_fail = checks > 0 || op.checks_strides;

  std::vector<Ref<View>> placeholders;
  placeholders.reserve(results.size());
  for (Operand& result : results) {
    const ValueId base = BaseOf(result, instruction);
    instruction.results.push_back(next_value());
    placeholders.push_back(AddValue(std::move(result), base));
  }
  program_.instructions.push_back(std::move(instruction));
  return placeholders;
}

Ref<View> Trace::RecordSnapshot(View& view) {
  return Record(program::SnapshotOp(), {{kFirst}}, std::array{&view}).front();
}

void Trace::RecordAssignment(View& target, View& source) {
  Record(program::AssignOp(), {{kFirst}, {{1}}}, std::array{&source, &target});
}

program::Program Trace::Finish(std::vector<ValueId> outputs) && {
  program_.outputs = std::move(outputs);
  Dump("traced program", [&] { return ToText(program_); });
  Simplify(program_);
  Verify(program_);
  Dump("simplified program", [&] { return ToText(program_); });
  return std::move(program_);
}

// Only the results of its nodes matter, so the numbers of its run-time floats mean nothing.
Graph& Trace::graph() {
  const DeviceTraits& traits = device_.Resolve().traits();
  if (!graph_ || &graph_->device() != &traits) {
    // Ops on numbers alone may have come before the first array chose the device.
    graph_ = std::make_unique<Graph>(traits, 0);
    values_ = program::AddToGraph(program_, *graph_, {});
    first_in_storage_.assign(graph_->storages().size(), -1);
    for (ValueId value = next_value(); value-- > 0;) {
      const auto* tensor = std::get_if<Tensor>(&values_[value]);
      if (tensor == nullptr) continue;
      first_in_storage_[tensor->storage] = value;
      program_.values[value].dtype = tensor->dtype;
    }
  }
  return *graph_;
}

ValueId Trace::BaseOf(const Operand& result, const program::Instruction& instruction) const {
  const auto* tensor = std::get_if<Tensor>(&result);
  if (tensor == nullptr) return next_value();
  // With other strides than those of this call, it may be a view where it is a copy now.
  if (instruction.op->copies_if_it_must && instruction.attributes.destinations.empty()) {
    return program_.values[instruction.operands.front()].base;
  }
  const bool is_known = tensor->storage < std::ssize(first_in_storage_);
  const ValueId first = is_known ? first_in_storage_[tensor->storage] : -1;
  return first < 0 ? next_value() : program_.values[first].base;
}

Ref<View> Trace::AddValue(Operand value, ValueId base) {
  const auto* tensor = std::get_if<Tensor>(&value);
  const Placeholder placeholder{id_, next_value(), tensor == nullptr};
  // The default device is not chosen here: a captured array may yet choose another.
  Device& device = device_.Resolve();
  Ref<View> view;
  if (tensor == nullptr) {
    const DType dtype = IsComplex(std::get<Scalar>(value)) ? DType::kComplex128 : DType::kFloat64;
    view = MakeRef<View>(placeholder, device, dtype, Layout::RowMajor({}), /*read_only=*/true);
  } else {
    view = MakeRef<View>(placeholder, device, tensor->dtype, tensor->layout, tensor->read_only);
    first_in_storage_.resize(graph_->storages().size(), -1);
    ValueId& first = first_in_storage_[tensor->storage];
    if (first < 0) first = next_value();
  }
  program_.values.push_back({view->dtype(), view->layout().shape, tensor == nullptr, base});
  values_.push_back(std::move(value));
  return view;
}

void CheckNotTracing(const char* action) {
  if (Trace::Current() != nullptr) {
    Fail(SW_INVALID_STATE, "cannot ", action, " while tracing a fused function: values are not ",
         "known until it runs. Use where for a choice, or do this outside the function");
  }
}

View& WithValues(View& view, const char* action) {
  CheckNotTracing(action);
  CheckConcrete(view);
  return view;
}

Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& row_major) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return View::Allocate(device, dtype, row_major);
  trace->device().Require(device);
  return trace->Record(program::AllocateOp(), {{row_major.shape, dtype}}, {}).front();
}

Ref<View> DeriveView(View& view, program::ViewChange change) {
  Trace* trace = Trace::Current();
  if (trace != nullptr && view.is_placeholder()) {
    const Op& op = change.op();
    return trace->Record(op, {{kFirst, std::move(change.numbers)}}, std::array{&view}).front();
  }
  CheckConcrete(view);
  Layout layout = change.Apply(view.layout());
  const bool read_only = program::AddsElements(view.layout(), layout);
  return view.WithLayout(std::move(layout), read_only);
}

Ref<View> FreshOnEachCall(Ref<View> view) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return view;
  return trace->RecordSnapshot(*view);
}

}  // namespace sw
