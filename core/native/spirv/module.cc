#include "core/native/spirv/module.h"

#include <algorithm>

#include "core/base/error.h"

namespace sw::native {
namespace {

using enum spv::Op;

constexpr size_t kHeaderWords = 5;

bool IsUse(spv_operand_type_t type) {
  return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_TYPE_ID ||
         type == SPV_OPERAND_TYPE_SCOPE_ID || type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID;
}

}  // namespace

Module::Module(std::span<const uint32_t> words)
    : header(words.begin(), words.begin() + kHeaderWords) {
  const auto add = [&](const spv_parsed_instruction_t& parsed) {
    Instruction instruction{static_cast<spv::Op>(parsed.opcode),
                            {parsed.words + 1, parsed.words + parsed.num_words},
                            parsed.result_id};
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      if (IsUse(operand.type)) instruction.uses.push_back(operand.offset - 1);
    }
    instructions.push_back(std::move(instruction));
    return SPV_SUCCESS;
  };
  const auto skip_header = [](spv_endianness_t, const spv_parsed_header_t&) { return SPV_SUCCESS; };
  if (!spvtools::SpirvTools(kUniversal).Parse({words.begin(), words.end()}, skip_header, add)) {
    Fail(SW_INTERNAL, "SPIRV-Tools cannot parse a module that it has accepted");
  }
}

Words Module::ToWords() const {
  Words words = header;
  for (const Instruction& instruction : instructions) {
    const auto count = static_cast<uint32_t>(instruction.operands.size() + 1);
    words.push_back((count << spv::WordCountShift) | Word(instruction.op));
    words.insert(words.end(), instruction.operands.begin(), instruction.operands.end());
  }
  return words;
}

bool Module::Declares(spv::Capability capability) const {
  return std::ranges::any_of(instructions, [&](const Instruction& instruction) {
    return instruction.op == OpCapability && instruction[0] == Word(capability);
  });
}

const Instruction& Module::First(spv::Op op) const {
  const auto found = std::ranges::find(instructions, op, &Instruction::op);
  if (found == instructions.end()) Fail(SW_INTERNAL, "a module lacks the opcode ", Word(op));
  return *found;
}

std::set<Id> Module::UsedGlobals() const {
  // A global is used too if it is in the initial value of one that is. Definitions precede uses.
  std::set<Id> used;
  std::set<Id> globals;
  const auto code = std::ranges::find(instructions, OpFunction, &Instruction::op);
  for (auto at = instructions.end(); at != instructions.begin();) {
    --at;
    if (at < code && !used.contains(at->result)) continue;
    for (const uint16_t use : at->uses) used.insert((*at)[use]);
    if (at->IsGlobal()) globals.insert(at->result);
  }
  return globals;
}

void Module::Run(spvtools::Optimizer::PassToken pass) {
  std::string errors;
  spvtools::Optimizer optimizer(kUniversal);
  optimizer.SetMessageConsumer(CollectErrors(errors));
  optimizer.RegisterPass(std::move(pass));
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  const Words before = ToWords();
  Words after;
  if (!optimizer.Run(before.data(), before.size(), &after, options)) {
    Fail(SW_UNSUPPORTED, "SPIRV-Tools cannot transform the module: ", errors);
  }
  *this = Module(after);
}

Index::Index(const Module& module) {
  for (const Instruction& it : module.instructions) {
    const auto optional = [&](size_t index) { return index < it.operands.size() ? it[index] : 0; };
    if (it.result != 0) definitions_[it.result] = &it;
    if (it.op == OpName) names_[{it[0], kWhole}] = it.Text(1);
    if (it.op == OpMemberName) names_[{it[0], it[1]}] = it.Text(2);
    if (it.op == OpDecorate) decorations_.insert({{it[0], kWhole, it[1]}, optional(2)});
    if (it.op == OpMemberDecorate) decorations_.insert({{it[0], it[1], it[2]}, optional(3)});
  }
}

std::optional<uint32_t> Index::Decoration(Id id, spv::Decoration decoration,
                                          uint32_t member) const {
  const auto found = decorations_.find({id, member, Word(decoration)});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::string Index::Name(Id id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? "" : found->second;
}

std::optional<uint64_t> Index::Constant(Id id) const {
  const Instruction& constant = (*this)[id];
  if (constant.op != OpConstant) return std::nullopt;
  return constant[2] | (constant.operands.size() > 3 ? uint64_t{constant[3]} << 32 : 0);
}

spvtools::MessageConsumer CollectErrors(std::string& text) {
  return [&text](spv_message_level_t level, const char*, const spv_position_t&, const char* what) {
    if (level > SPV_MSG_ERROR) return;
    absl::StrAppend(&text, text.empty() ? "" : "; ", what);
    text.erase(text.find_last_not_of('\n') + 1);
  };
}

std::optional<std::string> FindFault(std::span<const uint32_t> words, spv_target_env environment,
                                     const spvtools::ValidatorOptions& options) {
  std::string verdict;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(CollectErrors(verdict));
  if (tools.Validate(words.data(), words.size(), options)) return std::nullopt;
  return verdict;
}

}  // namespace sw::native
