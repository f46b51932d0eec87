// The modules of both flavours, examined without a device.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "core/compiler/ir/builder.h"
#include "core/compiler/ir/vectors.h"
#include "core/compiler/targets/target.h"
#include "tests/core/compiler/targets/host/random_kernel.h"

namespace sw {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;
using Names = std::set<std::string>;

constexpr std::array kNumberTypes = {
    DType::kInt8,   DType::kInt16,  DType::kInt32,  DType::kInt64,   DType::kUint8,
    DType::kUint16, DType::kUint32, DType::kUint64, DType::kFloat32, DType::kFloat64};
constexpr TargetFeatures kFewestFeatures = {.int64 = false, .float_controls = false};
constexpr TargetFeatures kEveryAtomic = {.global_atomics = {true, true, true},
                                         .local_atomics = {true, true, true}};

// The module as text, after checking that it is valid.
std::string Validated(const std::string& bytes, spv_target_env environment) {
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&,
                              const char* message) { ADD_FAILURE() << message; });
  EXPECT_TRUE(tools.Validate(words));
  std::string text;
  EXPECT_TRUE(tools.Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER));
  return text;
}

std::string Compile(const ir::Kernel& kernel, const TargetFeatures& features) {
  return Validated(CompileForVulkan(kernel, features).bytes, SPV_ENV_VULKAN_1_2);
}

// Level Zero's rules derive from OpenCL's, and this is the environment that has SPIR-V 1.2.
std::string CompileKernelFlavour(const ir::Kernel& kernel) {
  return Validated(CompileForLevelZero(kernel, {}).bytes, SPV_ENV_OPENCL_2_2);
}

// Those beyond the two that every module of its flavour has.
Names Capabilities(const std::string& text) {
  Names names;
  std::istringstream words(text);
  for (std::string op, name; words >> op >> name && op == "OpCapability";) names.insert(name);
  const bool is_kernel = names.contains("Kernel");
  EXPECT_EQ(names.erase(is_kernel ? "Kernel" : "Shader"), 1);
  EXPECT_EQ(names.erase(is_kernel ? "Addresses" : "PhysicalStorageBufferAddresses"), 1);
  return names;
}

std::vector<Op> OpsOf(DType type) {
  const auto range = [](Op first, Op last, std::vector<Op>& ops) {
    for (int op = static_cast<int>(first); op <= static_cast<int>(last); ++op) {
      ops.push_back(static_cast<Op>(op));
    }
  };
  std::vector<Op> ops;
  range(Op::kAdd, IsFloat(type) ? Op::kTanh : Op::kAbs, ops);
  if (IsInteger(type)) range(Op::kAnd, Op::kShiftRight, ops);
  return ops;
}

Value ApplyToAsManyAsItTakes(Op op, Value a, Value b) {
  if (op == Op::kFma) return Fma(a, b, a);
  const bool is_unary = (op >= Op::kNeg && op <= Op::kTanh) || op == Op::kNot;
  return is_unary ? Apply(op, a) : Apply(op, a, b);
}

// Stores the result of every instruction that takes `type` and needs no other of its width.
ir::Kernel EveryOp(DType type) {
  Builder b({16, 2, 1});
  const int in = b.AddBinding();
  const int out = b.AddBinding();
  const Value i = b.GroupId(DType::kInt32, 1) + b.LocalId(DType::kInt32);
  const Value x = b.Load(type, in, i);
  const Value y = b.Load(type, in, i + i, i < b.Param(DType::kInt32, 4));
  for (const Op op : OpsOf(type)) b.Store(out, i, ApplyToAsManyAsItTakes(op, x, y));
  for (const Op op : {Op::kAdd, Op::kMin, Op::kMax}) b.Store(out, i, TeamReduce(x, {op, 8}));
  if (Bits(type) >= 32) b.Store(out, i, b.Param(type, 8));

  const Value flag = b.Variable(b.Constant(DType::kBool, 1));
  const Value total = b.Variable(x);
  b.While([&] { return b.Get(flag); },
          [&] {
            b.If(
                x == y, [&] { b.Set(total, b.Get(total) + y); },
                [&] { b.Set(flag, Select(x != y, (x < y) ^ (x <= y), ~(x < y) & (y < x))); });
          });
  b.Store(out, i, Select(x < y, b.Get(total), Convert(x == y, type)), (x < y) | (x != y));
  return std::move(b).Finish();
}

TEST(SpirvModule, EveryOpIsValidAndNeedsOnlyItsOwnType) {
  for (const DType type : kNumberTypes) {
    SCOPED_TRACE(Name(type));
    Names expected;
    if (Bits(type) == 8) expected = {"Int8", "StorageBuffer8BitAccess"};
    if (Bits(type) == 16) expected = {"Int16", "StorageBuffer16BitAccess"};
    if (Bits(type) == 64) expected = {"Int64"};
    if (type == DType::kFloat64) expected.insert("Float64");
    EXPECT_EQ(Capabilities(Compile(EveryOp(type), kFewestFeatures)), expected);

    expected.insert("Int64");  // for addresses
    if (IsFloat(type)) expected.insert("SignedZeroInfNanPreserve");
    EXPECT_EQ(Capabilities(Compile(EveryOp(type), {})), expected);
  }
}

TEST(SpirvModule, SubnormalsAreKeptByAModeOrByCode) {
  for (const DType type : {DType::kFloat32, DType::kFloat64}) {
    SCOPED_TRACE(Name(type));
    const std::string mode = absl::StrCat("DenormPreserve ", Bits(type));
    EXPECT_NE(Compile(EveryOp(type), {.denorm_preserve = true}).find(mode), std::string::npos);
    EXPECT_NE(Compile(EveryOp(type), {.flushing = {true, true}}), Compile(EveryOp(type), {}));
  }
}

TEST(SpirvModule, ComparingResultsOfArithmeticCostsNoMoreWhereSubnormalsAreFlushed) {
  Builder b({1, 1, 1});
  const Value i = b.LocalId(DType::kInt32);
  const Value x = b.Load(DType::kFloat32, b.AddBinding(), i);
  const Value best = b.Variable(x.Like(0));
  b.If(x < x.Like(1), [&] { b.Set(best, Max(b.Get(best), Abs(x * x))); });
  b.Store(b.AddBinding(), i, b.Get(best));
  const ir::Kernel kernel = std::move(b).Finish();
  EXPECT_EQ(Compile(kernel, {.flushing = {true, true}}), Compile(kernel, {}));
}

TEST(SpirvModule, EveryOpIsValidInTheKernelFlavourAndOnlyFloat64NeedsFloat64) {
  for (const DType type : kNumberTypes) {
    SCOPED_TRACE(Name(type));
    Names expected = {"Int8", "Int64", "Linkage"};
    if (Bits(type) == 16) expected.insert("Int16");
    if (type == DType::kFloat64) expected.insert("Float64");
    const std::string text = CompileKernelFlavour(EveryOp(type));
    EXPECT_EQ(Capabilities(text), expected);
    EXPECT_NE(text.find(" ContractionOff"), std::string::npos);
  }
}

ir::Kernel EveryConversion() {
  Builder b({1, 1, 1});
  const int data = b.AddBinding();
  const Value i = b.GroupId(DType::kInt64) + b.LocalId(DType::kInt64);
  for (const DType from : kNumberTypes) {
    for (const DType to : kNumberTypes) {
      const Value x = b.Load(from, data, i);
      b.Store(data, i, Convert(x, to));
      if (Bits(from) == Bits(to)) b.Store(data, i, Bitcast(x, to));
    }
  }
  return std::move(b).Finish();
}

TEST(SpirvModule, EveryConversionIsValid) {
  const ir::Kernel kernel = EveryConversion();
  EXPECT_EQ(Capabilities(CompileKernelFlavour(kernel)),
            (Names{"Float64", "Int8", "Int16", "Int64", "Linkage"}));
  EXPECT_EQ(Capabilities(Compile(kernel, {})),
            (Names{"Float64", "Int8", "Int16", "Int64", "SignedZeroInfNanPreserve",
                   "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"}));
}

bool IntelCompiles(const ir::Kernel& kernel, const std::string& gpu) {
  const std::filesystem::path folder = testing::TempDir() + "ocloc_" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "module.spv", std::ios::binary)
      << CompileForLevelZero(kernel, kEveryAtomic).bytes;
  const std::string command = "cd '" + folder.string() +
                              "' && ocloc compile -q -spirv_input -file module.spv -device " + gpu;
  const bool compiles = std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
  std::filesystem::remove_all(folder);
  return compiles;
}

// A valid module is not enough: this compiler cannot read every instruction.
TEST(SpirvModule, IntelsGpuCompilerTakesEveryOp) {
  for (const DType type : kNumberTypes) {
    EXPECT_TRUE(IntelCompiles(EveryOp(type), type == DType::kFloat64 ? "pvc" : "dg2"))
        << Name(type);
  }
  EXPECT_TRUE(IntelCompiles(EveryConversion(), "pvc"));
}

TEST(SpirvModule, IntelsGpuCompilerTakesAtomicsAndPrivateArrays) {
  EXPECT_TRUE(IntelCompiles(test::RandomKernel(1, DType::kFloat32, 16), "dg2"));
  EXPECT_TRUE(IntelCompiles(test::RandomKernel(2, DType::kInt64, 16), "pvc"));
}

TEST(SpirvModule, RandomKernelsAreValid) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    Compile(test::RandomKernel(seed, kNumberTypes[seed % kNumberTypes.size()], 16), kEveryAtomic);
  }
}

TEST(SpirvModule, FloatsAddNativelyOnlyWhereTheDeviceCan) {
  for (const bool is_local : {false, true}) {
    Builder b({4, 1, 1});
    b.AddBinding();
    b.AddLocalArray(DType::kFloat64, 4);
    b.AtomicUpdate({ir::Atomic::Kind::kAdd, is_local, 0}, b.LocalId(DType::kInt32),
                   b.Number(DType::kFloat64, 1));
    const ir::Kernel kernel = std::move(b).Finish();
    TargetFeatures features = kEveryAtomic;
    const Names native = Capabilities(Compile(kernel, features));
    (is_local ? features.local_atomics : features.global_atomics).float64_add = false;
    const Names looping = Capabilities(Compile(kernel, features));
    EXPECT_TRUE(native.contains("AtomicFloat64AddEXT") && !native.contains("Int64Atomics"));
    EXPECT_TRUE(!looping.contains("AtomicFloat64AddEXT") && looping.contains("Int64Atomics"));
  }
}

// No test device reorders enough to show a missing fence.
TEST(SpirvModule, BarriersOrderBindingsOnlyIfThoseAreShared) {
  const auto orders = [](int loaded, bool stores_first) {
    Builder b({4, 1, 1});
    b.AddBinding();
    b.AddBinding();
    const Value i = b.LocalId(DType::kInt32);
    const Value x = b.Load(DType::kInt32, loaded, i);
    if (stores_first) b.Store(1, i, x);
    b.Barrier();
    b.Store(1, i ^ i.Like(1), x);
    const ir::Kernel kernel = std::move(b).Finish();
    // AcquireRelease and WorkgroupMemory, with UniformMemory or CrossWorkgroupMemory.
    const std::string shader = Compile(kernel, {});
    const bool found = shader.find(" 328\n") != std::string::npos;
    EXPECT_EQ(shader.find("Coherent") != std::string::npos, found);
    EXPECT_EQ(CompileKernelFlavour(kernel).find(" 776\n") != std::string::npos, found);
    return found;
  };
  EXPECT_FALSE(orders(0, false));
  EXPECT_TRUE(orders(0, true));
  EXPECT_TRUE(orders(1, false));
}

TEST(SpirvModule, AnEmptyKernelIsValid) {
  EXPECT_EQ(Capabilities(Compile({}, {})), Names{});
  EXPECT_EQ(Capabilities(CompileKernelFlavour({})), Names{"Int64"});
}

TEST(SpirvModule, NoFloatArithmeticMayBeContracted) {
  const Names rounding = {"OpFAdd", "OpFSub", "OpFMul", "OpFDiv", "OpExtInst"};
  const std::string text = Compile(EveryOp(DType::kFloat32), {});
  std::istringstream lines(text);
  Names seen;
  for (std::string line; std::getline(lines, line);) {
    std::string result;
    std::string equals;
    std::string op;
    std::istringstream(line) >> result >> equals >> op;
    if (!rounding.contains(op)) continue;
    seen.insert(op);
    EXPECT_NE(text.find("OpDecorate " + result + " NoContraction"), std::string::npos) << line;
  }
  EXPECT_EQ(seen, rounding);
}

// Stages vectors of halves, multiplies them as fragments, and squares and stores the sums.
ir::Kernel ProductOfFragments(DType dtype) {
  Builder b({32, 1, 1});
  b.UseFragments({dtype, 16, 16, 16});
  const Value item = b.LocalId(DType::kInt32);
  const int slab = b.AddLocalArray(ir::kWords4, 32);
  const int sums = b.AddLocalArray(DType::kFloat32, 256);
  const Value loaded = b.Load(ir::kWords4, b.AddBinding(), item, item < item.Like(30));
  b.LocalStore(slab, item, ir::Pack(ir::Unpack({&loaded, 1}, DType::kUint16))[0]);
  b.Barrier();
  const auto read = [&](DType type, bool is_column_major) {
    const ir::FragmentPlace place{static_cast<uint32_t>(slab), 2, is_column_major};
    return b.Emit(Op::kFragmentLoad, type, item.Like(0), {}, {}, place.Encode());
  };
  const Value sum = b.Emit(Op::kFragmentMulAdd, ir::kSumFragment, read(ir::kLeftFragment, false),
                           read(ir::kRightFragment, true), b.Constant(ir::kSumFragment, 0));
  const ir::FragmentPlace place{static_cast<uint32_t>(sums), 16, false};
  b.Emit(Op::kFragmentStore, DType::kNone, item.Like(0), sum * sum, {}, place.Encode());
  b.Barrier();
  b.Store(b.AddBinding(), item, b.LocalLoad(sums, item));
  return std::move(b).Finish();
}

TEST(SpirvModule, FragmentsAskOnlyForTheirOwnType) {
  for (const DType dtype : {DType::kFloat16, DType::kBfloat16}) {
    const Names needs = Capabilities(Compile(ProductOfFragments(dtype), {.shuffle_width = 32}));
    EXPECT_TRUE(needs.contains("VulkanMemoryModel"));
    EXPECT_EQ(needs.contains("Float16"), dtype == DType::kFloat16);
    EXPECT_EQ(needs.contains("BFloat16CooperativeMatrixKHR"), dtype == DType::kBfloat16);
  }
}

TEST(SpirvModule, OwnConversionsOfFloat16AskForExactModes) {
  Builder b({32, 1, 1});
  const Value item = b.LocalId(DType::kInt32);
  const auto half = static_cast<uint64_t>(DType::kFloat16);
  const Value bits = b.Load(DType::kUint16, b.AddBinding(), item);
  const Value x = b.Emit(Op::kDecodeHalf, DType::kFloat32, bits, {}, {}, half);
  b.Store(b.AddBinding(), item, b.Emit(Op::kEncodeHalf, DType::kUint16, x + x, {}, {}, half));
  const ir::Kernel kernel = std::move(b).Finish();
  EXPECT_FALSE(Capabilities(Compile(kernel, {})).contains("Float16"));
  const std::string text = Compile(kernel, {.converts_float16 = true});
  for (const char* mode : {"DenormPreserve 16", "RoundingModeRTE 16"}) {
    EXPECT_NE(text.find(mode), std::string::npos) << mode;
  }
}

}  // namespace
}  // namespace sw
