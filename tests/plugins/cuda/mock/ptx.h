// An interpreter of the PTX that the core writes, so that the mock's kernels compute. It is written
// from the PTX ISA and shares no code with the target. Whether the text is legal is left to ptxas.
//
// A block's threads run in lockstep, those at the earliest instruction first, so it finds no races.
// It does find accesses that are out of bounds or misaligned, and barriers that not all reach.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mock {

enum class Opcode : uint8_t {
  kAbs,
  kAdd,
  kAnd,
  kAtom,
  kBar,
  kBra,
  kCvt,
  kDiv,
  kEx2,
  kFma,
  kLd,
  kMad,
  kMov,
  kMul,
  kNeg,
  kNot,
  kOr,
  kRcp,
  kRem,
  kRet,
  kSelp,
  kSetp,
  kShfl,
  kShl,
  kShr,
  kSqrt,
  kSt,
  kSub,
  kWmma,
  kXor,
};

struct Type {
  char kind = 'b';  // 'b', 'u', 's' or 'f'; 'h' for bfloat16
  int bits = 0;     // 1 for a predicate
};

struct Instruction {
  bool Has(std::string_view modifier) const;

  Opcode opcode;
  std::vector<std::string> modifiers;
  std::vector<Type> types;
  // All are registers, with lists laid flat. An address is its register.
  std::vector<int> operands;
  int64_t offset = 0;  // of the address, or the target of a branch
  int guard = -1;
  bool is_guard_negated = false;
};

struct Program {
  std::string name;
  std::vector<size_t> parameter_sizes;  // Parameter N lies at the address 8 * N.
  std::array<unsigned, 3> required_block{};
  size_t shared_bytes = 0;
  size_t local_bytes = 0;
  std::vector<Instruction> instructions;
  // Special registers are here too, and numbers and symbols are registers with a fixed value.
  std::map<std::string, int, std::less<>> registers;
  std::map<int, uint64_t> fixed_values;
};

// These throw std::runtime_error.
Program Parse(std::string_view text);

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// `find` gives the global memory around an address, or an empty range.
void Run(const Program& program, std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
         const std::vector<uint64_t>& parameters, const std::function<Range(uint64_t)>& find);

}  // namespace mock
