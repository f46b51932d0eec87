#include "core/compiler/plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/compiler/compile.h"
#include "core/compiler/lower.h"
#include "core/device/device.h"

namespace sw {

Plan::Plan(Device& device, Graph& graph, std::span<const Tensor> externals,
           std::vector<Operand> results)
    : device_(device),
      external_count_(static_cast<int>(externals.size())),
      scalar_steps_(graph.scalar_steps()) {
  LowerGraph(
      device, graph, results, [&](Dispatch dispatch) { AddLaunch(std::move(dispatch)); },
      [&](const std::shared_ptr<const Check>& check) {
        checks_.push_back({check, launches_.size()});
      });
  for (Operand& result : results) {
    Output& output = outputs_.emplace_back(Output{std::move(result)});
    const auto* tensor = std::get_if<Tensor>(&output.value);
    for (int i = 0; tensor != nullptr && i < external_count_; ++i) {
      if (externals[i] == *tensor) output.same_as_external = i;
    }
  }
  FindSpoiled();
  AssignBlocks(graph);
}

void Plan::AddLaunch(Dispatch dispatch) {
  constexpr double kCostOfGroup = 20;
  launches_.push_back({
      .executable =
          dispatch.load ? dispatch.load(device_) : Compile(device_, dispatch.ir, dispatch.name),
      .bindings = std::move(dispatch.bindings),
      .constants = {dispatch.constants.begin(), dispatch.constants.end()},
      .floats = std::move(dispatch.floats),
      .spills_constants = SpillsConstants(device_, dispatch.ir),
      .index_type = dispatch.index_type,
      .group_count = dispatch.group_count,
      .group_cost = kCostOfGroup + (dispatch.cost / static_cast<double>(dispatch.group_count)),
      .native = std::move(dispatch.native),
      .name = std::make_shared<const std::string>(std::move(dispatch.name)),
  });
}

std::vector<int> Plan::ResultStorages() const {
  std::vector<int> storages;
  for (const Output& output : outputs_) {
    const auto* tensor = std::get_if<Tensor>(&output.value);
    if (tensor != nullptr) storages.push_back(tensor->storage);
  }
  return storages;
}

// A fault spoils the new results that are written after its check. So that many checks cost linear
// time, each names only the nearer results, and the report of the check that names the next ones.
void Plan::FindSpoiled() {
  constexpr size_t kChecksAhead = 8;
  if (checks_.empty()) return;
  const std::vector<int> all = ResultStorages();
  const std::set<int> results(all.begin(), all.end());
  for (size_t i = 0; i < checks_.size(); ++i) {
    std::set<int> spoiled;
    size_t end = launches_.size();
    if (i + kChecksAhead < checks_.size()) {
      end = checks_[i + kChecksAhead].launches_before;
      spoiled.insert(checks_[i + kChecksAhead].check->report.storage);
    }
    for (size_t launch = checks_[i].launches_before; launch < end; ++launch) {
      for (const auto& [storage, access] : launches_[launch].bindings) {
        const bool is_new = storage >= external_count_ && results.contains(storage);
        if (is_new && (access & SW_ACCESS_WRITE) != 0) spoiled.insert(storage);
      }
    }
    checks_[i].spoiled = {spoiled.begin(), spoiled.end()};
  }
}

void Plan::AssignBlocks(const Graph& graph) {
  temporaries_.resize(graph.storages().size());
  std::vector<size_t> last_use(temporaries_.size());
  for (size_t i = 0; i < launches_.size(); ++i) {
    for (const Binding& binding : launches_[i].bindings) last_use[binding.storage] = i;
  }
  std::multimap<uint64_t, int> free_blocks;
  const auto assign = [&](int storage) {
    Temporary& temporary = temporaries_[storage];
    if (storage < external_count_ || temporary.block >= 0) return;
    temporary.bytes = graph.storages()[storage].bytes;
    if (auto reused = free_blocks.extract(temporary.bytes)) {
      temporary.block = reused.mapped();
    } else {
      temporary.block = static_cast<int>(block_bytes_.size());
      block_bytes_.push_back(temporary.bytes);
    }
  };
  // Reports are read after the last launch.
  std::vector<int> results = ResultStorages();
  for (const PlannedCheck& planned : checks_) results.push_back(planned.check->report.storage);
  for (const int storage : results) last_use[storage] = launches_.size();

  for (size_t i = 0; i < launches_.size(); ++i) {
    for (const Binding& binding : launches_[i].bindings) assign(binding.storage);
    for (const Binding& binding : launches_[i].bindings) {
      if (binding.storage < external_count_ || last_use[binding.storage] != i) continue;
      const Temporary& temporary = temporaries_[binding.storage];
      free_blocks.emplace(temporary.bytes, temporary.block);
      last_use[binding.storage] = launches_.size();  // a routine may bind a storage twice
    }
  }
  for (const int storage : results) assign(storage);
}

}  // namespace sw
