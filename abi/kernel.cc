#include "abi/boundary.h"
#include "core/base/findings.h"
#include "core/device/device.h"
#include "core/function/user_kernel.h"

using namespace sw;
using namespace sw::abi;

sw_status* sw_kernel_create(const char* source, const char* entry, sw_function** out_kernel) {
  return Produce(out_kernel, [&] {
    return MakePortableKernel(
        RequiredText(source, "source"),
        entry == nullptr ? std::nullopt : std::optional<std::string_view>(entry));
  });
}

sw_status* sw_kernel_dispatch(sw_function* kernel, sw_queue* queue, const sw_list* arguments,
                              int32_t rank, const int64_t* grid, const int64_t* workgroup) {
  return Guard([&] {
    auto& function = Get<Function>(kernel, "kernel");
    auto* callee = dynamic_cast<UserKernel*>(&function);
    if (callee == nullptr) {
      Fail(SW_WRONG_TYPE, function.name(), " is no kernel; call it with sw_function_call");
    }
    if (rank < 1 || std::cmp_greater(rank, Grid::kMostAxes)) {
      Fail(SW_INVALID_ARGUMENT, function.name(), ": a grid has 1 to 3 sizes, not ", rank);
    }
    Required(grid, "grid");
    const List* list = GetOptional<List>(arguments, "arguments");
    validation::Findings findings;
    callee->Launch(GetOptional<Queue>(queue, "queue"),
                   list == nullptr ? std::span<const Slot>() : list->slots(),
                   {Dims(grid, grid + rank),
                    workgroup == nullptr ? Dims() : Dims(workgroup, workgroup + rank)});
    findings.Throw();
  });
}
