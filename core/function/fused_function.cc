// Fused functions: a trace for each signature.

#include "core/device/device.h"
#include "core/function/captures.h"
#include "core/function/traced.h"

namespace sw {
namespace {

constexpr Cache::Limits kTracesKept = {.entries = 256, .bytes = 256 << 20};
constexpr size_t kPlansKept = 32;

// The inputs of one call, and the key of its trace.
struct Signature : Inputs {
  explicit Signature(const Call& call) : Inputs(call.queue) {
    CheckSlots(call.arguments);
    Add(call.arguments);
    key.AddPointer(device.chosen());
  }

  void Add(std::span<const Slot> slots) {
    key.Add(std::ssize(slots));
    for (const Slot& slot : slots) {
      key.Add(KindOf(slot));
      if (const List* list = ObjectIn<List>(slot)) {
        Add(list->slots());
      } else {
        AddLeaf(slot);
      }
    }
  }

  void AddLeaf(const Slot& slot) {
    switch (KindOf(slot)) {
      case SW_KIND_NULL: return;
      case SW_KIND_BOOL: return key.Add(std::get<bool>(slot) ? 1 : 0);
      case SW_KIND_INT64: return key.Add(std::get<int64_t>(slot));
      case SW_KIND_UINT64: return key.Add(static_cast<int64_t>(std::get<uint64_t>(slot)));
      case SW_KIND_FLOAT64: return floats.push_back(std::get<double>(slot));
      case SW_KIND_COMPLEX: return key.Add(std::get<Complex>(slot));
      case SW_KIND_STRING: return key.Add(std::get<std::string>(slot));
      case SW_KIND_DTYPE: return key.Add(static_cast<int64_t>(std::get<DType>(slot)));
      case SW_KIND_DEVICE: return key.AddPointer(ObjectIn<Device>(slot));
      case SW_KIND_VIEW: return key.AddType(AddArray(*ObjectIn<View>(slot)));
      default: Fail(SW_WRONG_TYPE, "a fused function cannot take ", DescribeKind(KindOf(slot)));
    }
  }

  Key key;
};

class FusedFunction : public Function {
 public:
  FusedFunction(std::string name, sw_function_body body, void* user_data, sw_deleter deleter)
      : name_(std::move(name)), body_(body), user_data_(user_data), deleter_(deleter) {}
  ~FusedFunction() override {
    if (deleter_ != nullptr) deleter_(user_data_);
  }

  const char* name() const override { return name_.c_str(); }

  std::vector<KernelText> Explain(const Call& call) override {
    CheckNotTracing("explain a function");
    return WithTrace(call, [&](const Traced& traced, Signature& signature) {
      return traced.Explain(call, signature);
    });
  }

 private:
  // Calls `use` with the call's trace and its signature, to which the body may have added
  // arguments.
  template <typename Use>
  std::invoke_result_t<Use, Traced&, Signature&> WithTrace(const Call& call, const Use& use) {
    Signature given(call);
    if (const Ref<Traced> found = traces_.Get<Traced>(given.key.bytes())) return use(*found, given);
    std::vector<Slot> arguments(call.arguments.begin(), call.arguments.end());
    Ref<Traced> traced = TraceBody(given.device, arguments);
    CountCapturedBytes(traced);
    Signature whole({call.queue, arguments});
    traces_.Insert(whole.key.bytes(), traced);
    return use(*traced, whole);
  }

  // The older traces are counted again, since the program may have let go of what they captured.
  void CountCapturedBytes(const Ref<Traced>& newest) {
    std::vector<Ref<Cached>> traces = traces_.Values();
    traces.insert(traces.begin(), newest);
    std::vector<const program::Program*> programs;
    programs.reserve(traces.size());
    for (const Ref<Cached>& trace : traces)
      programs.push_back(&static_cast<Traced&>(*trace).program());
    const std::vector<uint64_t> bytes = BytesKeptAlive(programs);
    for (size_t i = 0; i < traces.size(); ++i) {
      static_cast<Traced&>(*traces[i]).set_captured_bytes(bytes[i]);
    }
    traces_.Recount();
  }

  Results Dispatch(const Call& call) override {
    // Within another function's trace, the body simply becomes part of that.
    if (Trace* trace = Trace::Current()) {
      const Ref<List> returned = CallBody(body_, user_data_, call.arguments);
      return RecordDestinations(call, {returned->slots().begin(), returned->slots().end()}, *trace);
    }
    return WithTrace(call, [&](Traced& traced, Signature& signature) {
      return traced.Run(call, signature, name(), [&] { traces_.Recount(); });
    });
  }

  // Appends the arguments that the body adds.
  Ref<Traced> TraceBody(DeviceChoice device, std::vector<Slot>& arguments) {
    const DefaultFloatEnvironment environment;
    Trace trace(device);
    std::vector<Slot> placeholders;
    placeholders.reserve(arguments.size());
    for (const Slot& argument : arguments) {
      placeholders.push_back(MapLeaves(argument, [&](const Slot& slot) -> Slot {
        if (View* view = ObjectIn<View>(slot)) return trace.AddArray(*view);
        const auto* value = std::get_if<double>(&slot);
        return value != nullptr ? trace.AddFloat(*value) : slot;
      }));
    }
    const auto given = std::ssize(trace.arguments());
    const Ref<List> results = CallBody(body_, user_data_, placeholders);
    arguments.insert(arguments.end(), trace.arguments().begin() + given, trace.arguments().end());
    return MakeRef<Traced>(trace, results->slots(), kPlansKept);
  }

  const std::string name_;
  const sw_function_body body_;
  void* const user_data_;
  const sw_deleter deleter_;
  Cache traces_{kTracesKept};
};

}  // namespace

Ref<Function> MakeFusedFunction(std::string name, sw_function_body body, void* user_data,
                                sw_deleter deleter) {
  return MakeRef<FusedFunction>(std::move(name), body, user_data, deleter);
}

}  // namespace sw
