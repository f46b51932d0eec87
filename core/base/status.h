// The form that an Error takes outside the core: for callers, callbacks and drivers.
#pragma once

#include <string_view>

#include "stridewise/base.h"

namespace sw {

// Never null: without memory it gives a static status that says so.
sw_status* MakeStatus(sw_code code, std::string_view message) noexcept;
// For the exception that is being handled.
sw_status* StatusFromException() noexcept;

sw_code CodeOf(const sw_status& status);
const char* MessageOf(const sw_status& status);
void ReleaseStatus(sw_status* status) noexcept;
// Only validation can tell, and it logs the use.
bool IsReleased(const sw_status* status) noexcept;

// Releases a status and throws it as an Error, after `context` if there is one. Null does nothing.
void ThrowIfFailed(sw_status* status, std::string_view context = {});

}  // namespace sw
