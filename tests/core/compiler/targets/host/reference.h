// What the IR means, in plain C++ and one work-item at a time. Values are zero-extended bits.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::test {

// The bits of the value of `type` that is nearest to `number`, which must be in range.
uint64_t BitsOf(DType type, long double number);
long double NumberOf(DType type, uint64_t bits);

// A pure op whose last operand has the type `from`. Nothing where the IR allows any value.
std::optional<uint64_t> Evaluate(ir::Op op, DType from, DType to, std::array<uint64_t, 3> in);

// Runs a kernel without team reductions, with the arguments of RunOnHost.
void RunReference(const ir::Kernel& kernel, uint32_t groups, const std::vector<void*>& bindings,
                  const std::vector<int64_t>& params);

}  // namespace sw::test
