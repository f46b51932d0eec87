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

View& GetSize(sw_view* handle, const char* name) {
  auto& view = Get<View>(handle, name);
  if (!view.placeholder().is_size) Fail(SW_WRONG_TYPE, "'", name, "' is not a size");
  return view;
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

sw_status* sw_trace_label_results(const sw_list* names, const char* structure) {
  return Guard([&] {
    Trace::Labels labels{.structure = std::string(RequiredText(structure, "structure"))};
    const auto& list = Get<List>(names, "names");
    for (int64_t i = 0; i < list.size(); ++i) {
      labels.names.push_back(std::get<std::string>(list.At(i, SW_KIND_STRING)));
    }
    Require(Trace::Innermost()).labels() = std::move(labels);
  });
}

sw_status* sw_trace_assume_equal(sw_view* a, sw_view* b, int32_t* out_is_equal) {
  return Answer(out_is_equal, [&] {
    return Require(Trace::Innermost()).AssumeEqual(GetSize(a, "a"), GetSize(b, "b")) ? 1 : 0;
  });
}

sw_status* sw_trace_describe_size(sw_view* size, sw_list** out_text) {
  return Produce(out_text, [&] {
    Ref<List> text = MakeRef<List>();
    text->Append(Require(Trace::Innermost()).SizeText(GetSize(size, "size")));
    return text;
  });
}
