#include "core/compiler/plan.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/compiler/compile.h"
#include "core/compiler/conversion.h"
#include "core/compiler/emit.h"
#include "core/device/device.h"

namespace sw {
namespace {

// In nanoseconds on one CPU core.
double EstimateCost(const LoopNest& nest) {
  constexpr double kPerByte = 0.05;
  constexpr double kPerInstruction = 0.06;
  double per_element = kPerInstruction * nest.cost;
  for (const Access* access : nest.Accesses()) per_element += kPerByte * ItemSize(access->dtype);
  return per_element * static_cast<double>(ElementCount(nest.extents));
}

Slot ToSlot(const Scalar& scalar, std::span<const double> floats) {
  return std::visit(
      [&](auto value) -> Slot {
        if constexpr (std::is_same_v<decltype(value), RuntimeFloat>) {
          return floats[value.index];
        } else {
          return value;
        }
      },
      scalar);
}

}  // namespace

Plan::Plan(Device& device, Graph& graph, std::span<const Tensor> externals,
           std::vector<Operand> results)
    : device_(device),
      external_count_(static_cast<int>(externals.size())),
      scalar_steps_(graph.scalar_steps()) {
  for (LoopNest& nest : Fuse(graph, results, LimitsFor(device)))
    AddLaunches(graph, std::move(nest));
  for (Operand& result : results) {
    Output& output = outputs_.emplace_back(Output{std::move(result)});
    const auto* tensor = std::get_if<Tensor>(&output.value);
    for (int i = 0; tensor != nullptr && i < external_count_; ++i) {
      if (externals[i] == *tensor) output.same_as_external = i;
    }
  }
  AssignBlocks(graph);
}

void Plan::AddLaunches(Graph& graph, LoopNest nest) {
  Simplify(nest);
  const Schedule schedule = ScheduleNest(nest, graph.storages(), device_.traits());
  std::optional<LoopNest> rest;
  if (schedule.chunks > 1) rest = SplitReduction(nest, schedule, graph);

  WrittenKernel kernel = EmitKernel(nest, schedule, graph.storages());
  constexpr double kCostOfGroup = 20;
  Launch& launch = launches_.emplace_back(Launch{
      .executable = Compile(device_, kernel.ir),
      .constants = {kernel.constants.begin(), kernel.constants.end()},
      .floats = std::move(kernel.floats),
      .spills_constants = SpillsConstants(device_, kernel.ir),
      .index_type = schedule.index_type,
      .group_count = schedule.group_count(),
      .group_cost =
          kCostOfGroup + (EstimateCost(nest) / static_cast<double>(schedule.group_count())),
  });
  for (size_t i = 0; i < kernel.storages.size(); ++i) {
    const uint32_t access = kernel.ir.bindings[i].access;
    launch.bindings.push_back({kernel.storages[i], access == 0 ? SW_ACCESS_READ : access});
  }
  if (rest) AddLaunches(graph, *std::move(rest));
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
  std::vector<int> results;
  for (const Output& output : outputs_) {
    if (const auto* tensor = std::get_if<Tensor>(&output.value)) results.push_back(tensor->storage);
  }
  for (const int storage : results) last_use[storage] = launches_.size();

  for (size_t i = 0; i < launches_.size(); ++i) {
    for (const Binding& binding : launches_[i].bindings) assign(binding.storage);
    for (const Binding& binding : launches_[i].bindings) {
      if (binding.storage < external_count_ || last_use[binding.storage] != i) continue;
      const Temporary& temporary = temporaries_[binding.storage];
      free_blocks.emplace(temporary.bytes, temporary.block);
    }
  }
  for (const int storage : results) assign(storage);
}

// One run of a plan.
class Plan::Execution {
 public:
  Execution(const Plan& plan, Stream& stream, std::span<View* const> externals,
            std::span<const double> floats)
      : plan_(plan), stream_(stream), externals_(externals), floats_(floats) {
    for (const uint64_t bytes : plan.block_bytes_) {
      blocks_.push_back(Buffer::Allocate(plan.device_, bytes, &stream));
    }
  }

  Slot MakeResult(const Output& output) const {
    if (output.same_as_external >= 0) {
      return Ref<Object>::Retain(externals_[output.same_as_external]);
    }
    const auto* tensor = std::get_if<Tensor>(&output.value);
    if (tensor == nullptr) return ToSlot(std::get<Scalar>(output.value), floats_);
    const Place place = Find(tensor->storage);
    return Ref<Object>(MakeRef<View>(Ref<Buffer>::Retain(place.buffer), tensor->dtype,
                                     tensor->layout, place.offset, tensor->read_only));
  }

  // More workgroups than the device allows take several dispatches.
  void Add(const Launch& launch) {
    const int64_t most = plan_.device_.traits().max_workgroup_count;
    for (int64_t first = 0; first < launch.group_count; first += most) {
      const int64_t count = std::min(most, launch.group_count - first);
      Command command{
          .executable = launch.executable,
          .constants = launch.constants,
          .workgroup_count = static_cast<uint32_t>(count),
          .cost = static_cast<uint64_t>(launch.group_cost * static_cast<double>(count))};
      SetConstant(command.constants, 0, launch.index_type, first);
      for (const FloatConstant& field : launch.floats) {
        SetConstant(command.constants, field.offset, field.dtype,
                    ToBits(field.source, field.dtype, floats_));
      }
      for (const Binding& binding : launch.bindings) {
        const Place place = Find(binding.storage);
        command.ranges.push_back({Ref<Allocation>::Retain(&place.buffer->allocation()),
                                  place.offset, place.length, binding.access});
        touches_shared_memory_ = touches_shared_memory_ || place.buffer->is_shared();
      }
      if (launch.spills_constants) Spill(command);
      commands_.push_back(std::move(command));
    }
  }

  void Enqueue() {
    const Ticket ticket = stream_.Enqueue(commands_);
    if (touches_shared_memory_) stream_.Wait(ticket, Deadline::Never());
  }

 private:
  struct Place {
    Buffer* buffer;
    uint64_t offset;
    uint64_t length;
  };

  Place Find(int storage) const {
    if (storage < plan_.external_count_) {
      const View& view = *externals_[storage];
      return {&view.buffer(), view.span_offset(), view.span_length()};
    }
    const Temporary& temporary = plan_.temporaries_[storage];
    return {blocks_[temporary.block].get(), 0, temporary.bytes};
  }

  void Spill(Command& command) {
    const uint64_t bytes = command.constants.size() * sizeof(uint64_t);
    Allocation& staged = *spilled_.emplace_back(plan_.device_.staging().Acquire(bytes));
    Allocation& block = *spilled_.emplace_back(plan_.device_.memory().Acquire(bytes, &stream_));
    std::memcpy(staged.host_address(), command.constants.data(), bytes);
    commands_.push_back(Command::Copy(staged, 0, block, 0, bytes));
    command.constants.clear();
    command.ranges.push_back({Ref<Allocation>::Retain(&block), 0, bytes, SW_ACCESS_READ});
  }

  const Plan& plan_;
  Stream& stream_;
  std::span<View* const> externals_;
  std::span<const double> floats_;
  absl::InlinedVector<Ref<Buffer>, 4> blocks_;
  std::vector<Lease> spilled_;
  absl::InlinedVector<Command, 2> commands_;
  bool touches_shared_memory_ = false;
};

Results Plan::Run(Stream& stream, std::span<View* const> externals, Floats floats) const {
  for (const ScalarStep& step : scalar_steps_) {
    floats.push_back(step.function(ToDouble(step.a, floats), ToDouble(step.b, floats)));
  }
  Execution execution(*this, stream, externals, floats);
  Results results;
  for (const Output& output : outputs_) results.push_back(execution.MakeResult(output));
  for (const Launch& launch : launches_) execution.Add(launch);
  execution.Enqueue();
  return results;
}

}  // namespace sw
