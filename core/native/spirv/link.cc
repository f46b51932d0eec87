#include "core/native/spirv/link.h"

#include <algorithm>
#include <cstring>
#include <spirv-tools/linker.hpp>

#include "absl/strings/str_join.h"
#include "core/native/spirv/module.h"

namespace sw::native {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;

// Which layouts are allowed is up to the device.
std::optional<std::string> FindUniversalFault(const Words& words) {
  spvtools::ValidatorOptions options;
  options.SetSkipBlockLayout(true);
  return FindFault(words, kUniversal, options);
}

Module Read(std::string_view bytes, size_t position) {
  constexpr size_t kHeaderBytes = 20;
  const auto refuse = [&](std::string_view reason) {
    Fail(SW_INVALID_ARGUMENT, "module ", position, " is not valid SPIR-V: ", reason);
  };
  if (bytes.size() < kHeaderBytes || bytes.size() % sizeof(uint32_t) != 0) {
    refuse(absl::StrCat("its ", bytes.size(), " bytes are not a header and whole words"));
  }
  Words words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != spv::MagicNumber) refuse("it does not begin with the magic number");
  if (words[1] > kNewestSpirv) {
    Fail(SW_UNSUPPORTED, "module ", position, " is SPIR-V ", SpirvVersionName(words[1]),
         ", but Stridewise takes up to SPIR-V ", SpirvVersionName(kNewestSpirv));
  }
  if (const std::optional<std::string> fault = FindUniversalFault(words)) refuse(*fault);
  Module module(words);
  module.Run(spvtools::CreateFlattenDecorationPass());
  module.Run(spvtools::CreateStripNonSemanticInfoPass());
  return module;
}

bool IsShader(const Module& module) {
  return module.First(OpMemoryModel)[1] != Word(spv::MemoryModel::OpenCL);
}

void CheckFlavours(std::span<const Module> modules) {
  const auto flavour = [&](size_t i) { return IsShader(modules[i]) ? "Shader" : "Kernel"; };
  for (size_t i = 1; i < modules.size(); ++i) {
    if (IsShader(modules[i]) == IsShader(modules[0])) continue;
    Fail(SW_INVALID_ARGUMENT, "cannot link module 0, of the ", flavour(0), " flavour, with module ",
         i, ", of the ", flavour(i), " flavour");
  }
}

bool IsComputeEntry(const Instruction& instruction) {
  return instruction.op == OpEntryPoint &&
         (instruction[0] == Word(spv::ExecutionModel::GLCompute) ||
          instruction[0] == Word(spv::ExecutionModel::Kernel));
}

std::string ChooseEntry(std::span<const Module> modules, const std::optional<std::string>& wanted) {
  std::vector<std::string> names;
  for (const Module& module : modules) {
    for (const Instruction& instruction : module.instructions) {
      if (IsComputeEntry(instruction)) names.push_back(instruction.Text(2));
    }
  }
  if (names.empty()) Fail(SW_NOT_FOUND, "no module has a compute entry point");
  const size_t matches = wanted ? std::ranges::count(names, *wanted) : names.size();
  if (matches == 1) return wanted.value_or(names[0]);
  Fail(matches == 0 ? SW_NOT_FOUND : SW_INVALID_ARGUMENT,
       "the entry must name exactly one of the entry points: ", absl::StrJoin(names, ", "));
}

// A WorkgroupSize applies to every entry point, so a library's would override the kernel's.
void DropOtherEntries(Module& module, const std::string& entry) {
  Id kept = 0;
  std::erase_if(module.instructions, [&](const Instruction& it) {
    const bool is_kept = IsComputeEntry(it) && it.Text(2) == entry;
    if (is_kept) kept = it[1];
    return it.op == OpEntryPoint && !is_kept;
  });
  std::erase_if(module.instructions, [&](const Instruction& it) {
    if (it.op == OpExecutionMode || it.op == OpExecutionModeId) return it[0] != kept;
    return kept == 0 && IsShader(module) && it.Decorates(Decoration::BuiltIn) &&
           it[2] == Word(spv::BuiltIn::WorkgroupSize);
  });
}

// SPIR-V 1.3 replaced a Uniform BufferBlock with a StorageBuffer Block, and 1.4 forbids the former.
void UpgradeBufferBlocks(Module& module) {
  std::set<Id> buffers;  // the blocks, arrays of them and pointers to either
  for (Instruction& it : module.instructions) {
    if (it.Decorates(Decoration::BufferBlock)) {
      buffers.insert(it[0]);
      it.operands[1] = Word(Decoration::Block);
    } else if ((it.op == OpTypeArray || it.op == OpTypeRuntimeArray) && buffers.contains(it[1])) {
      buffers.insert(it.result);
    } else if (it.op == OpTypePointer && it[1] == Word(StorageClass::Uniform) &&
               buffers.contains(it[2])) {
      buffers.insert(it.result);
      it.operands[1] = Word(StorageClass::StorageBuffer);
    } else if (it.op == OpVariable && it[2] == Word(StorageClass::Uniform) &&
               buffers.contains(it[0])) {
      it.operands[2] = Word(StorageClass::StorageBuffer);
    }
  }
  // Carries the change to the pointers into the blocks, whose types uniform buffers may share.
  if (!buffers.empty()) module.Run(spvtools::CreateFixStorageClassPass());
}

Module Join(std::span<const Module> modules) {
  std::vector<Words> binaries;
  binaries.reserve(modules.size());
  for (const Module& module : modules) binaries.push_back(module.ToWords());
  std::string errors;
  spvtools::Context context(kUniversal);
  context.SetMessageConsumer(CollectErrors(errors));
  // LLVM's pointers have no type, so clang declares an imported function with pointers to bytes.
  spvtools::LinkerOptions options;
  options.SetAllowPtrTypeMismatch(!IsShader(modules[0]));
  Words linked;
  if (spvtools::Link(context, binaries, &linked, options) != SPV_SUCCESS) {
    Fail(SW_INVALID_ARGUMENT, "cannot link the modules: ", errors);
  }
  return Module(linked);
}

// Each module has its own variable for a built-in, but an entry point may have only one.
void MergeBuiltIns(Module& module) {
  std::map<std::pair<uint32_t, Id>, Id> firsts;
  std::map<Id, Id> replacements;
  const Index index(module);
  for (const Instruction& it : module.instructions) {
    const std::optional<uint32_t> built_in = index.Decoration(it.result, Decoration::BuiltIn);
    if (!it.IsGlobal() || !built_in) continue;
    const auto [first, is_new] = firsts.try_emplace({*built_in, it[0]}, it.result);
    if (!is_new) replacements[it.result] = first->second;
  }
  std::erase_if(module.instructions, [&](const Instruction& it) {
    return replacements.contains(it.op == OpName || it.op == OpDecorate ? it[0] : it.result);
  });
  for (Instruction& it : module.instructions) {
    for (const uint16_t use : it.uses) {
      if (replacements.contains(it[use])) it.operands[use] = replacements[it[use]];
    }
  }
}

// Vulkan allows no linkage, while the Kernel flavour imports its built-ins.
void SettleLinkage(Module& module) {
  const auto links = [](const Instruction& it) {
    return it.Decorates(Decoration::LinkageAttributes);
  };
  if (IsShader(module)) std::erase_if(module.instructions, links);
  std::erase_if(module.instructions, [](const Instruction& it) {
    return (it.op == OpCapability && it[0] == Word(spv::Capability::Linkage)) ||
           (it.op == OpExtension && it.Text(0) == "SPV_KHR_linkonce_odr");
  });
  if (std::ranges::any_of(module.instructions, links)) {
    module.instructions.insert(module.instructions.begin(),
                               {OpCapability, {Word(spv::Capability::Linkage)}});
  }
}

// An entry point lists the inputs that it uses, and from SPIR-V 1.4 every global.
void ListInterface(Module& module) {
  Instruction& entry = *std::ranges::find(module.instructions, OpEntryPoint, &Instruction::op);
  entry.operands.resize(2 + (entry.Text(2).size() / sizeof(uint32_t)) + 1);
  entry.uses = {1};
  const Index index(module);
  for (const Id global : module.UsedGlobals()) {
    if (module.version() >= kSpirv14 || index[global][2] == Word(StorageClass::Input)) {
      entry.operands.push_back(global);
    }
  }
}

}  // namespace

LinkedSpirv Link(const SpirvSource& source) {
  LinkedSpirv linked;
  std::vector<Module> modules;
  modules.reserve(source.modules.size());
  for (const std::string_view bytes : source.modules) {
    modules.push_back(Read(bytes, modules.size()));
    linked.versions.push_back(modules.back().version());
  }
  CheckFlavours(modules);
  linked.is_shader = IsShader(modules[0]);
  linked.entry = ChooseEntry(modules, source.entry);

  const uint32_t version = std::ranges::max(linked.versions);
  for (Module& module : modules) {
    DropOtherEntries(module, linked.entry);
    module.header[1] = version;
    if (version >= kSpirv13) UpgradeBufferBlocks(module);
  }
  Module whole = Join(modules);
  whole.Run(spvtools::CreateEliminateDeadFunctionsPass());
  MergeBuiltIns(whole);
  SettleLinkage(whole);
  ListInterface(whole);
  const std::set<uint32_t> set_ids = SetConstants(whole, source.constants);

  linked.words = whole.ToWords();
  if (const std::optional<std::string> fault = FindUniversalFault(linked.words)) {
    Fail(SW_INVALID_ARGUMENT, "the linked modules are not valid SPIR-V ", SpirvVersionName(version),
         ": ", *fault);
  }
  linked.open_workgroup = OpenWorkgroup(whole, set_ids);
  return linked;
}

void AliasSharedBuffers(Module& module, const Program& program) {
  std::set<Id> variables;
  std::set<Id> blocks;
  const Index index(module);
  for (const Parameter& buffer : program.parameters) {
    if ((buffer.access & SW_ACCESS_WRITE) == 0) continue;
    Words sharers;
    for (const Instruction& it : module.instructions) {
      if (it.Decorates(Decoration::Binding) && it[2] == buffer.binding &&
          index.Decoration(it[0], Decoration::DescriptorSet) == buffer.set) {
        sharers.push_back(it[0]);
      }
    }
    if (sharers.size() < 2) continue;
    variables.insert(sharers.begin(), sharers.end());
    for (const Id variable : sharers) blocks.insert(index[index[variable][0]][2]);
  }
  std::erase_if(module.instructions, [&](const Instruction& it) {
    const bool is_own = it.op == OpDecorate && variables.contains(it[0]);
    if (!is_own && !(it.op == OpMemberDecorate && blocks.contains(it[0]))) return false;
    const auto decoration = static_cast<Decoration>(it[is_own ? 1 : 2]);
    return decoration == Decoration::NonWritable || decoration == Decoration::NonReadable ||
           decoration == Decoration::Restrict || decoration == Decoration::Aliased;
  });
  for (const Id variable : variables) {
    module.instructions.insert(std::ranges::find(module.instructions, OpDecorate, &Instruction::op),
                               {OpDecorate, {variable, Word(Decoration::Aliased)}});
  }
}

}  // namespace sw::native
