// The companion library's one export, and the checks of a module against a device.

#include <cstring>
#include <new>

#include "core/native/spirv/link.h"

namespace sw::native {
namespace {

void CheckVersions(const LinkedSpirv& linked, const NativeTraits& device, std::string_view name) {
  for (size_t i = 0; i < linked.versions.size(); ++i) {
    if (linked.versions[i] <= device.spirv_version) continue;
    Fail(SW_UNSUPPORTED, "module ", i, " is SPIR-V ", SpirvVersionName(linked.versions[i]),
         ", but ", name, " takes up to SPIR-V ", SpirvVersionName(device.spirv_version));
  }
}

// The validator's environments for OpenCL end at SPIR-V 1.2, and know no optional capability.
void Validate(const Words& words, bool is_shader, const NativeTraits& device,
              std::string_view name) {
  const spv_target_env vulkan =
      device.spirv_version >= kNewestSpirv ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_2;
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(device.scalar_block_layout);
  if (const auto fault = FindFault(words, is_shader ? vulkan : kUniversal, options)) {
    Fail(SW_INVALID_ARGUMENT, "the module is not valid for ", name, ": ", *fault);
  }
}

PreparedSpirv Prepare(const LinkedSpirv& linked, const DeviceTraits& device, std::string_view name,
                      const Axes& workgroup) {
  CheckVersions(linked, device.native, name);
  Module module(linked.words);
  CheckDeclaredNeeds(module, linked.is_shader, device.native, name);
  const Axes size = Freeze(module, workgroup);
  PreparedSpirv prepared{module.ToWords()};
  Validate(prepared.words, linked.is_shader, device.native, name);
  linked.is_shader ? CheckVulkanFeatures(module, device.native, name)
                   : CheckOpenClRules(module, name);
  prepared.program = Reflect(module, linked.is_shader, device.max_argument_bytes);
  prepared.program.workgroup = size;
  if (linked.is_shader) {
    AliasSharedBuffers(module, prepared.program);
    prepared.words = module.ToWords();
  }
  return prepared;
}

std::string ToText(std::string_view module) {
  Words words(module.size() / sizeof(uint32_t));
  std::memcpy(words.data(), module.data(), words.size() * sizeof(uint32_t));
  constexpr uint32_t kOptions =
      SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
  std::string text;
  if (!spvtools::SpirvTools(kUniversal).Disassemble(words, &text, kOptions)) {
    Fail(SW_INTERNAL, "cannot disassemble the module");
  }
  return text;
}

// An exception's type may not be recognised in another library.
template <typename Body>
std::optional<Error> Catch(const Body& body) {
  try {
    body();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(SW_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return Error(SW_INVALID_ARGUMENT, absl::StrCat("cannot read the module: ", error.what()));
  }
}

}  // namespace

extern "C" SW_EXPORT const SpirvTools sw_spirv_tools = {
    .version = STRIDEWISE_VERSION,
    .link = [](const SpirvSource& source,
               LinkedSpirv& out) { return Catch([&] { out = Link(source); }); },
    .prepare =
        [](const LinkedSpirv& linked, const DeviceTraits& device, std::string_view name,
           const Axes& workgroup, PreparedSpirv& out) {
          return Catch([&] { out = Prepare(linked, device, name, workgroup); });
        },
    .disassemble = [](std::string_view module,
                      std::string& out) { return Catch([&] { out = ToText(module); }); }};

}  // namespace sw::native
