// SPIR-V as text, through the companion library.
#pragma once

#include <string>
#include <string_view>

namespace sw::native {

// Without the companion library, a comment that says so.
std::string Disassemble(std::string_view module);

}  // namespace sw::native
