// Runs an eager concat or stack of very many tiny arrays in groups. The plan for them all would
// take kilobytes for each, far more than their elements, while groups that are alike share one
// plan.
#pragma once

#include "core/function/function.h"

namespace sw {

// Null for any other call, including one that is about to be refused for its arguments' shapes.
Ref<View> JoinInGroups(const Op& op, const Call& call);

}  // namespace sw
