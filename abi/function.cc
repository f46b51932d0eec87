#include "core/function/function.h"

#include "abi/boundary.h"
#include "abi/calls.h"
#include "core/device/device.h"
#include "core/native/native_kernel.h"

using namespace sw;
using namespace sw::abi;

namespace {

void CallFunction(Function& function, sw_queue* queue, const sw_list* arguments,
                  const sw_list* destinations, sw_list* results) {
  CallInto(results, [&] {
    return function.Invoke({GetOptional<Queue>(queue, "queue"), GetSlots(arguments, "arguments"),
                            GetSlots(destinations, "destinations")});
  });
}

// Slots for views that the caller holds throughout the call, which so need no references of their
// own. Those would cost two locked instructions each.
class BorrowedSlots {
 public:
  BorrowedSlots() = default;
  BorrowedSlots(const BorrowedSlots&) = delete;
  BorrowedSlots& operator=(const BorrowedSlots&) = delete;
  ~BorrowedSlots() {
    for (Slot& slot : slots_) {
      if (auto* object = std::get_if<Ref<Object>>(&slot)) object->Detach();
    }
  }

  void Append(View* view) {
    Slot& slot = slots_.emplace_back();
    if (view != nullptr) slot.emplace<Ref<Object>>(Ref<Object>::Adopt(view));
  }
  std::span<const Slot> slots() const { return slots_; }

 private:
  absl::InlinedVector<Slot, 6> slots_;
};

[[gnu::flatten]] Ref<Object> ApplyOp(Function& function, const Queue* queue,
                                     std::span<sw_view* const> arguments, View* destination) {
  const Op* op = function.op();
  if (op == nullptr || op->result_count() != 1 || op->result_kind != SW_KIND_VIEW) {
    Fail(SW_WRONG_TYPE, function.name(), " is no op that gives one array; use sw_function_call");
  }
  BorrowedSlots all;
  for (const sw_view* view : arguments) all.Append(GetOptional<View>(view, "arguments"));
  if (destination != nullptr) all.Append(destination);
  validation::Findings findings;
  Results results = function.Invoke(
      {queue, all.slots().first(arguments.size()), all.slots().subspan(arguments.size())});
  findings.Throw();
  return std::get<Ref<Object>>(std::move(results.front()));
}

uint64_t FlagsOf(const Parameter& parameter) {
  return (parameter.is_variadic ? SW_PARAMETER_FLAG_VARIADIC : 0) |
         (parameter.is_keyword_only ? SW_PARAMETER_FLAG_KEYWORD_ONLY : 0);
}

}  // namespace

sw_status* sw_op_names(sw_list** out_names) {
  return Produce(out_names, [] {
    Ref<List> names = MakeRef<List>();
    for (const Op& op : AllOps()) names->Append(std::string(op.name));
    return names;
  });
}

sw_status* sw_op_find(const char* name, sw_function** out_function) {
  return Produce(out_function,
                 [&] { return Ref<Function>::Retain(&OpFunction(RequiredText(name, "name"))); });
}

sw_status* sw_op_call(const char* name, sw_queue* queue, const sw_list* arguments,
                      const sw_list* destinations, sw_list* results) {
  return Guard([&] {
    CallFunction(OpFunction(RequiredText(name, "name")), queue, arguments, destinations, results);
  });
}

sw_status* sw_op_apply(sw_function* op, sw_queue* queue, int32_t count, sw_view* const* arguments,
                       sw_view* destination, sw_view** out_result) {
  const auto apply = [&] {
    if (count < 0) Fail(SW_INVALID_ARGUMENT, "there cannot be ", count, " arguments");
    CheckData(static_cast<const void*>(arguments), count, "arguments");
    return ApplyOp(Get<Function>(op, "op"), GetOptional<Queue>(queue, "queue"),
                   {arguments, static_cast<size_t>(count)},
                   GetOptional<View>(destination, "destination"));
  };
  return out_result != nullptr ? Produce(out_result, apply) : Guard(apply);
}

sw_status* sw_function_describe(const sw_function* function, sw_function_info* info) {
  return Guard([&] {
    const auto& source = Get<Function>(function, "function");
    const Op* op = source.op();
    const bool is_named = op != nullptr && !op->result_names.empty();
    FillInfo(
        info,
        {.parameter_count = op == nullptr ? -1 : static_cast<int32_t>(op->parameters.size()),
         .name = source.name(),
         .summary = op == nullptr ? "" : op->summary,
         .result_count = op == nullptr ? -1 : op->result_count(),
         .result_kind = op == nullptr ? SW_KIND_NULL : op->result_kind,
         .result_names = is_named ? op->result_names.data() : nullptr,
         .flags =
             op == nullptr || op->takes_destinations() ? 0 : SW_FUNCTION_FLAG_NO_DESTINATIONS});
  });
}

sw_status* sw_function_parameter(const sw_function* function, int32_t index,
                                 sw_parameter_info* info) {
  return Guard([&] {
    const auto& source = Get<Function>(function, "function");
    const Op* op = source.op();
    if (op == nullptr || index < 0 || index >= std::ssize(op->parameters)) {
      Fail(SW_OUT_OF_RANGE, source.name(), " has no parameter ", index);
    }
    const Parameter& parameter = op->parameters[index];
    FillInfo(info, {.type = parameter.type,
                    .name = parameter.name,
                    .default_value = parameter.default_value,
                    .flags = FlagsOf(parameter)});
  });
}

sw_status* sw_function_call(sw_function* function, sw_queue* queue, const sw_list* arguments,
                            const sw_list* destinations, sw_list* results) {
  return Guard([&] {
    CallFunction(Get<Function>(function, "function"), queue, arguments, destinations, results);
  });
}

sw_status* sw_function_explain(sw_function* function, const sw_list* arguments,
                               sw_list** out_kernels) {
  return Produce(out_kernels, [&] {
    const Call call{.arguments = GetSlots(arguments, "arguments")};
    Ref<List> kernels = MakeRef<List>();
    for (const KernelText& text : Get<Function>(function, "function").Explain(call)) {
      Ref<List> kernel = MakeRef<List>();
      const std::string code = text.is_spirv ? native::Disassemble(text.code) : text.code;
      for (const std::string& word : std::initializer_list<std::string>{
               "name", text.name, "summary", text.summary, "ir", text.ir, "code", code}) {
        kernel->Append(word);
      }
      kernels->Append(Ref<Object>(std::move(kernel)));
    }
    return kernels;
  });
}

sw_status* sw_function_fuse(const char* name, sw_function_body body, void* user_data,
                            sw_deleter deleter, sw_function** out_function) {
  return Produce(out_function, [&] {
    return MakeFusedFunction(std::string(RequiredText(name, "name")), Required(body, "body"),
                             user_data, deleter);
  });
}
