// The whole ops that the driver "faulty" takes, as plain loops over float32: products, convolutions
// and attention. It takes them only when it is asked to always.
#pragma once

#include <functional>
#include <string_view>

#include "stridewise/offload.h"

// Whether TEST_DRIVER_FAULT names this fault.
bool Has(std::string_view fault);

using WholeOp = std::function<void(const sw_host_dispatch& dispatch)>;

// Empty to decline. The op needs a workspace of one float.
WholeOp TakeOp(const sw_offload_request& request);
