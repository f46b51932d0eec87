#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string_view>

#include "python/bindings/pytorch.h"
#include "python/bindings/support.h"

namespace sw::python {
namespace {

bool IsPytorchImported() {
  return PyDict_GetItemString(PyImport_GetModuleDict(), "torch") != nullptr;
}

// dladdr searches a whole symbol table, so its answers are kept. Few places ask for a buffer.
bool IsPytorchCode(void* address) {
  static auto* const answers = new std::map<void*, bool>();  // guarded by the GIL
  const auto [answer, is_new] = answers->try_emplace(address, false);
  if (Dl_info library; is_new && dladdr(address, &library) != 0) {
    answer->second = std::string_view(library.dli_fname).ends_with("libtorch_python.so");
  }
  return answer->second;
}

}  // namespace

bool IsPytorchAskingForBuffer() {
  if (!IsPytorchImported()) return false;
  // This function, the slot, PyObject_GetBuffer unless it made a tail call, and the consumer.
  std::array<void*, 4> frames{};
  const int count = backtrace(frames.data(), frames.size());
  return std::ranges::any_of(std::span(frames).first(count), IsPytorchCode);
}

bool IsPytorchAskingForCapsule() {
  if (!IsPytorchImported()) return false;
  const nb::handle method(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  const nb::object caller = method.is_valid() ? method.attr("f_back") : nb::none();
  return !caller.is_none() &&
         caller.attr("f_globals").attr("get")("__name__").equal(nb::str("torch.utils.dlpack"));
}

}  // namespace sw::python
