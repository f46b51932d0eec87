// Vulkan does not say which work-items of a workgroup share a subgroup. Code that needs
// neighbouring work-items to share one derives their local ids from the subgroup ids instead.
#pragma once

#include "core/compiler/targets/spirv/module.h"

namespace sw::spirv {

// Returns SubgroupId * size + SubgroupLocalInvocationId as a uint32, so that each full subgroup of
// `size` work-items has consecutive ids. Call it at most once for a module.
inline Id NumberBySubgroups(Module& module, uint32_t size) {
  module.Require(spv::CapabilityGroupNonUniform);
  const Id word = module.Type(DType::kUint32);
  const auto load = [&](spv::BuiltIn built_in) {
    const Id variable = module.Variable(spv::StorageClassInput, word);
    module.Decorate(variable, spv::DecorationBuiltIn, {built_in});
    return module.Compute(spv::OpLoad, word, {variable});
  };
  const Id first =
      module.Compute(spv::OpIMul, word, {load(spv::BuiltInSubgroupId), module.Uint32(size)});
  return module.Compute(spv::OpIAdd, word, {first, load(spv::BuiltInSubgroupLocalInvocationId)});
}

}  // namespace sw::spirv
