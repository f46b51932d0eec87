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
  // An argument array, or after those a captured one.
  struct External {
    size_t index;
  };

  struct Capture {
    Ref<View> view;
    // If set, makes the array anew for each call, with the same layout.
    std::function<Ref<View>()> remake;
  };

  std::vector<Operand> Replay(Graph& graph, std::span<const Tensor> externals) const;

  std::vector<std::variant<External, Step>> entries;
  std::vector<Capture> captured;
  bool has_writes = false;
  uint64_t bytes = 0;  // an estimate for the entries, without the captured arrays
};

// While one exists, the ops of the thread that made it are recorded in it.
class Trace {
 public:
  static Trace* Current();

  Trace(DeviceChoice device, size_t argument_count);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  DeviceChoice& device() { return device_; }

  // Placeholders for the arguments, which come first.
  Ref<View> AddArray(const View& view, size_t index);
  Ref<View> AddFloat(int index);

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
  Ref<View> AddValue(Operand value);

  const uint64_t id_;
  Trace* const outer_;
  DeviceChoice device_;
  const size_t argument_count_;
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
