// A kernel of the user's, and how a call of it is checked, cached, traced and run. What the kernel
// does is up to a subclass, which adds it to a graph.
#pragma once

#include <span>
#include <string>

#include "core/base/cache.h"
#include "core/function/function.h"
#include "core/language/launch.h"
#include "core/program/attributes.h"

namespace sw {

class UserKernel : public Function {
 public:
  const char* name() const override { return name_.c_str(); }
  // Its text, if that is in the kernel language.
  virtual std::optional<std::string_view> source() const { return std::nullopt; }

  // Recorded instead of run while the thread traces. Failures name the kernel.
  void Launch(const Queue* queue, std::span<const Slot> arguments, const Grid& grid);

 protected:
  explicit UserKernel(std::string name);

 private:
  // The grid suits the device, but may be empty. Floats may be constants or RuntimeFloats.
  virtual void Build(Graph& graph, std::span<const Operand> arguments, const Grid& grid) const = 0;

  // Whether it is machine code of the host's, which no exported program may hold.
  virtual bool is_host_code() const { return false; }

  // Takes the grid and the workgroup, as lists, before the kernel's own arguments.
  Results Dispatch(const Call& call) override;
  void Run(const Queue* queue, std::span<const Slot> arguments, const Grid& grid);
  // `attributes` and `operands` have the grid and the workgroup so far.
  void Record(const Queue* queue, std::span<const Slot> arguments, Attributes attributes,
              Views operands);
  Operands BuildLaunch(const OpCall& call) const;
  void CheckAndBuild(Graph& graph, std::span<const Operand> arguments, const Grid& grid) const;

  const std::string name_;
  // How a program launches it: the grid, the workgroup, and then the arguments.
  const Op launch_;
  Cache plans_{{.entries = 256, .bytes = 64 << 20}};
};

// From text in the kernel language. Without an entry name, the last function is the kernel.
Ref<UserKernel> MakePortableKernel(std::string_view source, std::optional<std::string_view> entry);

}  // namespace sw
