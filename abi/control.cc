#include "core/function/control.h"

#include "abi/boundary.h"
#include "abi/calls.h"
#include "core/device/device.h"

using namespace sw;
using namespace sw::abi;

namespace {

// The callback gets `operands` after what it is called with.
Callback ToCallback(sw_function_body body, const char* name, void* user_data,
                    std::vector<Slot> operands = {}) {
  Required(body, name);
  return [=, operands = std::move(operands)](std::span<const Slot> given) {
    const Ref<List> arguments = MakeRef<List>();
    for (const Slot& slot : given) arguments->Append(slot);
    for (const Slot& slot : operands) arguments->Append(slot);
    const Ref<List> results = MakeRef<List>();
    ThrowIfFailed(
        body(user_data, ToHandle<sw_list>(arguments.get()), ToHandle<sw_list>(results.get())));
    return Results(results->slots().begin(), results->slots().end());
  };
}

}  // namespace

sw_status* sw_while_loop(sw_queue* queue, sw_function_body keep_going, sw_function_body body,
                         void* user_data, const sw_list* state, sw_list* results) {
  return Guard([&] {
    CallInto(results, [&] {
      return WhileLoop(GetOptional<Queue>(queue, "queue"),
                       ToCallback(keep_going, "keep_going", user_data),
                       ToCallback(body, "body", user_data), GetSlots(state, "state"));
    });
  });
}

sw_status* sw_fori_loop(sw_queue* queue, const sw_list* bounds, sw_function_body body,
                        void* user_data, const sw_list* state, sw_list* results) {
  return Guard([&] {
    const std::span<const Slot> ends = Get<List>(bounds, "bounds").slots();
    if (ends.size() != 2) Fail(SW_INVALID_ARGUMENT, "'bounds' must hold a start and a stop");
    CallInto(results, [&] {
      return ForiLoop(GetOptional<Queue>(queue, "queue"), ends[0], ends[1],
                      ToCallback(body, "body", user_data), GetSlots(state, "state"));
    });
  });
}

sw_status* sw_cond(sw_queue* queue, sw_function_body if_true, sw_function_body if_false,
                   void* user_data, const sw_list* arguments, sw_list* results) {
  return Guard([&] {
    const std::span<const Slot> given = Get<List>(arguments, "arguments").slots();
    if (given.empty()) Fail(SW_INVALID_ARGUMENT, "'arguments' must begin with the flag");
    const std::vector<Slot> operands(given.begin() + 1, given.end());
    CallInto(results, [&] {
      return Cond(GetOptional<Queue>(queue, "queue"), given[0],
                  ToCallback(if_true, "if_true", user_data, operands),
                  ToCallback(if_false, "if_false", user_data, operands));
    });
  });
}
