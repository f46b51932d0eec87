// Records what the body of a fused function does with its placeholders.
//
// The record is a list of steps that each add to a graph. They run once as they are recorded, to
// check them and to find their results' shapes, and again for each set of layouts that the function
// is called with.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "core/compiler/plan.h"
#include "core/function/signature.h"
#include "core/ops/op.h"

namespace sw {

// Values are numbered in the order in which they are recorded.
struct Tape {
  using Step = std::function<Operands(Graph&, const std::vector<Operand>& values)>;
  // One of the arrays among the arguments, or one of the captured ones.
  struct External {
    size_t index;
    bool is_captured;
  };

  struct Capture {
    Ref<View> view;
    // If set, makes the array anew for each call, with the same layout.
    std::function<Ref<View>()> remake;
  };

  // `externals` begins with the arguments' arrays, and then the captured ones.
  std::vector<Operand> Replay(Graph& graph, std::span<const Tensor> externals) const;

  std::vector<std::variant<External, Step>> entries;
  size_t argument_arrays = 0;
  std::vector<Capture> captured;
  bool has_writes = false;
  uint64_t bytes = 0;  // an estimate for the entries, without the captured arrays
};

// While one exists, the ops of the thread that made it are recorded in it.
class Trace {
 public:
  // Null if the thread has none, or has paused it.
  static Trace* Current();
  static Trace* Innermost();

  explicit Trace(DeviceChoice device);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  DeviceChoice& device() { return device_; }

  void set_paused(bool paused) { is_paused_ = paused; }

  // Each adds the next argument, or two floats for a complex number, and returns its placeholder.
  Ref<View> AddArray(View& view);
  Ref<View> AddFloat(double value);
  Ref<View> AddComplex(Complex value);
  const std::vector<Slot>& arguments() const { return arguments_; }

  // The number of a placeholder's value. Any other view is captured.
  int ValueOf(View& view);
  Ref<View> Capture(Tape::Capture capture);
  std::vector<Ref<View>> RecordAll(Tape::Step step, bool writes = false);
  // For a step with one result.
  Ref<View> Record(Tape::Step step, bool writes = false) {
    return RecordAll(std::move(step), writes).front();
  }

  Tape Finish() &&;

 private:
  Graph& graph();
  RuntimeFloat NextFloat(double value);
  Ref<View> AddScalar(Scalar scalar);
  Ref<View> AddExternal(const View& view, Tape::External external);
  Ref<View> AddValue(Operand value);

  const uint64_t id_;
  Trace* const outer_;
  DeviceChoice device_;
  bool is_paused_ = false;
  std::vector<Slot> arguments_;
  int float_count_ = 0;
  Tape tape_;
  std::unique_ptr<Graph> graph_;
  std::vector<Operand> values_;
  std::map<const View*, int> captured_values_;
};

// The tensor of a value. A run-time float becomes an array of rank 0.
Tensor AsTensor(Graph& graph, const Operand& value);

// `action` is what cannot be done, such as "read an array".
void CheckNotTracing(const char* action);
// The view, once it is known that its values can be looked at.
View& WithValues(View& view, const char* action);

// An array with unspecified contents, or the step that makes one.
Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& dense_layout);

// A view of the same memory, or the step that makes one.
Ref<View> DeriveView(View& view, const std::function<Layout(const Layout&)>& derive);

// For an array that was just made from host data: within a trace, a placeholder that starts from
// those values on every call, whatever the body goes on to write to it.
Ref<View> FreshOnEachCall(Ref<View> view);

}  // namespace sw
