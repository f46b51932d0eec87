#include "core/compiler/codegen/generic_kernel.h"

#include <atomic>

#include "core/compiler/codegen/clamp_indexes.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/device.h"

namespace sw {
namespace {

// All that a generic kernel may know of a storage.
Storage StandIn(const Storage& storage) {
  return {.bytes = storage.bytes >= kStreamingBytes ? kStreamingBytes : 0,
          .is_aligned = storage.is_aligned};
}

// The emitter passes symbol n as if it were the run-time float n, so the `floats` of its dispatch
// tell which constants each symbol fills.
class GenericKernel : public SharedKernel {
 public:
  GenericKernel(const Device& device, Dispatch emitted)
      : device_(device), pattern_(std::move(emitted)) {
    if (device.traits().speculates_loads()) bounds_ = ClampIndexes(pattern_);
  }
  ~GenericKernel() override { Ref<Executable>::Adopt(executable_.load()); }

  const ir::Kernel& ir() const override { return pattern_.ir; }

  Ref<Executable> Compiled(Device& device, std::string_view name) override {
    if (Executable* known = executable_.load()) return Ref<Executable>::Retain(known);
    Ref<Executable> made = Compile(device, ir(), name);
    Executable* none = nullptr;
    if (executable_.compare_exchange_strong(none, made.get())) made->Retain();
    return made;
  }

  uint64_t bytes() const override { return ExecutableBytes(ir()); }
  const Device* trimmed_with() const override {
    return device_.traits().is_host() ? &device_ : nullptr;
  }

  Dispatch With(const KernelArguments& arguments) {
    Dispatch dispatch{.shared = Ref<SharedKernel>::Retain(this),
                      .bindings = pattern_.bindings,
                      .constants = pattern_.constants,
                      .index_type = pattern_.index_type};
    for (Dispatch::Binding& binding : dispatch.bindings) {
      binding.storage = arguments.storages()[binding.storage];
    }
    for (const auto& [symbol, dtype, offset] : pattern_.floats) {
      const Scalar& number = arguments.number(symbol.index);
      if (const auto* runtime = std::get_if<RuntimeFloat>(&number)) {
        dispatch.floats.push_back({*runtime, dtype, offset});
      } else {
        SetConstant(dispatch.constants, offset, AccumulatorType(dtype), ToBits(number, dtype));
      }
    }
    SetIndexBounds(dispatch, bounds_, arguments.graph_storages());
    return dispatch;
  }

 private:
  const Device& device_;
  Dispatch pattern_;
  std::vector<IndexBound> bounds_;
  // Holds a reference. It is compiled only when a plan needs it, since explaining compiles nothing.
  std::atomic<Executable*> executable_ = nullptr;
};

}  // namespace

ir::Value GenericWriter::Number(Symbol symbol, DType type) {
  if (symbol < kFirstSymbol) return builder().Number(type, static_cast<double>(symbol));
  ir::Value& value = numbers_[{symbol, type}];
  if (!value.exists()) value = ScalarParam(RuntimeFloat{static_cast<int>(symbol)}, type);
  return value;
}

Dispatch internal::GenericDispatch(const DeviceTraits& device, ClassKey& key,
                                   const KernelArguments& arguments,
                                   absl::FunctionRef<Dispatch(std::span<const Storage>)> emit) {
  absl::InlinedVector<Storage, 8> stand_ins;
  for (const int storage : arguments.storages()) {
    const Storage& stand_in = stand_ins.emplace_back(StandIn(arguments.graph_storages()[storage]));
    key.Add(stand_in.bytes != 0, stand_in.is_aligned);
  }
  const auto make = [&] { return MakeRef<GenericKernel>(*device.owner, emit(stand_ins)); };
  return device.owner->kernels().GetOrMake<GenericKernel>(key.bytes(), make)->With(arguments);
}

}  // namespace sw
