#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tests/plugins/cuda/mock/ptx.h"

namespace mock {
namespace {

// In the order of Opcode.
constexpr auto kOpcodeNames = std::to_array<std::string_view>(
    {"abs",  "add",  "and",  "atom", "bar", "bra",  "cvt", "div", "ex2",  "fma",
     "ld",   "mad",  "mov",  "mul",  "neg", "not",  "or",  "rcp", "rem",  "ret",
     "selp", "setp", "shfl", "shl",  "shr", "sqrt", "st",  "sub", "wmma", "xor"});

using Words = std::vector<std::string>;

Words Split(std::string_view text, std::string_view separators) {
  Words words;
  for (size_t end = 0; (end = text.find_first_not_of(separators, end)) != std::string_view::npos;) {
    const size_t begin =
        std::exchange(end, std::min(text.find_first_of(separators, end), text.size()));
    words.emplace_back(text.substr(begin, end - begin));
  }
  return words;
}

Type ParseType(const std::string& word) {
  if (word == "pred") return {'b', 1};
  if (word == "bf16") return {'h', 16};
  const bool is_type = word.size() > 1 && std::string_view("busf").find(word[0]) < 4 &&
                       word.find_first_not_of("0123456789", 1) == std::string::npos;
  return is_type ? Type{word[0], std::stoi(word.substr(1))} : Type{};
}

class Parser {
 public:
  Program Read(std::string_view text) && {
    const size_t body = text.find('{');
    if (body == std::string_view::npos) throw std::runtime_error("there is no kernel");
    ReadHead(Split(text.substr(0, body), " \n\t(),"));
    for (const std::string& statement : Split(text.substr(body), ";")) {
      ReadStatement(Split(statement, " \n\t,{}[]"));
    }
    for (const auto& [index, label] : branches_) {
      program_.instructions[index].offset = static_cast<int64_t>(labels_.at(label));
    }
    return std::move(program_);
  }

 private:
  void ReadHead(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (words[i] == ".entry") program_.name = words.at(i + 1);
      if (words[i] == ".param") {
        Fix(words.at(i + 2), 8 * program_.parameter_sizes.size());
        program_.parameter_sizes.push_back(ParseType(words[i + 1].substr(1)).bits / 8);
      }
      for (size_t axis = 0; axis < 3 && words[i] == ".reqntid"; ++axis) {
        program_.required_block[axis] = std::stoi(words.at(i + 1 + axis));
      }
    }
  }

  void ReadStatement(Words words) {
    while (!words.empty() && words[0].ends_with(':')) {
      labels_[words[0].substr(0, words[0].size() - 1)] = program_.instructions.size();
      words.erase(words.begin());
    }
    if (words.empty() || words[0] == ".reg") return;
    if (words[0] != ".shared" && words[0] != ".local") return ReadInstruction(std::move(words));
    // As in ".shared .align 16 .b8 name[size]".
    size_t& end = words[0] == ".shared" ? program_.shared_bytes : program_.local_bytes;
    const size_t alignment = std::stoul(words.at(2));
    end = (end + alignment - 1) / alignment * alignment;
    Fix(words.at(4), std::exchange(end, end + std::stoul(words.at(5))));
  }

  void ReadInstruction(Words words) {
    Instruction instruction{};
    if (words[0].starts_with('@')) {
      instruction.is_guard_negated = words[0][1] == '!';
      instruction.guard = Register(words[0].substr(instruction.is_guard_negated ? 2 : 1));
      words.erase(words.begin());
    }
    instruction.modifiers = Split(words.at(0), ".");
    const std::string name = instruction.modifiers[0] == "cvta" ? "mov" : instruction.modifiers[0];
    const auto* found = std::ranges::find(kOpcodeNames, name);
    if (found == kOpcodeNames.end()) throw std::runtime_error("unknown instruction " + words[0]);
    instruction.opcode = static_cast<Opcode>(found - kOpcodeNames.begin());
    for (const std::string& modifier : instruction.modifiers) {
      if (const Type type = ParseType(modifier); type.bits != 0) instruction.types.push_back(type);
    }
    if (instruction.opcode == Opcode::kBra) {
      branches_[program_.instructions.size()] = words.at(1);
      words.pop_back();
    }
    for (size_t i = 1; i < words.size(); ++i) {
      const size_t plus = words[i].find('+');
      if (plus != std::string::npos) instruction.offset = std::stoll(words[i].substr(plus + 1));
      instruction.operands.push_back(Register(words[i].substr(0, plus)));
    }
    program_.instructions.push_back(std::move(instruction));
  }

  int Register(const std::string& name) {
    const auto [entry, is_new] =
        program_.registers.try_emplace(name, static_cast<int>(program_.registers.size()));
    if (is_new && name[0] != '%')
      program_.fixed_values[entry->second] = std::stoull(name, nullptr, 0);
    return entry->second;
  }

  void Fix(const std::string& symbol, uint64_t value) {
    const auto number = static_cast<int>(program_.registers.size());
    program_.registers[symbol] = number;
    program_.fixed_values[number] = value;
  }

  Program program_;
  std::map<std::string, size_t> labels_;
  std::map<size_t, std::string> branches_;
};

}  // namespace

bool Instruction::Has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

Program Parse(std::string_view text) {
  try {
    return Parser().Read(text);
  } catch (const std::logic_error&) {
    throw std::runtime_error("a statement is malformed");
  }
}

}  // namespace mock
