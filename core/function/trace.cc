#include "core/function/trace.h"

#include <algorithm>

#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

thread_local Trace* innermost_trace = nullptr;
std::atomic<uint64_t> last_trace_id = 0;

// A step takes a few kilobytes, so a body that never ends is refused long before memory runs out.
void CheckGraphSize(size_t size) {
  constexpr size_t kMostSteps = 250'000;
  if (size >= kMostSteps) {
    Fail(SW_INVALID_ARGUMENT, "the trace exceeds the limit of ", kMostSteps,
         " steps. Loops are unrolled: fuse the body of a long one, not the loop");
  }
}

bool BecomesReadOnly(const Layout& before, const Layout& after) {
  return after.count() > before.count();
}

}  // namespace

std::vector<Operand> Tape::Replay(Graph& graph, std::span<const Tensor> externals) const {
  std::vector<Operand> values;
  values.reserve(entries.size());
  for (const auto& entry : entries) {
    if (const auto* external = std::get_if<External>(&entry)) {
      values.emplace_back(
          externals[external->index + (external->is_captured ? argument_arrays : 0)]);
    } else {
      for (Operand& value : std::get<Step>(entry)(graph, values))
        values.push_back(std::move(value));
    }
  }
  return values;
}

Trace* Trace::Current() {
  return innermost_trace != nullptr && !innermost_trace->is_paused_ ? innermost_trace : nullptr;
}

Trace* Trace::Innermost() { return innermost_trace; }

Trace::Trace(DeviceChoice device)
    : id_(++last_trace_id), outer_(std::exchange(innermost_trace, this)), device_(device) {}

Trace::~Trace() { innermost_trace = outer_; }

Ref<View> Trace::AddArray(View& view) {
  CheckConcrete(view);
  Ref<View> placeholder = AddExternal(view, {tape_.argument_arrays, /*is_captured=*/false});
  ++tape_.argument_arrays;
  arguments_.emplace_back(Ref<Object>::Retain(&view));
  return placeholder;
}

Ref<View> Trace::AddFloat(double value) { return AddScalar(NextFloat(value)); }

Ref<View> Trace::AddComplex(Complex value) {
  return AddScalar(RuntimeComplex{NextFloat(value.real), NextFloat(value.imaginary)});
}

RuntimeFloat Trace::NextFloat(double value) {
  arguments_.emplace_back(value);
  return {float_count_++};
}

Ref<View> Trace::AddScalar(Scalar scalar) {
  return Record([scalar](Graph&, const std::vector<Operand>&) { return Operand(scalar); });
}

Ref<View> Trace::AddExternal(const View& view, Tape::External external) {
  CheckGraphSize(values_.size());
  device_.Require(view.device());
  Tensor tensor = graph().AddExternal(view);
  tape_.entries.emplace_back(external);
  return AddValue(std::move(tensor));
}

int Trace::ValueOf(View& view) {
  if (view.placeholder().trace == id_) return view.placeholder().value;
  CheckConcrete(view);
  if (!captured_values_.contains(&view)) {
    const int value = Capture({Ref<View>::Retain(&view)})->placeholder().value;
    captured_values_[&view] = value;
  }
  return captured_values_[&view];
}

Ref<View> Trace::Capture(Tape::Capture capture) {
  Ref<View> placeholder = AddExternal(*capture.view, {tape_.captured.size(), /*is_captured=*/true});
  tape_.captured.push_back(std::move(capture));
  return placeholder;
}

std::vector<Ref<View>> Trace::RecordAll(Tape::Step step, bool writes) {
  CheckGraphSize(std::max({tape_.entries.size(), values_.size(), graph().nodes().size()}));
  Operands values = step(graph(), values_);
  tape_.entries.emplace_back(std::move(step));
  tape_.has_writes = tape_.has_writes || writes;
  std::vector<Ref<View>> placeholders;
  placeholders.reserve(values.size());
  for (Operand& value : values) placeholders.push_back(AddValue(std::move(value)));
  return placeholders;
}

Tape Trace::Finish() && {
  // A step on many arrays is larger than others, and adds about as many more nodes.
  constexpr uint64_t kStepBytes = 512;
  const size_t nodes = graph_ ? graph_->nodes().size() : 0;
  tape_.bytes = std::max(tape_.entries.size(), nodes) * kStepBytes;
  return std::move(tape_);
}

// Only the results of its steps matter, so the numbers of its run-time floats mean nothing.
Graph& Trace::graph() {
  const DeviceTraits& traits = device_.Resolve().traits();
  if (!graph_ || &graph_->device() != &traits) {
    // Steps on numbers alone may have come before the first array chose the device.
    graph_ = std::make_unique<Graph>(traits, 0);
    values_ = tape_.Replay(*graph_, {});
  }
  return *graph_;
}

Ref<View> Trace::AddValue(Operand value) {
  const Placeholder placeholder{id_, static_cast<int>(values_.size()),
                                std::holds_alternative<Scalar>(value)};
  const auto* tensor = std::get_if<Tensor>(&values_.emplace_back(std::move(value)));
  // The default device is not chosen here: a captured array may yet choose another.
  Device& device = device_.Resolve();
  if (tensor == nullptr) {
    const bool is_complex = IsComplex(std::get<Scalar>(values_.back()));
    return MakeRef<View>(placeholder, device, is_complex ? DType::kComplex128 : DType::kFloat64,
                         Layout::RowMajor({}), true);
  }
  return MakeRef<View>(placeholder, device, tensor->dtype, tensor->layout, tensor->read_only);
}

Tensor AsTensor(Graph& graph, const Operand& value) {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  return Materialize(graph, value, ResultType({&value, 1}, graph.device()));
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

Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& dense_layout) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return View::Allocate(device, dtype, dense_layout);
  trace->device().Require(device);
  return trace->Record([=](Graph& graph, const std::vector<Operand>&) {
    return graph.Temporary(dtype, dense_layout);
  });
}

Ref<View> DeriveView(View& view, const std::function<Layout(const Layout&)>& derive) {
  Trace* trace = Trace::Current();
  if (trace == nullptr || !view.is_placeholder()) {
    CheckConcrete(view);
    Layout layout = derive(view.layout());
    const bool read_only = BecomesReadOnly(view.layout(), layout);
    return view.WithLayout(std::move(layout), read_only);
  }
  return trace->Record(
      [derive, source = trace->ValueOf(view)](Graph& graph, const std::vector<Operand>& values) {
        const Tensor tensor = AsTensor(graph, values[source]);
        Tensor result = tensor.WithLayout(derive(tensor.layout));
        CheckShape(result.shape(), ItemSize(result.dtype));
        result.read_only = tensor.read_only || BecomesReadOnly(tensor.layout, result.layout);
        return result;
      });
}

Ref<View> FreshOnEachCall(Ref<View> view) {
  Trace* trace = Trace::Current();
  if (trace == nullptr) return view;
  return trace->Record(
      [source = trace->ValueOf(*view)](Graph& graph, const std::vector<Operand>& values) {
        return Snapshot(graph, values[source]);
      });
}

}  // namespace sw
