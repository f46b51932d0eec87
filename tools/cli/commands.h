// The subcommands of `stridewise`.
#pragma once

#include <ostream>

namespace sw::cli {

// False if there is no device at all.
bool ListDevices(std::ostream& out);

}  // namespace sw::cli
