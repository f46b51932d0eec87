// The core's way to its companion library, stridewise-spirv, which alone links SPIRV-Tools. The two
// are built together, so this is no part of the ABI.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/base/error.h"
#include "core/device/traits.h"
#include "core/native/program.h"

namespace sw::native {

struct SpecConstant {
  std::variant<int64_t, std::string> key;  // its SpecId or its name
  Number value;
};

struct SpirvSource {
  std::vector<std::string_view> modules;
  std::optional<std::string> entry;  // without one, there must be just one
  std::vector<SpecConstant> constants;
};

// One valid module with one entry point.
struct LinkedSpirv {
  std::vector<uint32_t> words;
  std::string entry;
  bool is_shader = false;          // the flavour, or else Kernel
  std::vector<uint32_t> versions;  // of the modules that it was made of
  // A shader's workgroup size, if it leaves some axes to be chosen. Those are 0.
  std::optional<Axes> open_workgroup;
};

struct PreparedSpirv {
  std::vector<uint32_t> words;
  Program program;
};

struct SpirvTools {
  const char* version;  // of Stridewise

  std::optional<Error> (*link)(const SpirvSource& source, LinkedSpirv& out);
  // For a device that takes the flavour. Unless it is zeros, `workgroup` sets the specialisation
  // constants that the workgroup size is made of.
  std::optional<Error> (*prepare)(const LinkedSpirv& linked, const DeviceTraits& device,
                                  std::string_view device_name, const Axes& workgroup,
                                  PreparedSpirv& out);
  std::optional<Error> (*disassemble)(std::string_view module, std::string& out);
};

}  // namespace sw::native
