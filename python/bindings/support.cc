#include "python/bindings/support.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <exception>
#include <new>
#include <thread>

namespace sw::python {
namespace {

// Python defines the class, and its module keeps it alive.
PyObject* LinAlgError() {
  return nb::module_::import_("stridewise.linalg._errors").attr("LinAlgError").ptr();
}

PyObject* ExceptionFor(sw_code code) {
  switch (code) {
    case SW_INVALID_ARGUMENT:
    case SW_NOT_FOUND:
    case SW_READ_ONLY: return PyExc_ValueError;
    case SW_WRONG_TYPE: return PyExc_TypeError;
    case SW_OUT_OF_RANGE: return PyExc_IndexError;
    case SW_OVERFLOW: return PyExc_OverflowError;
    case SW_UNSUPPORTED: return PyExc_NotImplementedError;
    case SW_OUT_OF_MEMORY: return PyExc_MemoryError;
    case SW_TIMEOUT: return PyExc_TimeoutError;
    case SW_IO_ERROR: return PyExc_OSError;
    case SW_INTERRUPTED: return PyExc_InterruptedError;
    case SW_LINALG_ERROR: return LinAlgError();
    // Among them SW_VALIDATION_FAILED, which no handler of bad input should swallow.
    default: return PyExc_RuntimeError;
  }
}

[[noreturn]] void Park() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
// stack, which aborts the process at the first noexcept frame. This stops the thread instead.
class ParkIfUnwound {
 public:
  ParkIfUnwound() = default;
  ParkIfUnwound(const ParkIfUnwound&) = delete;
  ParkIfUnwound& operator=(const ParkIfUnwound&) = delete;
  ~ParkIfUnwound() {
    if (!dismissed_) Park();
  }
  void Dismiss() { dismissed_ = true; }

 private:
  bool dismissed_ = false;
};

// What a signal handler raised, kept aside while the call unwinds: deleters may run Python code.
thread_local PyObject* interruption = nullptr;

// The only one on which Python runs handlers; no thread until that is known.
std::atomic<std::thread::id> main_thread;

bool MayRunHandlers() {
  const std::thread::id known = main_thread;
  return known == std::thread::id() || known == std::this_thread::get_id();
}

int32_t SW_CALL RunSignalHandlers(void* /*user_data*/) {
  // A daemon thread may wait for longer than the interpreter lives.
  if (call_state == CallState::kNone || Py_IsInitialized() == 0) return 0;
  // Other threads' work need not stand still while they wait for the GIL.
  if (call_state == CallState::kWithoutGil && !MayRunHandlers()) return 0;
  const WithGil gil;
  // A call that seemed brief has kept the GIL, and may be waiting for another Python thread.
  if (call_state == CallState::kWithGil) RestoreThread(PyEval_SaveThread());
  if (PyErr_CheckSignals() == 0) return 0;
  Py_XDECREF(std::exchange(interruption, PyErr_GetRaisedException()));
  return 1;
}

}  // namespace

void InstallInterruptCheck() {
  sw_set_interrupt_check(RunSignalHandlers, nullptr);
  Py_AtExit([] { sw_set_interrupt_check(nullptr, nullptr); });
  // Pending calls too run only on the main thread, which in a child is the one that forked.
  Py_AddPendingCall(
      [](void* /*unused*/) {
        main_thread = std::this_thread::get_id();
        return 0;
      },
      nullptr);
  pthread_atfork(nullptr, nullptr, [] { main_thread = std::this_thread::get_id(); });
}

void RaiseStatus(sw_status* status, PyObject* type) {
  if (sw_status_code(status) == SW_INTERRUPTED && interruption != nullptr) {
    sw_status_release(status);
    PyErr_SetRaisedException(std::exchange(interruption, nullptr));
    nb::raise_python_error();
  }
  PyErr_Format(type != nullptr ? type : ExceptionFor(sw_status_code(status)), "%s",
               sw_status_message(status));
  sw_status_release(status);
  nb::raise_python_error();
}

void SetPythonError() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

WithGil::WithGil() {
  ParkIfUnwound park;
  // A daemon thread that has outlived the interpreter would crash by asking.
  if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) Park();
  state_ = PyGILState_Ensure();
  park.Dismiss();
}

void RestoreThread(PyThreadState* thread) {
  ParkIfUnwound park;
  PyEval_RestoreThread(thread);
  park.Dismiss();
}

const char* ToUtf8(nb::handle text) {
  Py_ssize_t size = 0;
  const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (utf8 == nullptr) nb::raise_python_error();
  if (std::strlen(utf8) != static_cast<size_t>(size)) {
    Raise(PyExc_ValueError, "the string %R holds a zero byte", text.ptr());
  }
  return utf8;
}

int64_t ToInt64(nb::handle value) {
  const int64_t result = PyLong_AsLongLong(value.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return result;
}

std::vector<int64_t> ToIntegers(nb::handle value) {
  if (PySequence_Check(value.ptr()) == 0) return {ToInt64(value)};
  std::vector<int64_t> integers;
  for (const nb::handle item : value) integers.push_back(ToInt64(item));
  return integers;
}

nb::object LoadedNumpy(const char* attribute) {
  PyObject* numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
  return numpy != nullptr ? nb::getattr(numpy, attribute, nb::handle()) : nb::object();
}

namespace {

struct ScalarType {
  const char* name;
  sw_dtype dtype;
  PyObject* type = nullptr;
};

// These are held for good once NumPy has been found. Guarded by the GIL.
PyObject* generic_type = nullptr;
std::array<ScalarType, 4> common_types = {
    {{"float64", SW_FLOAT64}, {"float32", SW_FLOAT32}, {"int64", SW_INT64}, {"int32", SW_INT32}}};

}  // namespace

bool IsNumpyScalar(nb::handle value) {
  if (generic_type == nullptr) {
    generic_type = LoadedNumpy("generic").release().ptr();
    if (generic_type == nullptr) return false;
    for (ScalarType& each : common_types) each.type = LoadedNumpy(each.name).release().ptr();
  }
  return CommonNumpyDType(value) != 0 || nb::isinstance(value, generic_type);
}

sw_dtype CommonNumpyDType(nb::handle value) {
  for (const ScalarType& each : common_types) {
    if (value.type().is(each.type)) return each.dtype;
  }
  return 0;
}

}  // namespace sw::python
