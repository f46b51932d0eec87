// Records what the body of a fused function does with its placeholders, as a program.
//
// Each instruction is also added to a scratch graph as it is recorded, which checks its arguments
// and gives the dtypes and shapes of its results.
#pragma once

#include <map>
#include <memory>

#include "core/function/signature.h"
#include "core/program/primitives.h"
#include "core/program/program.h"

namespace sw {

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
  program::ValueId ValueOf(View& view);
  Ref<View> Capture(program::Capture capture);

  // Appends an instruction, and returns the placeholders of its results. `owner` keeps the op
  // alive.
  std::vector<Ref<View>> Record(const Op& op, Attributes attributes,
                                std::span<View* const> operands, Ref<Object> owner = {});
  Ref<View> RecordSnapshot(View& view);
  void RecordAssignment(View& target, View& source);

  // The simplified program.
  program::Program Finish(std::vector<program::ValueId> outputs) &&;

 private:
  Graph& graph();
  Ref<View> AddNumber(program::Parameter::Kind kind, std::initializer_list<double> parts);
  Ref<View> AddExternal(const View& view, program::Parameter::Kind kind, int index);
  program::ValueId BaseOf(const Operand& result, const program::Instruction& instruction) const;
  Ref<View> AddValue(Operand value, program::ValueId base);
  program::ValueId next_value() const { return static_cast<program::ValueId>(values_.size()); }

  const uint64_t id_;
  Trace* const outer_;
  DeviceChoice device_;
  bool is_paused_ = false;
  std::vector<Slot> arguments_;
  int float_count_ = 0;
  program::Program program_;
  std::unique_ptr<Graph> graph_;
  std::vector<Operand> values_;  // what each value of the program is in the graph
  std::vector<program::ValueId> first_in_storage_;  // by the graph's storage; -1 for none
  std::map<const View*, program::ValueId> captured_values_;
};

// `action` is what cannot be done, such as "read an array".
void CheckNotTracing(const char* action);
// The view, once it is known that its values can be looked at.
View& WithValues(View& view, const char* action);

// A row-major array with unspecified contents, or within a trace its placeholder.
Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& row_major);

// A view of the same memory, or within a trace its placeholder.
Ref<View> DeriveView(View& view, program::ViewChange change);

// For an array that was just made from host data: within a trace, a placeholder that starts from
// those values on every call, whatever the body goes on to write to it.
Ref<View> FreshOnEachCall(Ref<View> view);

}  // namespace sw
