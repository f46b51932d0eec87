// Dispatches of ordinary C++ functions, for the few algorithms that the CPU does its own way.
//
//   void Reverse(const Rows& rows, void* const* bindings, int64_t row);
//   return HostRoutine(Reverse, Rows{...}, {{x.storage, SW_ACCESS_WRITE}}, row_count, cost);
#pragma once

#include <memory>

#include "core/compiler/codegen/dispatch.h"
#include "stridewise/plugin.h"

namespace sw {

// Runs one workgroup; different ones may run at the same time. Each binding is the address of its
// storage's first byte. It may throw std::bad_alloc. If it can take long, see host_polling.h.
template <typename Arguments>
using HostFunction = void (*)(const Arguments& arguments, void* const* bindings, int64_t group);

// The general form, for a routine that has constants or calls kernels.
class HostWork {
 public:
  virtual ~HostWork() = default;
  // Called once, before any Run.
  virtual void Load(Device& /*device*/) {}
  virtual void Run(const sw_host_dispatch& dispatch, int64_t group) const = 0;
};

// Only for devices whose format is SW_FORMAT_HOST. The outline has all but the code. Its first
// constant is the number of the first workgroup.
Dispatch HostRoutine(std::shared_ptr<HostWork> work, Dispatch outline);

// An executable that calls `run` with `context`, which it keeps alive.
Ref<Executable> HostExecutable(Device& device, decltype(sw_host_function::run) run,
                               const std::shared_ptr<void>& context, uint32_t binding_count,
                               uint32_t constant_bytes, const char* name = nullptr);

// Runs a kernel of one workgroup within a routine.
void RunInRoutine(const Executable& kernel, void* const* bindings, const void* constants);

// `cost` is as in Dispatch.
template <typename Arguments>
Dispatch HostRoutine(HostFunction<Arguments> function, const Arguments& arguments,
                     std::vector<Dispatch::Binding> bindings, int64_t group_count, double cost) {
  class Call : public HostWork {
   public:
    Call(HostFunction<Arguments> function, const Arguments& arguments)
        : function_(function), arguments_(arguments) {}
    void Run(const sw_host_dispatch& dispatch, int64_t group) const override {
      function_(arguments_, dispatch.bindings, group);
    }

   private:
    HostFunction<Arguments> function_;
    Arguments arguments_;
  };
  Dispatch outline{.constants = {0}, .group_count = group_count, .cost = cost};
  outline.bindings = std::move(bindings);
  return HostRoutine(std::make_shared<Call>(function, arguments), std::move(outline));
}

}  // namespace sw
