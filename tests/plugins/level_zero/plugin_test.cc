// What the Level Zero plugin does beyond the conformance suite's reach. Two steps take 5 to 49.

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <numeric>
#include <sstream>

#include "common/findings.h"
#include "tests/plugins/level_zero/setup.h"

namespace sw::level_zero {
namespace {

template <typename Body>
testing::AssertionResult Fails(sw_code code, std::string_view text, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    const bool is_right =
        error.code() == code && std::string_view(error.what()).find(text) != std::string::npos;
    return testing::AssertionResult(is_right) << "code " << error.code() << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

TEST(LevelZeroPlugin, ListsUsableDevicesWithDiscreteOnesFirst) {
  std::vector<std::string> names;
  for (const PhysicalDevice& device : TheInstance().devices().found()) {
    names.emplace_back(device.QueryString("description"));
  }
  EXPECT_EQ(names, (std::vector<std::string>{"Stridewise test driver on the CPU (discrete)",
                                             "Stridewise test driver on the CPU (failing)",
                                             "Stridewise test driver on the CPU (integrated)"}));
}

TEST(LevelZeroPlugin, TheHostReachesArraysOnIntegratedDevicesOnly) {
  EXPECT_EQ(Rig("discrete").Allocate(SW_MEMORY_DEVICE, 4).host_address, nullptr);

  Rig rig("integrated");
  Executable step(rig.device, Code(Step()).source);
  const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, 4);
  EXPECT_EQ(rig.StepTwice(step, memory, 5), 49);
  ASSERT_NE(memory.host_address, nullptr);
  EXPECT_EQ(*static_cast<const uint32_t*>(memory.host_address), 49);
}

TEST(LevelZeroPlugin, BatchesKeepTheirOrderAcrossEnginesAndReuseTheirLists) {
  static int lists_made = 0;
  Rig rig("discrete");
  rig.api.zeCommandListCreate = [](auto... arguments) {
    ++lists_made;
    return TheInstance().api().zeCommandListCreate(arguments...);
  };
  Executable step(rig.device, Code(Step()).source);
  for (uint32_t i = 0; i < 20; ++i) EXPECT_EQ(rig.StepTwiceAcrossEngines(step, i), (9 * i) + 4);
  EXPECT_EQ(lists_made, 4);
}

TEST(LevelZeroPlugin, AllocationsOverFourGibWork) {
  for (const char* model : {"discrete", "integrated"}) {
    Rig rig(model);
    EXPECT_EQ(rig.device.physical().Query("max_allocation_bytes"), 4 * kFourGib);
    Code code(Step());
    Executable step(rig.device, code.source);
    const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, kFourGib + 8);
    EXPECT_EQ(rig.StepTwice(step, memory, 5, (kFourGib / 4) + 1), 49);
    EXPECT_NE(rig.Allocate(SW_MEMORY_STAGING, kFourGib + 8).host_address, nullptr);
  }
}

TEST(LevelZeroPlugin, CopiesReachBeyondFourGib) {
  Rig rig("integrated");
  constexpr uint64_t kSpan = 4096;
  const test::Memory large = rig.Allocate(SW_MEMORY_DEVICE, kFourGib + kSpan);
  const test::Memory staging = rig.Allocate(SW_MEMORY_STAGING, 2 * kSpan);
  auto* far = static_cast<uint8_t*>(large.host_address) + kFourGib;
  auto* near = static_cast<uint8_t*>(staging.host_address);
  std::iota(near, near + kSpan, 1);
  for (const uint64_t offset : {0, 3, 4, 32}) {
    for (const uint64_t length : {1, 7, 16, 1029, 2048}) {
      SCOPED_TRACE(testing::Message() << length << " bytes at " << offset);
      std::vector<uint8_t> expected(kSpan);
      std::ranges::copy(expected, far);
      std::ranges::copy(expected, near + kSpan);
      std::copy_n(near, length, &expected[offset]);
      const sw_copy_command up = test::Copy(staging, 0, large, kFourGib + offset, length);
      const sw_copy_command down =
          test::Copy(large, kFourGib + offset, staging, kSpan + offset, length);
      rig.Submit({&up.header, &down.header});
      rig.Finish();
      EXPECT_TRUE(std::ranges::equal(expected, std::span(far, kSpan)));
      EXPECT_TRUE(std::ranges::equal(expected, std::span(near + kSpan, kSpan)));
    }
  }
}

TEST(LevelZeroPlugin, WithoutRelaxedLimitsAllocationsStayBelowFourGib) {
  Api api = TheInstance().api();
  api.zeDriverGetExtensionProperties = [](auto, uint32_t* count, auto) {
    *count = 0;
    return ZE_RESULT_SUCCESS;
  };
  const PhysicalDevice& relaxed = TheInstance().devices()[0];
  const PhysicalDevice plain(api, relaxed.driver(), relaxed.handle());
  EXPECT_EQ(plain.Query("max_allocation_bytes"), kFourGib - 4096);
}

TEST(LevelZeroPlugin, MemoryRunsOutAtAllocationAndComesBack) {
  const Rig rig("discrete");
  test::Memory first = rig.Allocate(SW_MEMORY_DEVICE, 3 * kFourGib);
  const auto second = [&] { rig.Allocate(SW_MEMORY_DEVICE, 2 * kFourGib); };
  EXPECT_TRUE(Fails(SW_OUT_OF_MEMORY, "out of device memory", second));
  first = {};
  EXPECT_NO_THROW(second());
}

TEST(LevelZeroPlugin, ASavedBinaryStandsInForTheCode) {
  Rig rig("discrete");
  Code code(Step());
  const std::vector<uint8_t> binary = Executable(rig.device, code.source).Binary();
  std::ranges::fill(code.bytes, 0);
  code.source.binary = binary.data();
  code.source.binary_size = binary.size();
  Executable loaded(rig.device, code.source);
  EXPECT_EQ(rig.StepTwice(loaded, rig.Allocate(SW_MEMORY_DEVICE, kFourGib + 8), 5), 49);

  --code.source.binary_size;
  EXPECT_TRUE(Fails(SW_INVALID_ARGUMENT, "binary is not for this device",
                    [&] { Executable(rig.device, code.source); }));
}

// The loader's check of lifetimes does not know the log of a failed build and refuses to read it,
// so this takes a process without that check.
[[noreturn]] void BuildInNewProcess(const sw_executable_source& source) {
  unsetenv("ZE_ENABLE_HANDLE_LIFETIME");
  try {
    const Rig rig("integrated");
    const Executable executable(rig.device, source);
  } catch (const Error& error) {
    std::cerr << error.what();
    std::exit(error.code());
  }
  std::exit(0);
}

TEST(LevelZeroPluginDeathTest, BuildFailuresCarryTheLog) {
  EXPECT_EXIT(BuildInNewProcess(Code(Step(DType::kFloat64)).source),
              testing::ExitedWithCode(SW_INTERNAL),
              "Build log:.error: the module declares Float64");
  Code unfinished(Step());
  unfinished.source.code_size -= 4;
  EXPECT_EXIT(BuildInNewProcess(unfinished.source), testing::ExitedWithCode(SW_INTERNAL),
              "Build log:.*Missing OpFunctionEnd");
  Code users(Step(DType::kFloat64));
  users.source.format = SW_FORMAT_NATIVE_SPIRV_KERNEL;
  EXPECT_EXIT(BuildInNewProcess(users.source), testing::ExitedWithCode(SW_INVALID_ARGUMENT),
              "Build log:");
}

// In a process whose environment asks for no validation. Exits with the code of the failure.
template <typename Body>
[[noreturn]] void RunInNewProcess(bool validating, const Body& body) {
  for (const char* name : {"ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_PARAMETER_VALIDATION",
                           "ZE_ENABLE_HANDLE_LIFETIME", "ZEL_ENABLE_CERTIFICATION_CHECKER"}) {
    unsetenv(name);
  }
  plugin::validating = validating;
  try {
    Rig rig("discrete");
    body(rig);
  } catch (const Error& error) {
    std::cerr << error.what() << "|";
    std::_Exit(error.code());
  }
  std::_Exit(0);
}

TEST(LevelZeroPluginDeathTest, ValidationSwitchesTheLoadersChecksOn) {
  const auto copy_with_unknown_flags = [](Rig& rig) {
    rig.api.zeFenceCreate = [](auto queue, const ze_fence_desc_t* description, auto out) {
      ze_fence_desc_t spoiled = *description;
      spoiled.flags = 1 << 20;
      return TheInstance().api().zeFenceCreate(queue, &spoiled, out);
    };
    const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, 8);
    const sw_copy_command copy = test::Copy(memory, 0, memory, 4, 4);
    rig.Submit({&copy.header});
    rig.Finish();
  };
  EXPECT_EXIT(RunInNewProcess(false, copy_with_unknown_flags), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(RunInNewProcess(true, copy_with_unknown_flags),
              testing::ExitedWithCode(SW_VALIDATION_FAILED), "zeFenceCreate.*a flag or an enum");
}

TEST(LevelZeroPluginDeathTest, ValidationAddsTheDriversDescription) {
  const auto misname = [](const Rig& rig) {
    Code code(Step());
    code.source.entry_point = "walk";
    const Executable executable(rig.device, code.source);
  };
  EXPECT_EXIT(RunInNewProcess(true, misname), testing::ExitedWithCode(SW_INVALID_ARGUMENT),
              "entry point. The driver's last error: the module's one kernel has another name[|]");
}

TEST(LevelZeroPlugin, AKernelStatesItsOwnLargestWorkgroup) {
  Rig rig("discrete");
  rig.api.zeKernelGetProperties = [](auto kernel, ze_kernel_properties_t* properties) {
    const ze_result_t result = TheInstance().api().zeKernelGetProperties(kernel, properties);
    properties->maxSubgroupSize = 8;
    properties->maxNumSubgroups = 32;
    return result;
  };
  EXPECT_EQ(Executable(rig.device, Code(Step()).source).Describe().max_workgroup_size, 256);
}

// The test driver allows the bytes of 256 arguments, as Intel's does, and SPIR-V only 255.
TEST(LevelZeroPlugin, AKernelWithTheMostArgumentsBuilds) {
  const Rig rig("discrete");
  ir::Kernel kernel = Step();
  kernel.constant_bytes = rig.device.physical().Query("max_argument_bytes").value_or(0) - 8;
  EXPECT_NO_THROW(Executable(rig.device, Code(kernel).source));
}

TEST(LevelZeroPlugin, RefusesASourceThatMisstatesItsCode) {
  const Rig rig("discrete");
  const Code code(Step());
  const auto refuses = [&](sw_code expected, const char* text, const auto& change) {
    sw_executable_source source = code.source;
    change(source);
    return Fails(expected, text, [&] { Executable(rig.device, source); });
  };
  EXPECT_TRUE(refuses(SW_UNSUPPORTED, SW_FORMAT_SPIRV_VULKAN,
                      [](auto& source) { source.format = SW_FORMAT_SPIRV_VULKAN; }));
  EXPECT_TRUE(refuses(SW_INVALID_ARGUMENT, "no such entry point",
                      [](auto& source) { source.entry_point = "walk"; }));
  EXPECT_TRUE(refuses(SW_INVALID_ARGUMENT, "takes 2 arguments",
                      [](auto& source) { source.binding_count = 2; }));
  EXPECT_TRUE(refuses(SW_UNSUPPORTED, "workgroups of that size",
                      [](auto& source) { source.workgroup_size[0] = 2; }));
}

TEST(LevelZeroPlugin, AFailedBatchRunsNothingAndLeavesTheQueueUsable) {
  Rig rig("discrete");
  Executable step(rig.device, Code(Step()).source);
  const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, 4);
  const test::Memory staging = rig.Allocate(SW_MEMORY_STAGING, 4);
  *static_cast<uint32_t*>(staging.host_address) = 7;
  const sw_copy_command down = test::Copy(memory, 0, staging, 0, 4);
  const sw_command unknown = {sizeof unknown, 99, 0};
  EXPECT_TRUE(Fails(SW_UNSUPPORTED, "type 99", [&] { rig.Submit({&down.header, &unknown}); }));
  EXPECT_EQ(rig.StepTwice(step, memory, 5), 49);
  EXPECT_EQ(*static_cast<const uint32_t*>(staging.host_address), 7);
}

TEST(LevelZeroPlugin, ReportsALostDeviceButKeepsWhatEndedBefore) {
  Rig rig("failing");
  Executable step(rig.device, Code(Step()).source);
  const test::Memory memory = rig.Allocate(SW_MEMORY_DEVICE, 8);
  const sw_copy_command copy = test::Copy(memory, 0, memory, 4, 4);
  const uint64_t ended = rig.Submit({&copy.header});
  EXPECT_TRUE(Fails(SW_DEVICE_LOST, "was lost", [&] { rig.StepTwice(step, memory, 5); }));
  EXPECT_EQ(rig.queue.Wait(ended, 0), ended);
  EXPECT_TRUE(Fails(SW_DEVICE_LOST, "was lost", [&] { rig.queue.Wait(ended + 1, 0); }));
  EXPECT_TRUE(Fails(SW_DEVICE_LOST, "was lost", [&] { rig.Submit({&copy.header}); }));
}

// Matches the loader's report at exit, by the destructors that it says were called too seldom.
struct Leaks {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const std::string& report, std::ostream* /*explanation*/) const {
    std::istringstream lines(report);
    std::string leaks;
    for (std::string line; std::getline(lines, line);) {
      const size_t verdict = line.find(" ---> LEAK");
      if (verdict == std::string::npos) continue;
      const size_t name = line.rfind("ze", verdict);
      leaks += line.substr(name, line.find(' ', name) - name) + line.substr(verdict + 10) + ";";
    }
    return leaks == expected;
  }
  void DescribeTo(std::ostream* out) const { *out << "leaks just " << expected; }
  void DescribeNegationTo(std::ostream* out) const { *out << "does not leak just " << expected; }

  std::string expected;
};

// Makes and destroys every kind of object through the driver table, on failing paths too.
void UseTheWholeTable() {
  const sw_driver_table& table = test::Driver();
  std::vector<uint32_t> values(kBulkBytes / 4);
  const uint64_t index = 0;
  test::RunKernel(Step(), {values}, {.constants = &index});

  std::string binary;
  const sw_binary_sink keep = [](void* kept, const void* bytes, uint64_t size) {
    static_cast<std::string*>(kept)->assign(static_cast<const char*>(bytes), size);
  };
  test::Check(
      table.executable_save(test::Device(), test::CreateExecutable(Step()).get(), keep, &binary));
  Code code(Step());
  code.source.binary = binary.data();
  code.source.binary_size = binary.size();
  sw_driver_executable* executable = nullptr;
  test::Check(table.executable_create(test::Device(), &code.source, &executable));
  table.executable_destroy(test::Device(), executable);

  ++code.source.binding_count;
  test::Take(table.executable_create(test::Device(), &code.source, &executable));
  --code.source.binary_size;
  test::Take(table.executable_create(test::Device(), &code.source, &executable));
  const test::Memory most = test::Allocate(SW_MEMORY_DEVICE, 3 * kFourGib);
  EXPECT_THROW(test::Allocate(SW_MEMORY_DEVICE, 3 * kFourGib), std::runtime_error);
}

// A device, and so its context, lives until the process ends.
TEST(LevelZeroPluginDeathTest, LeaksNothingButTheContext) {
  EXPECT_EXIT((UseTheWholeTable(), std::exit(0)), testing::ExitedWithCode(0),
              Leaks{"zeContextDestroy = 1;"});
  EXPECT_EXIT((test::Allocate(SW_MEMORY_DEVICE, 4), std::exit(0)), testing::ExitedWithCode(0),
              Leaks{"zeContextDestroy = 1;zeMemFreeExt = 1;"});
}

}  // namespace
}  // namespace sw::level_zero
