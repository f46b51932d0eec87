// Runs the replay program of one trace: its guards, the recorded ops, and then its effects.
//
// A step is a tuple of an opcode and operands. An operand names a register (from 0 up) or a
// constant (from -1 down). Register 0 holds the positional arguments and 1 the keywords, and each
// result takes the next register. The first constant is MISSING.
//
//   Loads    item d k, attribute o name   the value, or MISSING
//            dict o                       the instance's __dict__
//            call f x...                  the result
//   Guards   is a b, equal a b, type a t  equal also wants one type, and floats of the same bits
//            keys d tuple                 the dict has these keys, in this order
//            contents c pattern           the items equal the pattern's; loads those that are
//            MISSING array a signature            see Array::Signature distinct x... no two are the
//            same object
//   Run      run x...                     calls the core with these arrays and floats
//   Effects  output index role            an array that the run has given; both are plain numbers
//            make_tuple, make_list, make_dict x...
//            return x
//
// Before the run, an exception counts as a guard that fails: the body will raise it in its place.
#ifndef STRIDEWISE_PYTHON_BINDINGS_REPLAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_REPLAY_H_

#include <memory>
#include <span>
#include <vector>

#include "python/bindings/tracer.h"

namespace sw::python {

class Replay {
 public:
  // Only a call with the same `fingerprint` is tried. `size` estimates the bytes that this holds.
  Replay(const Tracer& tracer, const nb::list& steps, nb::tuple constants, size_t register_count,
         int64_t fingerprint, int64_t size);

  int64_t fingerprint() const { return fingerprint_; }
  bool is_dropped() const { return recording_->is_dropped; }
  // Null if the call does not fit this trace. `keywords` is a dict or None.
  nb::object TryCall(nb::handle positional, nb::handle keywords) const;

  static void Bind(nb::module_& module);

 private:
  enum class Opcode : uint8_t;
  struct Step {
    Opcode opcode;
    std::vector<int32_t> operands;
  };
  class Frame;

  static Opcode ParseOpcode(nb::handle name);
  static int Traverse(PyObject* self, visitproc visit, void* arg);

  std::shared_ptr<Recording> recording_;
  std::vector<Step> guards_;
  std::vector<int32_t> inputs_;
  std::vector<Step> effects_;
  nb::tuple constant_owner_;
  std::vector<PyObject*> constants_;
  size_t register_count_;
  bool guards_strides_;
  bool is_brief_;
  int64_t fingerprint_;
  int64_t size_;
};

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_REPLAY_H_
