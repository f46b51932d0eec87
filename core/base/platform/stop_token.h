// Reads the stop tokens of the plugin interface, for the core and for plugins.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stridewise/plugin.h"

namespace sw {

// Null if there is none, as when the other side was built before the field existed.
inline sw_stop_token* StopTokenOf(const sw_host_dispatch& dispatch) {
  return dispatch.struct_size > offsetof(sw_host_dispatch, stop) ? dispatch.stop : nullptr;
}

inline sw_stop_token* StopTokenOf(const sw_dispatch_command& command) {
  return command.header.struct_size > offsetof(sw_dispatch_command, stop) ? command.stop : nullptr;
}

inline bool IsStopped(sw_stop_token* token, uint64_t cost) {
  return token != nullptr && token->is_stopped(token, cost) != 0;
}

}  // namespace sw
