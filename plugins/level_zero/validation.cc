#include "level_zero/validation.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <utility>

namespace sw::level_zero {
namespace {

// Of version 1.6, which the headers may predate.
constexpr const char* kDescribeName = "zeDriverGetLastErrorDescription";
using Describe = ze_result_t(ZE_APICALL*)(ze_driver_handle_t, const char**);

struct Describers {
  Describe describe;
  std::vector<ze_driver_handle_t> drivers;
};

std::atomic<const Describers*> describers = nullptr;

}  // namespace

// The loader takes this only from the environment. setenv may free the array that another thread's
// getenv is reading, so a new one takes its place and both last for good. The checks of lifetimes
// stay off, since they take no lock.
void RequestValidationLayer() {
  static auto* const entries = new std::vector<const char*>();
  if (std::getenv("ZE_ENABLE_VALIDATION_LAYER") == nullptr) {
    entries->push_back("ZE_ENABLE_VALIDATION_LAYER=1");
  }
  if (std::getenv("ZE_ENABLE_PARAMETER_VALIDATION") == nullptr) {
    entries->push_back("ZE_ENABLE_PARAMETER_VALIDATION=1");
  }
  if (entries->empty()) return;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries->push_back(*entry);
  }
  entries->push_back(nullptr);
  std::atomic_ref(environ).store(const_cast<char**>(entries->data()));
}

void UseErrorDescriptions(const plugin::Library& loader, std::vector<ze_driver_handle_t> drivers) {
  if (!loader.Has(kDescribeName)) return;
  describers = new Describers{loader.Find<Describe>(kDescribeName), std::move(drivers)};
}

std::string LastErrorDescription() {
  const Describers* known = describers;
  if (known == nullptr) return "";
  std::string all;
  for (ze_driver_handle_t driver : known->drivers) {
    const char* text = nullptr;
    if (known->describe(driver, &text) != ZE_RESULT_SUCCESS || text == nullptr) continue;
    all.append(all.empty() || *text == '\0' ? "" : "; ").append(text);
  }
  return all;
}

}  // namespace sw::level_zero
