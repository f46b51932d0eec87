// Writes a SPIR-V module that has one function. Instructions may be added in any order: each goes
// to its own section. Types and constants are declared once, with the capabilities that they need.
//
//   const Id sum = module.Compute(spv::OpIAdd, module.Type(DType::kInt32), {a, b});
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/compiler/ir/ir.h"

namespace sw::spirv {

using Id = spv::Id;
using Words = std::vector<uint32_t>;

// In the order that a module must have them, after its capabilities and extensions.
enum class Section : uint8_t {
  kImports,
  kEntryPoint,  // with the memory model before it and the execution modes after it
  kDecorations,
  kGlobals,
  kFunctionHead,  // up to the function's variables
  kFunctionBody,
};

class Module {
 public:
  Id NewId() { return next_id_++; }
  void Require(spv::Capability capability) { capabilities_.insert(capability); }
  void RequireExtension(std::string_view name) { extensions_.emplace(name); }
  void Add(Section section, spv::Op op, const Words& operands);
  void Decorate(Id target, spv::Decoration decoration, const Words& operands = {});

  // Returns the unique type with these operands. A type that takes decorations needs NewType.
  Id Type(spv::Op op, const Words& operands = {});
  Id NewType(spv::Op op, const Words& operands);
  // Integer types are signless: each instruction says how it treats the sign.
  Id Type(DType type);
  // Must come before any use of a fragment's type.
  void UseFragments(const ir::FragmentShape& shape);
  bool HasFloatType(int bits) const;
  Id PointerType(spv::StorageClass storage, Id pointee);
  Id Constant(DType type, uint64_t bits);
  Id Uint32(uint32_t value) { return Constant(DType::kUint32, value); }
  Id Variable(spv::StorageClass storage, Id type);
  // The variables outside the function, which an entry point must list.
  const Words& global_variables() const { return global_variables_; }

  // The instruction `number` of the named extended instruction set.
  Id ComputeExtended(std::string_view set, uint32_t number, Id type, const Words& operands);
  // These two append to the function's body: an instruction with a result, and one without.
  Id Compute(spv::Op op, Id type, const Words& operands);
  void Do(spv::Op op, const Words& operands = {}) { Add(Section::kFunctionBody, op, operands); }

  std::string Assemble(uint32_t major_version, uint32_t minor_version) const;

 private:
  static constexpr size_t kSectionCount = static_cast<size_t>(Section::kFunctionBody) + 1;

  Id FragmentType(DType type);

  Id next_id_ = 1;
  ir::FragmentShape fragments_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string> extensions_;
  std::array<Words, kSectionCount> sections_;
  std::map<Words, Id> declared_;  // by opcode and operands
  Words global_variables_;
};

// A string as an operand.
Words Literal(std::string_view text);
Words Join(Words first, const Words& second);

}  // namespace sw::spirv
