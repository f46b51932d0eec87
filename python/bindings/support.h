// What every binding needs: owned handles, statuses as exceptions, and the GIL.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SUPPORT_H_
#define STRIDEWISE_PYTHON_BINDINGS_SUPPORT_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "stridewise/stridewise.h"

namespace sw::python {

namespace nb = nanobind;

// One reference to a handle of the C interface.
template <typename T>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != nullptr) sw_release(handle_);
  }

  T* get() const { return handle_; }
  // For the `out_` parameter of a call. The handle must be empty.
  T** out() { return &handle_; }

 private:
  T* handle_ = nullptr;
};

// Raises `type` with a message in the format of PyErr_Format.
template <typename... Values>
[[noreturn]] void Raise(PyObject* type, const char* format, Values... values) {
  PyErr_Format(type, format, values...);
  nb::raise_python_error();
}

// Releases `status` and raises its message as `type`, or else as its code's usual exception.
[[noreturn]] void RaiseStatus(sw_status* status, PyObject* type = nullptr);

inline void Check(sw_status* status) {
  if (status != nullptr) RaiseStatus(status);
}

// Takes the result of a Python C API call, which is null if that raised.
inline nb::object Own(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

// Runs the conversion of an argument, and says in its TypeError whose argument that is.
template <typename Convert>
auto Converted(const char* function, const char* parameter, Convert convert) {
  try {
    return convert();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    Raise(PyExc_TypeError, "%s: %s: %S", function, parameter, error.value().ptr());
  }
}

// Within a catch block: makes the C++ exception the current Python one.
void SetPythonError() noexcept;

// Runs the body of a type slot, which Python calls without nanobind's exception handling.
template <typename Body>
PyObject* Guarded(Body body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    SetPythonError();
    return nullptr;
  }
}

template <typename Function>
PyType_Slot Slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

// Holds the GIL on any thread.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

void RestoreThread(PyThreadState* thread);

// Makes the library's long calls run Python's signal handlers, within WithoutGil. If one raises,
// the call fails with SW_INTERRUPTED, for which RaiseStatus raises the handler's exception.
void InstallInterruptCheck();

// Calls that come by other ways, as through ctypes, count as none: they could not raise that
// exception.
enum class CallState : uint8_t { kNone, kWithGil, kWithoutGil };
inline thread_local constinit CallState call_state = CallState::kNone;

// Makes a call of the C interface, letting other threads run meanwhile if `release` is set.
template <typename Call>
sw_status* WithoutGil(Call call, bool release = true) {
  const CallState outer =
      std::exchange(call_state, release ? CallState::kWithoutGil : CallState::kWithGil);
  PyThreadState* thread = release ? PyEval_SaveThread() : nullptr;
  sw_status* status = call();
  if (release) RestoreThread(thread);
  call_state = outer;
  return status;
}

// The text of a str, valid while that is.
const char* ToUtf8(nb::handle text);
// Any object with __index__.
int64_t ToInt64(nb::handle value);
// An integer, or a sequence of them.
std::vector<int64_t> ToIntegers(nb::handle value);

// An attribute of NumPy if the program has imported that, and otherwise null.
nb::object LoadedNumpy(const char* attribute);
bool IsNumpyScalar(nb::handle value);
// The dtype of a NumPy scalar of exactly float64, float32, int64 or int32, and otherwise 0. It is
// quick, and knows of NumPy only once IsNumpyScalar has found it.
sw_dtype CommonNumpyDType(nb::handle value);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SUPPORT_H_
