// Python values as the argument list of one call of an op, converted as its parameters ask.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ARGUMENTS_H_
#define STRIDEWISE_PYTHON_BINDINGS_ARGUMENTS_H_

#include <algorithm>
#include <optional>
#include <span>

#include "python/bindings/array.h"
#include "python/bindings/call.h"
#include "python/bindings/list.h"

namespace sw::python {

// A bound on the elements that a call touches.
class Work {
 public:
  // The array must outlive the next call of this.
  void Add(const Array& array) {
    on_host_ = on_host_ && array.on_host();
    // Different shapes may broadcast against each other.
    const auto same = [](int64_t a, int64_t b) { return a == b; };  // quicker than memcmp
    if (last_ == nullptr || !std::ranges::equal(last_->shape(), array.shape(), same)) {
      elements_ *= static_cast<double>(std::max<int64_t>(array.size(), 1));
    }
    last_ = &array;
  }
  // Null if there is none.
  const Array* last() const { return last_; }
  // Whether the call is too short to release the GIL for.
  bool is_brief() const { return last_ != nullptr && on_host_ && elements_ <= kBriefElements; }

 private:
  const Array* last_ = nullptr;
  double elements_ = 1;
  bool on_host_ = true;
};

class Arguments {
 public:
  // `out` is an Array, or null.
  Arguments(const Op& op, std::span<PyObject* const> values, nb::handle out);

  sw_list* list() const { return list_.get(); }
  bool has_placed_array() const { return work_.last() != nullptr; }
  bool is_brief() const { return work_.is_brief(); }

 private:
  using Appender = void (Arguments::*)(sw_list*, nb::handle);

  void Append(nb::handle value);
  void AppendNone(nb::handle value);
  void AppendList(sw_list* list, nb::handle items, Appender append, const char* wanted);
  void AppendBool(sw_list* list, nb::handle value);
  void AppendInteger(sw_list* list, nb::handle value);
  void AppendIntegers(sw_list* list, nb::handle value);
  void AppendNumber(sw_list* list, nb::handle value);
  void AppendOperand(sw_list* list, nb::handle value);
  std::optional<double> AsRunTimeFloat(nb::handle value) const;
  void AppendArray(sw_list* list, nb::handle value);
  void AppendIndex(sw_list* list, nb::handle value);
  void AppendAny(sw_list* list, nb::handle value);

  // A placeless scalar, fit to meet the call's other arrays.
  nb::object Placed(nb::handle scalar) const;
  bool ComputesInFloats() const;
  // Where the call runs; null for the default device.
  sw_device* TargetDevice() const;
  [[noreturn]] void Refuse(nb::handle value, const char* wanted) const;

  const Op& op_;
  std::span<PyObject* const> values_;
  nb::handle out_;
  ScratchList list_;
  const sw_parameter_info* parameter_ = nullptr;  // The one being converted.
  int depth_ = 0;
  nb::object last_item_;  // Keeps the last array of `work_` alive if it came from a sequence.
  Work work_;
};

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ARGUMENTS_H_
