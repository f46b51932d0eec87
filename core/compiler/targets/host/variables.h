// Rewrites variables so that more of a kernel's values are uniform or affine. One that is never set
// becomes its initial value. An index that only moves by uniform steps becomes its initial value
// plus a uniform distance:
//
//   i = variable local_id              distance = variable 0
//   loop                               loop
//     ... get i ...             =>       ... local_id + get distance ...
//     set i, get i + 256                 set distance, get distance + 256
#pragma once

#include "core/compiler/ir/ir.h"

namespace sw::host {

ir::Kernel SimplifyVariables(ir::Kernel kernel);

}  // namespace sw::host
