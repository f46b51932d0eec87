#include "core/function/control.h"

#include <algorithm>

#include "core/base/interrupt.h"
#include "core/compiler/graph/control.h"
#include "core/device/device.h"
#include "core/function/parsed_call.h"
#include "core/function/trace.h"
#include "core/function/transfers.h"
#include "core/ops/control.h"

namespace sw {
namespace {

using Arrays = std::vector<Ref<View>>;

// Nothing unless the slot holds a real number.
std::optional<double> NumberIn(const Slot& slot) {
  const auto convert = []<typename T>(const T& value) -> std::optional<double> {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value);
    return std::nullopt;
  };
  return std::visit(convert, slot);
}

std::vector<Slot> ToSlots(std::span<const Ref<View>> arrays) {
  return {arrays.begin(), arrays.end()};
}

Slot ToList(const Arrays& arrays) {
  Ref<List> list = MakeRef<List>();
  for (const Ref<View>& array : arrays) list->Append(array);
  return list;
}

ArrayTypes TypesOf(const Arrays& arrays) {
  ArrayTypes types;
  for (const Ref<View>& array : arrays) types.push_back({array->dtype(), array->layout().shape});
  return types;
}

// One call of a loop or a choice.
class ControlCall {
 public:
  ControlCall(const Queue* queue, std::span<const Slot> given) : queue_(queue), device_(queue) {
    for (const Slot& slot : given) {
      const View* view = ObjectIn<View>(slot);
      if (view != nullptr && device_.chosen() == nullptr) device_.Require(view->device());
    }
  }

  Arrays While(const Callback& keep_going, const Callback& body, Arrays state) {
    const Callback test = [&](std::span<const Slot> arguments) {
      Results flags = keep_going(arguments);
      if (flags.size() != 1) Fail(SW_WRONG_TYPE, "keep_going must return one flag");
      return flags;
    };
    if (trace_ != nullptr) {
      return Record("while_loop", {ToList(state)}, state, {&test, &body});
    }
    while (IsTrue(test(ToSlots(state))[0])) state = Step(body, ToSlots(state), state);
    return state;
  }

  Arrays For(const Slot& start, const Slot& stop, const Callback& body, Arrays state) {
    if (trace_ != nullptr) {
      Arrays parameters = state;
      parameters.insert(parameters.begin(), ToArray(int64_t{0}));
      return Record("fori_loop", {start, stop, ToList(state)}, parameters, {&body});
    }
    const int64_t first = ReadBound(start);
    const int64_t end = ReadBound(stop);
    Ref<View> counter = ToArray(first);
    for (int64_t i = first; i < end; ++i) {
      std::vector<Slot> arguments = ToSlots(state);
      arguments.insert(arguments.begin(), counter);
      counter = RunOp("add", {queue_, std::array<Slot, 2>{counter, int64_t{1}}});
      state = Step(body, arguments, state);
    }
    return state;
  }

  Arrays Choose(const Slot& flag, const Callback& if_true, const Callback& if_false) {
    if (trace_ != nullptr && !NumberIn(flag)) {
      return Record("cond", {flag}, {}, {&if_true, &if_false});
    }
    return ToArrays(IsTrue(flag) ? if_true({}) : if_false({}));
  }

  Arrays ToArrays(std::span<const Slot> slots) const {
    Arrays arrays;
    for (const Slot& slot : slots) arrays.push_back(ToArray(slot));
    return arrays;
  }

 private:
  Ref<View> ToArray(const Slot& slot) const {
    View* view = ObjectIn<View>(slot);
    if (view != nullptr && !view->placeholder().is_float && !view->placeholder().is_size) {
      return Ref<View>::Retain(view);
    }
    if (view == nullptr && !NumberIn(slot) && KindOf(slot) != SW_KIND_COMPLEX) {
      Fail(SW_WRONG_TYPE, "its state and results are views and numbers, not ",
           DescribeKind(KindOf(slot)));
    }
    const Slot device = trace_ != nullptr ? Slot() : Ref<Object>::Retain(&device_.Resolve());
    const std::array<Slot, 4> arguments = {MakeRef<List>(), slot, Slot(), device};
    return Ref<View>::Retain(ObjectIn<View>(OpFunction("full").Invoke({queue_, arguments})[0]));
  }

  Arrays Step(const Callback& body, std::span<const Slot> arguments, const Arrays& state) {
    stop_.ThrowIfStopped(StopSource::kLong);
    Arrays next = ToArrays(body(arguments));
    CheckState(TypesOf(state), TypesOf(next));
    return next;
  }

  // Of a number, or of a view of one bool or integer.
  static double ValueOf(const Slot& slot, const char* what) {
    if (const std::optional<double> number = NumberIn(slot)) return *number;
    View* view = ObjectIn<View>(slot);
    if (view == nullptr) {
      Fail(SW_WRONG_TYPE, what, " must be a view or a real number, not ",
           DescribeKind(KindOf(slot)));
    }
    uint64_t bits = 0;
    ReadView(WithValues(*view, "read an array"), &bits, ItemSize(view->dtype()));
    return IntegerAsDouble(bits, view->dtype());
  }

  bool IsTrue(Slot flag) const {
    if (const View* view = ObjectIn<View>(flag)) {
      CheckFlag(view->layout().shape);
      if (view->dtype() != DType::kBool) {
        flag = RunOp("astype", {queue_, std::array<Slot, 2>{flag, DType::kBool}});
      }
    }
    return ValueOf(flag, "the flag") != 0;
  }

  int64_t ReadBound(const Slot& slot) const {
    if (const View* view = ObjectIn<View>(slot)) CheckBound({view->dtype(), view->layout().shape});
    const double bound = ValueOf(slot, "a bound");
    CheckBound(bound, device_.Resolve().traits());
    return static_cast<int64_t>(bound);
  }

  Arrays Record(std::string_view name, const std::vector<Slot>& arguments, const Arrays& parameters,
                std::initializer_list<const Callback*> callbacks) const {
    const Op& op = *std::ranges::find(ControlOps(), name, &Op::name);
    ParsedCall parsed(op, {queue_, arguments}, trace_->device(), /*keeps_floats=*/true);
    // The arrays choose the device before the regions need one.
    for (View* operand : parsed.arrays) trace_->ValueOf(*operand);
    Views like;
    for (const Ref<View>& parameter : parameters) like.push_back(parameter.get());
    std::vector<program::Region> regions;
    for (const Callback* callback : callbacks) {
      regions.push_back(trace_->RecordRegion(like, [&](std::span<const Ref<View>> given) {
        return ToArrays((*callback)(ToSlots(given)));
      }));
    }
    return trace_->Record(op, std::move(parsed.attributes), parsed.arrays, {}, std::move(regions));
  }

  Trace* const trace_ = Trace::Current();
  const Queue* const queue_;
  DeviceChoice device_;  // for the arrays that numbers become outside a trace
  StopSource stop_;
};

template <typename Run>
Results Named(const char* name, const Run& run) {
  try {
    const Arrays arrays = run();
    return {arrays.begin(), arrays.end()};
  } catch (const Error& error) {
    Fail(error.code(), name, ": ", error.what());
  }
}

}  // namespace

Results WhileLoop(const Queue* queue, const Callback& keep_going, const Callback& body,
                  std::span<const Slot> state) {
  return Named("while_loop", [&] {
    ControlCall call(queue, state);
    return call.While(keep_going, body, call.ToArrays(state));
  });
}

Results ForiLoop(const Queue* queue, const Slot& start, const Slot& stop, const Callback& body,
                 std::span<const Slot> state) {
  return Named("fori_loop", [&] {
    std::vector<Slot> given(state.begin(), state.end());
    given.insert(given.end(), {start, stop});
    ControlCall call(queue, given);
    return call.For(start, stop, body, call.ToArrays(state));
  });
}

Results Cond(const Queue* queue, const Slot& flag, const Callback& if_true,
             const Callback& if_false) {
  return Named("cond",
               [&] { return ControlCall(queue, {&flag, 1}).Choose(flag, if_true, if_false); });
}

Results CallControlOp(const Op& op, std::span<const Slot> arguments,
                      std::span<const Callback> regions) {
  const std::string_view name = op.name;
  const size_t region_count = name == "fori_loop" ? 1 : 2;
  if (arguments.size() != op.parameters.size() || regions.size() != region_count) {
    Fail(SW_INVALID_ARGUMENT, name, " takes ", op.parameters.size(), " arguments and ",
         region_count, " regions");
  }
  if (name == "cond") return Cond(nullptr, arguments[0], regions[0], regions[1]);
  const List* state = ObjectIn<List>(arguments.back());
  if (state == nullptr) Fail(SW_WRONG_TYPE, name, ": the state must be a list");
  if (name == "while_loop") return WhileLoop(nullptr, regions[0], regions[1], state->slots());
  return ForiLoop(nullptr, arguments[0], arguments[1], regions[0], state->slots());
}

}  // namespace sw
