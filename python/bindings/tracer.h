// The bindings' side of tracing a Python function. stridewise/_tracing has the rest.
//
// The body gets the program's real Arrays. The tracer watches those that it can reach, and makes
// each an argument of the core's trace when an op first uses it. Only this thread sees that.
#ifndef STRIDEWISE_PYTHON_BINDINGS_TRACER_H_
#define STRIDEWISE_PYTHON_BINDINGS_TRACER_H_

#include <atomic>
#include <exception>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "python/bindings/array.h"

namespace sw::python {

class Tracer;

// A function of the core that holds one trace.
struct Recording {
  Handle<sw_function> function;
  Tracer* tracer = nullptr;  // Only during the first call.
  // Whether the core has dropped the trace, which only the Python body can make again.
  std::atomic<bool> is_dropped = false;
};

class Tracer {
 public:
  // Null unless the calling thread is recording ops.
  static Tracer* Current() { return running_count == 0 ? nullptr : current; }

  // While one exists, the calling thread's ops run at once. It does nothing outside a trace.
  class Pause {
   public:
    explicit Pause(bool pauses = true);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Tracer* tracer_;
  };

  explicit Tracer(const nb::str& name);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() = default;

  // What a view of the array is made of: its placeholder, if it has one.
  sw_view* ViewFor(const Array& array);
  // The same for a recorded op, which settles the trace's device.
  sw_view* OperandFor(const Array& array);
  // Whether the body has made it at once, or has come by it where no name leads.
  bool IsConstant(const Array& array) const;
  // False if the recorded ops will run on another device, as far as can be told yet.
  // The caller then makes a constant there.
  bool MayRunOn(const sw_device* device);

  // As asarray or from_dlpack of another library's array, and as to_device.
  nb::object Convert(bool is_dlpack, nb::handle source, std::optional<sw_dtype> dtype,
                     sw_device* device, std::optional<bool> copy);
  nb::object Move(nb::handle array, sw_device* device);

  bool is_exporting() const { return export_device_ != nullptr; }

  nb::handle trace() const { return trace_; }
  // Where the recorded ops will run, as far as can be told yet; null if nothing tells.
  sw_device* device() const {
    return device_ != nullptr || watched_devices_.empty() ? device_ : watched_devices_.front();
  }

  void NoteDefaultDevice();
  void NoteConstant(int64_t bytes) { recorded_bytes_ += bytes; }
  void NoteStrides() { reads_strides_ = true; }
  bool reads_strides() const { return reads_strides_; }
  // A kernel may run for any time on arrays of any size.
  void NoteKernel() { elements_ = kBriefElements + 1; }
  // Whether the recorded ops are over too soon to release the GIL for.
  bool is_brief() const { return elements_ <= kBriefElements; }
  const std::shared_ptr<Recording>& recording() const { return recording_; }

  // The tracer knows which of its placeholders are alive, so that none is left without values.
  void AddPlaceholder(nb::handle array);
  static void ForgetPlaceholder(const Array& array);

  static void Bind(nb::module_& module);

 private:
  static sw_status* SW_CALL TraceBody(void* recording, const sw_list* arguments, sw_list* results);
  static sw_status* SW_CALL ExportBody(void* tracer, const sw_list* arguments, sw_list* results);
  // Runs Python code with this as the current tracer, and keeps its exception for later.
  template <typename Action>
  sw_status* AsCurrent(const Action& action);
  template <typename Call>
  void WithBody(nb::handle trace, nb::handle body, const Call& call);
  void Run(nb::handle trace, nb::handle body, nb::handle write_back);
  nb::list Explain(nb::handle trace, nb::handle body);
  nb::object Export(nb::handle trace, nb::handle body, const nb::str& name, nb::handle device,
                    nb::handle parameters);
  void CountElements(const Array& array);
  void Watch(const Array& array);
  nb::object AddFloats(const std::vector<double>& values);
  nb::list Placeholders() const;

  static inline thread_local constinit Tracer* current = nullptr;
  // Of the bodies on all threads. It spares eager calls the thread-local, which in a shared library
  // costs a call. Guarded by the GIL.
  static inline constinit int running_count = 0;

  std::shared_ptr<Recording> recording_ = std::make_shared<Recording>();
  // These last only as long as the call that traces.
  nb::handle trace_;
  nb::handle body_;
  nb::list outputs_;
  std::exception_ptr error_;

  // Each watched Array, which the Python side keeps alive, and its placeholder once it has one.
  std::unordered_map<const Array*, nb::object> stand_ins_;
  nb::list inputs_on_host_;
  std::vector<sw_device*> watched_devices_;
  std::vector<const sw_device*> other_devices_;  // Those for which MayRunOn was false.
  sw_device* device_ = nullptr;
  int64_t recorded_bytes_ = 0;
  int64_t elements_ = 0;  // Of all operands and results, counted only a little past kBriefElements.
  sw_device* export_device_ = nullptr;
  bool reads_strides_ = false;
  bool wants_refresh_ = false;
};

// Python would raise a KeyboardInterrupt that came while the ops ran within `effects`, and leave
// the arrays a step ahead of the program's other state. So it is raised after them.
template <typename Effects>
nb::object BeforePendingInterrupt(const Effects& effects) {
  if (PyErr_CheckSignals() == 0) return effects();
  nb::python_error interrupt;
  effects();
  interrupt.restore();
  nb::raise_python_error();
}

// As the two methods of the current tracer, if there is one.
inline sw_view* ViewOf(const Array& array) {
  Tracer* tracer = Tracer::Current();
  return tracer == nullptr ? array.view() : tracer->ViewFor(array);
}
inline sw_view* OperandOf(const Array& array) {
  Tracer* tracer = Tracer::Current();
  return tracer == nullptr ? array.view() : tracer->OperandFor(array);
}

// Whether it is the stand-in for a number that is an input of a trace; see _tracing/numbers.py.
bool IsTracedNumber(nb::handle value);
// The value of such a stand-in, on which the trace then depends. Anything else is unchanged.
nb::object WithoutStandIn(nb::handle value);
// What an op or a kernel takes for such a stand-in: a placeholder, or else the value. An integer
// has a placeholder only if it `may_be_float`.
nb::object OperandOfNumber(nb::handle number, bool may_be_float);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_TRACER_H_
