#include "core/plan/plan.h"

#include <algorithm>
#include <set>

#include "core/base/hash_tables.h"
#include "core/base/interrupt.h"
#include "core/base/log.h"
#include "core/base/settings.h"
#include "core/compiler/codegen/compile.h"
#include "core/device/device.h"
#include "core/plan/replay.h"

namespace sw {
namespace {

// Native kernels bind temporaries too, and only at the offsets that the device allows.
uint64_t TemporaryAlignment(const DeviceTraits& device) {
  constexpr int64_t kLeastAlignment = 256;
  return std::max({kLeastAlignment, device.native.storage.offset_alignment,
                   device.native.uniform.offset_alignment});
}

}  // namespace

Plan::Plan(Device& device, Graph& graph, std::span<const Tensor> externals,
           std::vector<Operand> results)
    : device_(device),
      external_count_(static_cast<int>(externals.size())),
      scalar_steps_(graph.scalar_steps()) {
  HashSet<const Executable*> counted;
  StopSource stop;
  const auto add_launch = [&](Dispatch dispatch) {
    stop.ThrowIfStopped(StopSource::kLong);
    const uint64_t executable_bytes = ExecutableBytes(dispatch.kernel()) + dispatch.table_bytes;
    AddLaunch(std::move(dispatch));
    if (counted.insert(launches_.back().executable.get()).second) bytes_ += executable_bytes;
  };
  LowerGraph(device, graph, results, add_launch, [&](const Node& node) {
    node.check ? checks_.push_back({node.check, launches_.size()}) : EndBlock(node.control);
  });
  if (!flow_.empty()) EndBlock(nullptr);
  flow_.MatchMarkers();
  launches_.shrink_to_fit();
  AddOutputs(externals, std::move(results));
  if (flow_.empty()) FindSpoiled();
  PlaceTemporaries(graph);
  alias_sets_.reserve(external_count_);
  for (int i = 0; i < external_count_; ++i) alias_sets_.push_back(graph.AliasSetOf(i));
  can_run_directly_ = CanRunDirectly();
  bytes_ += OwnBytes();
  Dump("plan", [&] { return ToText(); });
}

void Plan::AddLaunch(Dispatch dispatch) {
  constexpr double kCostOfGroup = 20;
  // The number of the first workgroup, which only a dispatch in several commands changes.
  if (!dispatch.native) SetConstant(dispatch.constants, 0, dispatch.index_type, 0);
  launches_.push_back({
      .executable = Compile(device_, dispatch),
      .bindings = std::move(dispatch.bindings),
      .constants = {dispatch.constants.begin(), dispatch.constants.end()},
      .floats = std::move(dispatch.floats),
      .spills_constants = SpillsConstants(device_, dispatch.kernel()),
      .index_type = dispatch.index_type,
      .group_count = dispatch.group_count,
      .group_cost = kCostOfGroup + (dispatch.cost / static_cast<double>(dispatch.group_count)),
      .native = std::move(dispatch.native),
      .name = std::make_shared<const std::string>(std::move(dispatch.name)),
  });
}

void Plan::EndBlock(std::shared_ptr<const Control> control) {
  flow_.blocks.push_back({.launches_end = launches_.size(),
                          .checks_end = checks_.size(),
                          .control = std::move(control)});
}

std::vector<Flow::Use> Plan::UsesByBlock() const {
  std::vector<Flow::Use> uses;
  size_t launch = 0;
  size_t check = 0;
  for (size_t block = 0; block < flow_.blocks.size(); ++block) {
    for (; launch < flow_.blocks[block].launches_end; ++launch) {
      for (const Binding& binding : launches_[launch].bindings) {
        uses.push_back({block, binding.storage});
      }
    }
    for (; check < flow_.blocks[block].checks_end; ++check) {
      uses.push_back({block, checks_[check].check->report.storage});
    }
  }
  return uses;
}

void Plan::AddOutputs(std::span<const Tensor> externals, std::vector<Operand> results) {
  // Arrays that have one storage are the same, except that some may be read-only.
  std::vector<std::array<int, 2>> by_storage(externals.size(), {-1, -1});
  for (int i = 0; i < external_count_; ++i) {
    by_storage[externals[i].storage][externals[i].read_only ? 1 : 0] = i;
  }
  outputs_.reserve(results.size());
  for (Operand& result : results) {
    Output& output = outputs_.emplace_back(Output{std::move(result)});
    const auto* tensor = std::get_if<Tensor>(&output.value);
    if (tensor == nullptr || tensor->storage >= external_count_) continue;
    const int external = by_storage[tensor->storage][tensor->read_only ? 1 : 0];
    if (external >= 0 && externals[external] == *tensor) output.same_as_external = external;
  }
}

std::vector<int> Plan::ResultStorages() const {
  std::vector<int> storages;
  for (const Output& output : outputs_) {
    const auto* tensor = std::get_if<Tensor>(&output.value);
    if (tensor != nullptr) storages.push_back(tensor->storage);
  }
  return storages;
}

// A failed check spoils the new results that are written after it. To keep the cost linear in the
// number of checks, each lists only the results up to the check kChecksAhead later, and that
// check's report, through which the failure propagates to the rest.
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

// Liveness analysis over the launches, indexed by storage. The caller's arrays have no lifetime,
// nor have the temporaries that fusion eliminated.
std::vector<std::optional<Lifetime>> Plan::FindLifetimes(const Graph& graph) const {
  std::vector<std::optional<Lifetime>> lifetimes(graph.storages().size());
  const auto use = [&](int storage, size_t launch) -> Lifetime& {
    std::optional<Lifetime>& lifetime = lifetimes[storage];
    if (!lifetime) lifetime = {.bytes = graph.storages()[storage].bytes, .first = launch};
    lifetime->last = launch;
    return *lifetime;
  };
  // Validation's guards and poison belong to whole blocks. They matter where an op or a user's
  // kernel, rather than the compiler, chooses which elements are written.
  const bool has_guards = Validating();
  for (size_t i = 0; i < launches_.size(); ++i) {
    for (const Binding& binding : launches_[i].bindings) {
      if (binding.storage < external_count_) continue;
      const bool is_guarded = has_guards && graph.storages()[binding.storage].is_reassigned;
      use(binding.storage, i).role =
          is_guarded ? Lifetime::Role::kIsolated : Lifetime::Role::kTemporary;
    }
  }
  // Reports are read after the last launch.
  for (const PlannedCheck& planned : checks_) use(planned.check->report.storage, launches_.size());
  for (const int storage : ResultStorages()) {
    if (storage < external_count_) continue;
    Lifetime& result = use(storage, launches_.size());
    result.role = Lifetime::Role::kResult;
    result.lendable_bytes = has_guards ? 0 : device_.memory().BlockSize(result.bytes);
  }
  return lifetimes;
}

void Plan::PlaceTemporaries(const Graph& graph) {
  std::vector<std::optional<Lifetime>> by_storage = FindLifetimes(graph);
  if (!flow_.empty()) flow_.PlanLifetimes(graph, UsesByBlock(), ResultStorages(), by_storage);
  std::vector<Lifetime> lifetimes;
  for (const std::optional<Lifetime>& lifetime : by_storage) {
    if (lifetime) lifetimes.push_back(*lifetime);
  }
  const DeviceTraits& traits = device_.traits();
  // The pool keeps no block that takes much of the device, so a large arena comes in parts.
  const int64_t most_bytes = std::min(traits.max_allocation_bytes, traits.memory_bytes / 8);
  MemoryLayout layout = PlaceByLifetimes(
      lifetimes,
      {.alignment = TemporaryAlignment(traits), .most_bytes = static_cast<uint64_t>(most_bytes)});
  blocks_ = std::move(layout.blocks);
  temporaries_.reserve(by_storage.size());
  auto placement = layout.placements.begin();
  for (size_t storage = 0; storage < by_storage.size(); ++storage) {
    Temporary& temporary = temporaries_.emplace_back(graph.storages()[storage].bytes);
    if (by_storage[storage]) temporary.placement = *placement++;
  }
}

// The host memory that the plan takes, not counting its executables.
uint64_t Plan::OwnBytes() const {
  // For the heap's own headers, and the small objects that a launch or a check points to.
  constexpr uint64_t kOverheadBytes = 128;
  const auto bytes_of = [](const auto& items) { return items.capacity() * sizeof(items[0]); };
  uint64_t bytes = sizeof(*this) + bytes_of(scalar_steps_) + bytes_of(launches_) +
                   bytes_of(checks_) + bytes_of(outputs_) + bytes_of(temporaries_) +
                   bytes_of(blocks_) + bytes_of(alias_sets_);
  // A cache counts the plan when it is new, so this allows for a recording and the driver's copy.
  const uint64_t copies = launches_.size() < Replays::kFewestLaunches ? 1 : 3;
  for (const Launch& launch : launches_) {
    bytes += copies * (kOverheadBytes + bytes_of(launch.bindings) + bytes_of(launch.floats) +
                       (launch.constants.size() * sizeof(uint64_t)));
  }
  for (const PlannedCheck& planned : checks_) bytes += kOverheadBytes + bytes_of(planned.spoiled);
  for (const Flow::Block& block : flow_.blocks) {
    bytes +=
        sizeof(block) + (block.control ? kOverheadBytes + bytes_of(block.control->bindings) : 0);
  }
  return bytes;
}

}  // namespace sw
