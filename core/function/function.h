// Anything that is called with variant lists: a built-in op or a fused function.
#pragma once

#include <span>
#include <string>

#include "core/list.h"
#include "core/ops/op.h"
#include "core/plan/plan.h"

namespace sw {

class Queue;

struct Call {
  const Queue* queue = nullptr;
  std::span<const Slot> arguments;
  std::span<const Slot> destinations;

  // Null where there is none.
  View* destination(size_t index) const;
};

class Function : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_FUNCTION;

  virtual const char* name() const = 0;
  // Null for a fused function.
  virtual const Op* op() const { return nullptr; }

  std::string Details() const override { return absl::StrCat(" '", name(), "'"); }
  bool lives_for_good() const override { return op() != nullptr; }

  // Recorded instead of run while the thread traces. Failures name the function.
  Results Invoke(const Call& call);
  // Fails unless it is a fused function.
  virtual std::vector<KernelText> Explain(const Call& call);

 protected:
  Function() : Object(kKind) {}

 private:
  virtual Results Dispatch(const Call& call) = 0;
};

// Lives for good.
Function& OpFunction(std::string_view name);

// Runs an op now, even within a trace, for the core's own needs.
Ref<View> RunOp(std::string_view name, const Call& call);

// `deleter` is called when the function is destroyed.
Ref<Function> MakeFusedFunction(std::string name, sw_function_body body, void* user_data,
                                sw_deleter deleter);

}  // namespace sw
