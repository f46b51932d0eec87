#include "core/function/trace.h"

#include <algorithm>

#include "core/device/device.h"
#include "core/device/driver.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

thread_local Trace* current_trace = nullptr;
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
      values.emplace_back(externals[external->index]);
    } else {
      for (Operand& value : std::get<Step>(entry)(graph, values))
        values.push_back(std::move(value));
    }
  }
  return values;
}

Trace* Trace::Current() { return current_trace; }

Trace::Trace(DeviceChoice device, size_t argument_count)
    : id_(++last_trace_id),
      outer_(std::exchange(current_trace, this)),
      device_(device),
      argument_count_(argument_count) {}

Trace::~Trace() { current_trace = outer_; }

Ref<View> Trace::AddArray(const View& view, size_t index) {
  tape_.entries.emplace_back(Tape::External{index});
  return AddValue(graph().AddExternal(view));
}

Ref<View> Trace::AddFloat(int index) {
  const Scalar scalar = RuntimeFloat{index};
  return Record([scalar](Graph&, const std::vector<Operand>&) { return Operand(scalar); });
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
  CheckGraphSize(values_.size());
  device_.Require(capture.view->device());
  const View& view = *tape_.captured.emplace_back(std::move(capture)).view;
  return AddArray(view, argument_count_ + tape_.captured.size() - 1);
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
  if (!graph_) graph_ = std::make_unique<Graph>(device_.Resolve().traits(), 0);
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
  if (current_trace != nullptr) {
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
  if (current_trace == nullptr) return View::Allocate(device, dtype, dense_layout);
  current_trace->device().Require(device);
  return current_trace->Record([=](Graph& graph, const std::vector<Operand>&) {
    return graph.Temporary(dtype, dense_layout);
  });
}

Ref<View> DeriveView(View& view, const std::function<Layout(const Layout&)>& derive) {
  if (current_trace == nullptr || !view.is_placeholder()) {
    CheckConcrete(view);
    Layout layout = derive(view.layout());
    const bool read_only = BecomesReadOnly(view.layout(), layout);
    return view.WithLayout(std::move(layout), read_only);
  }
  return current_trace->Record([derive, source = current_trace->ValueOf(view)](
                                   Graph& graph, const std::vector<Operand>& values) {
    const Tensor tensor = AsTensor(graph, values[source]);
    Tensor result = tensor.WithLayout(derive(tensor.layout));
    CheckShape(result.shape(), ItemSize(result.dtype));
    result.read_only = tensor.read_only || BecomesReadOnly(tensor.layout, result.layout);
    return result;
  });
}

Ref<View> FreshOnEachCall(Ref<View> view) {
  if (current_trace == nullptr) return view;
  return current_trace->Record(
      [source = current_trace->ValueOf(*view)](Graph& graph, const std::vector<Operand>& values) {
        return Snapshot(graph, values[source]);
      });
}

}  // namespace sw
