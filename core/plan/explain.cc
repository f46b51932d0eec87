// A graph's kernels as text.

#include "absl/strings/str_join.h"
#include "core/base/hash_tables.h"
#include "core/compiler/codegen/compile.h"
#include "core/device/device.h"
#include "core/plan/plan.h"

namespace sw {
namespace {

// The number of the result that each storage holds, for those that hold one.
using ResultNumbers = HashMap<int, size_t>;

ResultNumbers NumberResults(const Graph& graph, std::span<const Operand> results) {
  ResultNumbers numbers;
  for (size_t i = 0; i < results.size(); ++i) {
    const auto* result = std::get_if<Tensor>(&results[i]);
    if (result != nullptr && !graph.storages()[result->storage].is_external) {
      numbers[result->storage] = i;
    }
  }
  return numbers;
}

// As in "array 0 (64 bytes), temporary 5 (8 bytes)".
std::string ListArrays(const Dispatch& dispatch, uint32_t access, const Graph& graph,
                       const ResultNumbers& results) {
  std::vector<std::string> arrays;
  for (const Dispatch::Binding& binding : dispatch.bindings) {
    if ((binding.access & access) == 0) continue;
    const Storage& storage = graph.storages()[binding.storage];
    const char* kind = storage.is_reference ? "variable " : "temporary ";
    std::string name = absl::StrCat(storage.is_external ? "array " : kind, binding.storage);
    if (const auto result = results.find(binding.storage); result != results.end()) {
      name = absl::StrCat("result ", result->second);
    }
    arrays.push_back(absl::StrCat(name, " (", storage.bytes, " bytes)"));
  }
  return arrays.empty() ? "nothing" : absl::StrJoin(arrays, ", ");
}

// Follows the markers, to tell which loops and branches the next kernel lies in.
void NoteMarker(const Control& control, std::vector<const char*>& constructs) {
  switch (control.kind) {
    case Control::Kind::kBind: return;
    case Control::Kind::kFor: return constructs.push_back("fori_loop's body");
    case Control::Kind::kLoop: return constructs.push_back("while_loop's test");
    case Control::Kind::kIf: return constructs.push_back("cond's true branch");
    case Control::Kind::kWhile: constructs.back() = "while_loop's body"; return;
    case Control::Kind::kElse: constructs.back() = "cond's false branch"; return;
    default: return constructs.pop_back();
  }
}

std::string StoragesText(const char* action, std::span<const int> storages) {
  return storages.empty() ? "" : absl::StrCat(action, " s", absl::StrJoin(storages, " s"), "\n");
}

}  // namespace

std::vector<KernelText> ExplainPlan(Device& device, Graph& graph,
                                    std::span<const Operand> results) {
  std::vector<KernelText> kernels;
  const ResultNumbers numbers = NumberResults(graph, results);
  std::vector<const char*> constructs;
  HashMap<std::string, size_t> firsts;  // by IR, which the steps of an unrolled loop repeat
  const auto explain = [&](const Dispatch& dispatch) {
    KernelText& text = kernels.emplace_back(KernelText{dispatch.name});
    if (!constructs.empty()) text.summary = "in " + absl::StrJoin(constructs, ", in ") + "; ";
    absl::StrAppend(&text.summary, "reads ", ListArrays(dispatch, SW_ACCESS_READ, graph, numbers),
                    "; writes ", ListArrays(dispatch, SW_ACCESS_WRITE, graph, numbers));
    // It supplies its own executable, so there is no IR to show.
    if (dispatch.load) return;
    const ir::Kernel& kernel = dispatch.kernel();
    absl::StrAppend(&text.summary, "; ", dispatch.group_count, " x ",
                    absl::StrJoin(kernel.workgroup_size, " x "), " work-items");
    const auto [first, is_new] = firsts.try_emplace(ir::Serialize(kernel), kernels.size() - 1);
    text.ir = is_new ? ir::ToText(kernel) : kernels[first->second].ir;
    text.code = is_new ? CodeFor(device, kernel) : kernels[first->second].code;
    const std::string& format = device.traits().format;
    text.is_spirv = format == SW_FORMAT_SPIRV_VULKAN || format == SW_FORMAT_SPIRV_KERNEL;
  };
  LowerGraph(device, graph, results, explain, [&](const Node& node) {
    if (node.control) NoteMarker(*node.control, constructs);
  });
  return kernels;
}

std::string Plan::ToText() const {
  const auto names = [](const Launch& launch, uint32_t access) {
    std::string text;
    for (const Binding& binding : launch.bindings) {
      if ((binding.access & access) != 0) absl::StrAppend(&text, " s", binding.storage);
    }
    return text;
  };
  std::string text;
  size_t printed = 0;
  const auto print_launches = [&](size_t end) {
    for (; printed < end; ++printed) {
      const Launch& launch = launches_[printed];
      absl::StrAppend(&text, "launch ", *launch.name, ":", names(launch, SW_ACCESS_READ), " ->",
                      names(launch, SW_ACCESS_WRITE), "\n");
    }
  };
  for (const Flow::Block& block : flow_.blocks) {
    text += StoragesText("acquire", block.acquired);
    print_launches(block.launches_end);
    if (block.control) absl::StrAppend(&text, sw::ToText(*block.control), "\n");
    text += StoragesText("release", block.released);
  }
  print_launches(launches_.size());
  for (size_t storage = 0; storage < temporaries_.size(); ++storage) {
    const auto& [bytes, placement] = temporaries_[storage];
    if (placement.block < 0) continue;
    absl::StrAppend(&text, "s", storage, ": ", bytes, " bytes at ", placement.offset, " in block ",
                    placement.block, "\n");
  }
  return text;
}

}  // namespace sw
