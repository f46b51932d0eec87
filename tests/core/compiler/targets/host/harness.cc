#include "tests/core/compiler/targets/host/harness.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <map>
#include <stdexcept>

#include "core/compiler/targets/machine/llvm/compiler.h"
#include "hwy/targets.h"
#include "stridewise/plugin.h"
#include "tests/core/compiler/targets/host/reference.h"

namespace sw::test {
namespace {

constexpr uint8_t kGuard = 0xA5;
constexpr size_t kGuardBytes = 128;

size_t PageBytes() { return sysconf(_SC_PAGESIZE); }

// Set while the tests run machine code.
std::optional<machine::InstructionSet> compiled_set;

// Many tests run one kernel again and again.
const std::string& ImageOf(const std::string& assembly) {
  static std::map<std::string, std::string> images;
  std::string& image = images[assembly];
  if (!image.empty()) return image;
  void* library = dlopen(STRIDEWISE_LLVM_LIBRARY, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto* compiler = static_cast<machine::Compiler*>(dlsym(library, "sw_llvm_compiler"));
  if (!compiler->compile(assembly, image)) throw std::runtime_error(std::exchange(image, {}));
  return image;
}

}  // namespace

HostKernel::HostKernel(const ir::Kernel& kernel) {
  if (!compiled_set || kernel.instructions.size() > machine::kMostInstructions) {
    program_ = host::MakeProgram(host::Flatten(kernel));
    return;
  }
  const std::optional<machine::Module> module = WriteModule(host::Flatten(kernel), *compiled_set);
  if (!module) throw std::runtime_error("the kernel cannot become machine code");
  code_ = std::make_unique<machine::MachineCode>(*module, ImageOf(module->assembly));
}

sw_code HostKernel::Run(const sw_host_dispatch& dispatch, uint64_t first, uint64_t count) const {
  return code_ ? code_->Run(dispatch, first, count)
               : RunProgram(program_, dispatch, first, count).code;
}

Array::Array(DType type, size_t size)
    : width_(ItemSize(type)),
      size_(size),
      room_((((size * width_ + kGuardBytes) / PageBytes()) + 1) * PageBytes()),
      block_(static_cast<uint8_t*>(
          mmap(nullptr, room_ + PageBytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      data_(block_ + room_ - (size * width_)) {
  mprotect(block_, room_, PROT_READ | PROT_WRITE);
  std::memset(block_, kGuard, room_);
}

Array::~Array() {
  EXPECT_EQ(std::count(data_ - kGuardBytes, data_, kGuard), kGuardBytes);
  munmap(block_, room_ + PageBytes());
}

uint64_t Array::Get(size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, data_ + (index * width_), width_);
  return bits;
}

void Array::Set(size_t index, uint64_t bits) {
  std::memcpy(data_ + (index * width_), &bits, width_);
}

std::vector<uint64_t> Array::Elements() const {
  std::vector<uint64_t> elements(size_);
  for (size_t i = 0; i < size_; ++i) elements[i] = Get(i);
  return elements;
}

void RunOnHost(const ir::Kernel& kernel, uint32_t groups, const std::vector<void*>& bindings,
               const std::vector<int64_t>& params) {
  const HostKernel compiled(kernel);
  const sw_host_dispatch dispatch = {
      sizeof dispatch, {groups, 1, 1}, bindings.data(), params.data()};
  // The later range goes first, so that a store past the end of the other one shows.
  const uint32_t half = groups / 2;
  ASSERT_EQ(compiled.Run(dispatch, half, groups - half), SW_OK);
  ASSERT_EQ(compiled.Run(dispatch, 0, half), SW_OK);
}

void ForEachTier(const std::function<void()>& test, bool compiles) {
  const int64_t sets = hwy::SupportedTargets() & (HWY_STATIC_TARGET | HWY_AVX2 | HWY_AVX3);
  ASSERT_NE(sets, 0);
  for (int64_t rest = sets; rest != 0; rest &= rest - 1) {
    const int64_t set = rest & -rest;
    SCOPED_TRACE(hwy::TargetName(set));
    hwy::SetSupportedTargetsForTest(set);
    compiled_set.reset();
    test();
    compiled_set = machine::CurrentInstructionSet();
    SCOPED_TRACE("machine code");
    if (compiled_set && compiles) test();
  }
  compiled_set.reset();
  hwy::SetSupportedTargetsForTest(0);
}

void FillWithSmallNumbers(Array& array, DType type, size_t size, size_t seed) {
  for (size_t i = 0; i < size; ++i) array.Set(i, BitsOf(type, 1 + ((i * 37 + seed * 11) % 101)));
}

void ExpectSameAsReference(const ir::Kernel& kernel, uint32_t groups, DType type, size_t size,
                           const std::vector<int>& arrays, const std::vector<int64_t>& params,
                           bool compiles) {
  const auto outcome = [&](const auto& run) {
    std::deque<Array> memory;
    for (size_t i = 0; i <= static_cast<size_t>(std::ranges::max(arrays)); ++i) {
      FillWithSmallNumbers(memory.emplace_back(type, size), type, size, i);
    }
    std::vector<void*> bindings(arrays.size());
    for (size_t i = 0; i < arrays.size(); ++i) bindings[i] = memory[arrays[i]].data();
    run(kernel, groups, bindings, params);
    std::vector<uint64_t> all;
    for (const Array& array : memory) {
      for (const uint64_t bits : array.Elements()) {
        all.push_back(std::isnan(NumberOf(type, bits)) ? ~uint64_t{0} : bits);
      }
    }
    return all;
  };
  const std::vector<uint64_t> wanted = outcome(RunReference);
  ForEachTier([&] { ASSERT_EQ(outcome(RunOnHost), wanted); }, compiles);
}

ir::Value GlobalId(ir::Builder& builder, uint32_t workgroup_size, DType type) {
  return IndexAdd(IndexMul(builder.GroupId(type), builder.Number(type, workgroup_size)),
                  builder.LocalId(type));
}

}  // namespace sw::test
