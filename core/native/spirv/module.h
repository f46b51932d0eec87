// A SPIR-V module as a list of instructions, for the edits that SPIRV-Tools has no pass for.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <tuple>
#include <vector>

namespace sw::native {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

// It takes every version, and holds a module to the rules of its own.
inline constexpr spv_target_env kUniversal = SPV_ENV_UNIVERSAL_1_6;
inline constexpr uint32_t kSpirv13 = 0x10300;
inline constexpr uint32_t kSpirv14 = 0x10400;
inline constexpr uint32_t kNewestSpirv = 0x10600;

template <typename Enum>
constexpr uint32_t Word(Enum value) {
  return static_cast<uint32_t>(value);
}

struct Instruction {
  spv::Op op;
  Words operands;
  Id result = 0;
  std::vector<uint16_t> uses;  // which operands are other instructions' ids

  uint32_t operator[](size_t index) const { return operands.at(index); }
  std::string Text(size_t index) const {
    return reinterpret_cast<const char*>(&operands.at(index));
  }
  bool IsGlobal() const {
    return op == spv::Op::OpVariable && operands[2] != Word(spv::StorageClass::Function);
  }
  bool Decorates(spv::Decoration decoration) const {
    return op == spv::Op::OpDecorate && operands[1] == Word(decoration);
  }
};

// Made only of words that have been validated.
struct Module {
  explicit Module(std::span<const uint32_t> words);
  Words ToWords() const;

  uint32_t version() const { return header[1]; }
  bool Declares(spv::Capability capability) const;
  // Fails if there is none.
  const Instruction& First(spv::Op op) const;
  // The global variables that functions use.
  std::set<Id> UsedGlobals() const;
  void Run(spvtools::Optimizer::PassToken pass);

  Words header;
  std::vector<Instruction> instructions;
};

// Looks things up by id, for as long as no instruction is added to the module or removed.
class Index {
 public:
  static constexpr uint32_t kWhole = ~uint32_t{0};

  explicit Index(const Module& module);

  const Instruction& operator[](Id id) const { return *definitions_.at(id); }
  // Its first operand, or 0 if it has none.
  std::optional<uint32_t> Decoration(Id id, spv::Decoration decoration,
                                     uint32_t member = kWhole) const;
  // Empty if it has none.
  std::string Name(Id id, uint32_t member = kWhole) const;
  // Nothing unless it is an OpConstant.
  std::optional<uint64_t> Constant(Id id) const;

 private:
  std::map<Id, const Instruction*> definitions_;
  std::map<std::tuple<Id, uint32_t, uint32_t>, uint32_t> decorations_;
  std::map<std::pair<Id, uint32_t>, std::string> names_;
};

// Appends SPIRV-Tools' errors to `text`.
spvtools::MessageConsumer CollectErrors(std::string& text);

// The validator's verdict, or nothing if the module is valid.
std::optional<std::string> FindFault(std::span<const uint32_t> words, spv_target_env environment,
                                     const spvtools::ValidatorOptions& options);

}  // namespace sw::native
