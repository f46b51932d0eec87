// An exported program: a function that was traced once, for all values of its named sizes.
#pragma once

#include "core/function/traced.h"

namespace sw {

class ExportedFunction : public Function {
 public:
  // Takes a placeholder for each parameter, and returns views and numbers. It may set the labels
  // of the trace.
  using Body = std::function<std::vector<Slot>(Trace&, std::span<const Slot>)>;

  // Traces the body. The arrays that it captures lie on the device.
  ExportedFunction(std::string name, Device& device, std::vector<program::Spec> parameters,
                   const Body& body);

  const char* name() const override { return name_.c_str(); }
  const std::vector<program::Spec>& parameters() const { return parameters_; }
  const std::vector<program::Spec>& results() const { return results_; }
  const std::string& structure() const { return structure_; }
  // Its outputs are the results.
  const program::Program& program() const { return traced_->program(); }
  // The value of the program that each parameter is.
  const std::vector<program::ValueId>& parameter_values() const { return parameter_values_; }
  // As in "attend(x: float32(length, 64)) -> float32(length, 64)".
  std::string SignatureText() const;

  std::vector<KernelText> Explain(const Call& call) override;

 private:
  class Arguments;

  Results Dispatch(const Call& call) override;
  Results Inline(const Call& call, Trace& trace) const;

  const std::string name_;
  const std::vector<program::Spec> parameters_;
  const std::vector<std::string> size_names_;
  std::vector<program::ValueId> parameter_values_;
  std::vector<program::Spec> results_;
  std::string structure_;
  Ref<Traced> traced_;
};

}  // namespace sw
