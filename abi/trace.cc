#include "core/function/trace.h"

#include "abi/boundary.h"
#include "stridewise/trace.h"

using namespace sw;
using namespace sw::abi;

namespace {

Trace& Require(Trace* trace) {
  if (trace == nullptr) Fail(SW_INVALID_STATE, "the thread is not tracing a fused function");
  return *trace;
}

}  // namespace

sw_status* sw_trace_add_view(sw_view* view, sw_view** out_placeholder) {
  return Produce(out_placeholder,
                 [&] { return Require(Trace::Current()).AddArray(Get<View>(view, "view")); });
}

sw_status* sw_trace_add_floats(int32_t count, const double* values, sw_view** out_placeholder) {
  return Produce(out_placeholder, [&] {
    if (count != 1 && count != 2) Fail(SW_INVALID_ARGUMENT, "count must be 1 or 2, not ", count);
    CheckData(values, count, "values");
    Trace& trace = Require(Trace::Current());
    return count == 1 ? trace.AddFloat(values[0]) : trace.AddComplex({values[0], values[1]});
  });
}

sw_status* sw_trace_set_paused(int32_t paused) {
  return Guard([&] { Require(Trace::Innermost()).set_paused(paused != 0); });
}
