#include "core/base/status.h"

#include <memory>
#include <new>
#include <string>

#include "core/base/error.h"
#include "core/base/ledger.h"

struct sw_status {
  sw_code code;
  std::string message;
};

namespace sw {
namespace {

// Its message is empty so that it needs no memory; MessageOf supplies the text.
sw_status* OutOfMemory() noexcept {
  alignas(sw_status) static char storage[sizeof(sw_status)];
  static auto* const status = new (storage) sw_status{SW_OUT_OF_MEMORY, {}};
  return status;
}

// Made as the library loads, since a copy of it needs no memory. Never destroyed.
const Error& out_of_memory = *new Error(SW_OUT_OF_MEMORY, "out of host memory");

}  // namespace

sw_status* MakeStatus(sw_code code, std::string_view message) noexcept {
  try {
    auto status = std::make_unique<sw_status>(sw_status{code, std::string(message)});
    if (MayValidate()) validation::NoteStatus(status.get());
    return status.release();
  } catch (const std::exception&) {
    return OutOfMemory();
  }
}

sw_status* StatusFromException() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return MakeStatus(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const std::length_error&) {
    return OutOfMemory();
  } catch (const std::exception& error) {
    return MakeStatus(SW_INTERNAL, error.what());
  } catch (...) {
    return MakeStatus(SW_INTERNAL, "a callback or driver threw an exception");
  }
}

sw_code CodeOf(const sw_status& status) { return status.code; }

const char* MessageOf(const sw_status& status) {
  return &status == OutOfMemory() ? "out of host memory" : status.message.c_str();
}

void ReleaseStatus(sw_status* status) noexcept {
  if (status == nullptr || status == OutOfMemory()) return;
  if (!MayValidate() || validation::AdmitStatus(status, /*releases=*/true)) delete status;
}

bool IsReleased(const sw_status* status) noexcept {
  return MayValidate() && status != OutOfMemory() &&
         !validation::AdmitStatus(status, /*releases=*/false);
}

void ThrowIfFailed(sw_status* status, std::string_view context) {
  if (status == nullptr) return;
  if (IsReleased(status)) Fail(SW_VALIDATION_FAILED, "a callback returned a released status");
  const std::unique_ptr<sw_status, decltype(&ReleaseStatus)> owner(status, ReleaseStatus);
  try {
    Fail(status->code, context, context.empty() ? "" : ": ", MessageOf(*status));
  } catch (const std::bad_alloc&) {
    throw Error(out_of_memory);  // Callers that clean up after a driver count on an Error.
  }
}

}  // namespace sw
