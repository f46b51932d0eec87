#include "core/base/error.h"
#include "core/native/spirv/link.h"

namespace sw::native {
namespace {

using enum spv::Op;
using spv::BuiltIn;

void Require(const char* kind, const std::string& feature, const NativeTraits& device,
             std::string_view name) {
  if (feature.find(' ') == std::string::npos &&
      (" " + device.spirv_features + " ").find(" " + feature + " ") != std::string::npos) {
    return;
  }
  Fail(SW_UNSUPPORTED, "the module needs the ", kind, " ", feature, ", but ", name,
       " offers only: ", device.spirv_features);
}

const Instruction& TypeOf(Id value, const Index& index) { return index[index[value][0]]; }

const Instruction& LaneOf(const Instruction& type, const Index& index) {
  return index[type.op == OpTypeVector ? type[1] : type.result];
}

bool IsExtendedType(const Instruction& type, const Index& index) {
  const Instruction& lane = LaneOf(type, index);
  return (lane.op == OpTypeInt && lane[1] != 32) || (lane.op == OpTypeFloat && lane[1] == 16);
}

std::vector<std::string> FeaturesOf(const Instruction& it, const Index& index) {
  constexpr uint32_t kWorkgroup = Word(spv::StorageClass::Workgroup);
  std::vector<std::string> features;
  if (it.op == OpVariable && it[2] == kWorkgroup && it.operands.size() > 3) {
    features.emplace_back("shaderZeroInitializeWorkgroupMemory");
  }
  if (it.op == OpAtomicLoad || it.op == OpAtomicStore || it.op == OpAtomicExchange) {
    const Instruction& pointer = TypeOf(it[it.op == OpAtomicStore ? 0 : 2], index);
    const Instruction& number = index[pointer[2]];
    if (number.op == OpTypeFloat) {
      features.push_back(absl::StrCat("shader", pointer[1] == kWorkgroup ? "Shared" : "Buffer",
                                      "Float", number[1], "Atomics"));
    }
  }
  if ((it.op == OpGroupNonUniformBroadcast || it.op == OpGroupNonUniformQuadBroadcast) &&
      index[it[4]].op != OpConstant && index[it[4]].op != OpConstantNull) {
    features.emplace_back("subgroupBroadcastDynamicId");
  }
  if (it.op >= OpGroupNonUniformElect && it.op <= OpGroupNonUniformQuadSwap &&
      IsExtendedType(TypeOf(it.op == OpGroupNonUniformAllEqual ? it[3] : it.result, index),
                     index)) {
    features.emplace_back("shaderSubgroupExtendedTypes");
  }
  return features;
}

struct Integers {
  uint32_t bits;  // 0 for a built-in that kernels do not have
  uint32_t lanes;
};

Integers TypeOfBuiltIn(BuiltIn built_in) {
  switch (built_in) {
    case BuiltIn::EnqueuedWorkgroupSize:
    case BuiltIn::GlobalInvocationId:
    case BuiltIn::GlobalOffset:
    case BuiltIn::GlobalSize:
    case BuiltIn::LocalInvocationId:
    case BuiltIn::NumWorkgroups:
    case BuiltIn::WorkgroupId:
    case BuiltIn::WorkgroupSize: return {64, 3};
    case BuiltIn::GlobalLinearId:
    case BuiltIn::LocalInvocationIndex: return {64, 1};
    case BuiltIn::NumEnqueuedSubgroups:
    case BuiltIn::NumSubgroups:
    case BuiltIn::SubgroupId:
    case BuiltIn::SubgroupLocalInvocationId:
    case BuiltIn::SubgroupMaxSize:
    case BuiltIn::SubgroupSize:
    case BuiltIn::WorkDim: return {32, 1};
    case BuiltIn::SubgroupEqMask:
    case BuiltIn::SubgroupGeMask:
    case BuiltIn::SubgroupGtMask:
    case BuiltIn::SubgroupLeMask:
    case BuiltIn::SubgroupLtMask: return {32, 4};
    default: return {0, 0};
  }
}

std::optional<std::string> FindBadBuiltIn(const Module& module, const Index& index) {
  for (const Instruction& it : module.instructions) {
    if (!it.Decorates(spv::Decoration::BuiltIn) || !index[it[0]].IsGlobal()) continue;
    const auto built_in = static_cast<BuiltIn>(it[2]);
    const auto [bits, lanes] = TypeOfBuiltIn(built_in);
    const Instruction& type = index[TypeOf(it[0], index)[2]];
    const Instruction& lane = LaneOf(type, index);
    if (lane.op == OpTypeInt && lane[1] == bits &&
        (type.op == OpTypeVector ? type[2] : 1) == lanes) {
      continue;
    }
    const std::string subject = absl::StrCat("the built-in ", spv::BuiltInToString(built_in));
    if (bits == 0) return subject + " does not exist in a kernel";
    if (lanes == 1) return absl::StrCat(subject, " must be a ", bits, "-bit integer");
    return absl::StrCat(subject, " must be a vector of ", lanes, " ", bits, "-bit integers");
  }
  return std::nullopt;
}

// Takes away the functions that nothing calls, until only cycles and what they call are left.
bool HasRecursion(const Module& module) {
  std::map<Id, Words> callees;
  std::map<Id, size_t> calls_to;
  Id function = 0;
  for (const Instruction& it : module.instructions) {
    if (it.op == OpFunction) {
      function = it.result;
      calls_to.try_emplace(function, 0);
    } else if (it.op == OpFunctionCall) {
      callees[function].push_back(it[2]);
      ++calls_to[it[2]];
    }
  }
  Words uncalled;
  for (const auto& [id, count] : calls_to) {
    if (count == 0) uncalled.push_back(id);
  }
  for (size_t i = 0; i < uncalled.size(); ++i) {
    for (const Id callee : callees[uncalled[i]]) {
      if (--calls_to[callee] == 0) uncalled.push_back(callee);
    }
  }
  return uncalled.size() < calls_to.size();
}

}  // namespace

void CheckDeclaredNeeds(const Module& module, bool is_shader, const NativeTraits& device,
                        std::string_view name) {
  for (const Instruction& it : module.instructions) {
    if (it.op == OpCapability) {
      Require("capability", spv::CapabilityToString(static_cast<spv::Capability>(it[0])), device,
              name);
    } else if (it.op == OpExtension) {
      Require("extension", it.Text(0), device, name);
    } else if (it.op == OpExtInstImport &&
               !it.Text(1).starts_with(is_shader ? "GLSL." : "OpenCL.")) {
      Require("instruction set", it.Text(1), device, name);
    }
  }
  if (!is_shader && module.First(OpMemoryModel)[0] != Word(spv::AddressingModel::Physical64)) {
    Fail(SW_UNSUPPORTED, "the module does not have 64-bit addresses, but ", name, " needs them");
  }
}

void CheckVulkanFeatures(const Module& module, const NativeTraits& device, std::string_view name) {
  const Index index(module);
  for (const Instruction& it : module.instructions) {
    for (const std::string& feature : FeaturesOf(it, index))
      Require("feature", feature, device, name);
  }
}

void CheckOpenClRules(const Module& module, std::string_view name) {
  const std::optional<std::string> fault =
      HasRecursion(module) ? "a function calls itself, directly or through others"
                           : FindBadBuiltIn(module, Index(module));
  if (fault) Fail(SW_INVALID_ARGUMENT, "the module is not valid for ", name, ": ", *fault);
}

}  // namespace sw::native
