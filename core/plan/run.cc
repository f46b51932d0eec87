// Running a plan: its memory, its commands and the verdicts on its checks.

#include <algorithm>
#include <cstring>

#include "core/base/timeline.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/device.h"
#include "core/plan/execution.h"
#include "core/plan/replay.h"

namespace sw {
namespace {

Slot ToSlot(const Scalar& scalar, std::span<const double> floats) {
  return std::visit(
      [&](auto value) -> Slot {
        if constexpr (std::is_same_v<decltype(value), RuntimeFloat>) {
          return floats[value.index];
        } else if constexpr (std::is_same_v<decltype(value), RuntimeComplex>) {
          return ToComplex(value, floats);
        } else {
          return value;
        }
      },
      scalar);
}

std::optional<Error> Inspect(const Check& check, const std::byte* report) {
  int32_t narrow = 0;
  int64_t reported = 0;
  if (check.report.dtype == DType::kInt32) {
    std::memcpy(&narrow, report, sizeof narrow);
    reported = narrow;
  } else {
    std::memcpy(&reported, report, sizeof reported);
  }
  return reported == 0 ? std::nullopt : std::optional(check.describe(reported));
}

// Narrows a native kernel's bindings to the bytes of its arrays. An array's start address is not
// part of the plan's cache key, so its alignment is checked on every run.
void Apply(const NativeLaunch& native, Command& command) {
  command.workgroup_count = native.workgroup_count;
  command.workgroup_size = native.workgroup_size;
  for (size_t i = 0; i < native.windows.size(); ++i) {
    const NativeLaunch::Window& window = native.windows[i];
    Range& range = command.ranges[i];
    range.offset += window.offset;
    range.length = window.length;
    if (range.offset % window.offset_alignment != 0) {
      Fail(SW_INVALID_ARGUMENT, window.name, " begins ", range.offset,
           " bytes into its buffer, but the device binds only at multiples of ",
           window.offset_alignment, "; pass a copy");
    }
    const auto base = reinterpret_cast<uintptr_t>(range.allocation->host_address());
    if ((base + range.offset) % window.address_alignment != 0) {
      Fail(SW_INVALID_ARGUMENT, window.name, " is not aligned to the ", window.address_alignment,
           " bytes that its type needs; pass a copy");
    }
  }
}

class StagedReport : public Verdict {
 public:
  StagedReport(std::shared_ptr<const Check> check, Lease staging, const char* caller)
      : check_(std::move(check)), staging_(std::move(staging)), caller_(caller) {}

  Allocation& staging() const { return *staging_; }
  std::optional<Error> Judge() const override {
    std::optional<Error> fault = Inspect(*check_, staging_->host_address());
    if (!fault || caller_.empty()) return fault;
    return Error(fault->code(), absl::StrCat(caller_, ": ", fault->what()));
  }

 private:
  std::shared_ptr<const Check> check_;
  Lease staging_;
  std::string caller_;
};

}  // namespace

Plan::Execution::Execution(const Plan& plan, Stream& stream, std::span<View* const> externals,
                           std::span<const double> floats, const char* caller)
    : plan_(plan),
      stream_(stream),
      externals_(externals),
      floats_(floats),
      caller_(caller),
      replays_(plan.NoteRun()) {
  Pool& pool = plan.device_.memory();
  for (const MemoryLayout::Block& block : plan.blocks_) {
    auto buffer = MakeRef<Buffer>(block.is_arena ? pool.AcquireScratch(block.bytes, stream)
                                                 : pool.Acquire(block.bytes, &stream),
                                  block.is_arena ? block.bytes : block.own_bytes);
    blocks_.push_back({buffer.get(), std::move(buffer)});
  }
  if (plan.can_run_directly_) direct_queue_ = FindDirectQueue();
}

Slot Plan::Execution::MakeResult(const Output& output) {
  if (output.same_as_external >= 0) {
    return Ref<Object>::Retain(externals_[output.same_as_external]);
  }
  const auto* tensor = std::get_if<Tensor>(&output.value);
  if (tensor == nullptr) return ToSlot(std::get<Scalar>(output.value), floats_);
  const Place place = Find(tensor->storage);
  const int block = place.is_external ? -1 : plan_.temporaries_[tensor->storage].placement.block;
  Ref<Buffer> buffer = block < 0 ? Ref<Buffer>() : std::move(blocks_[block].owner);
  if (!buffer) buffer = Ref<Buffer>::Retain(place.buffer);
  return Ref<Object>(MakeRef<View>(std::move(buffer), tensor->dtype, tensor->layout, place.offset,
                                   tensor->read_only));
}

void Plan::Execution::AddLaunches(size_t first, size_t end) {
  if (direct_queue_ != nullptr) return RunDirectly(first, end);
  const auto add_up_to = [&](size_t stop) {
    while (first < stop) Add(plan_.launches_[first++]);
  };
  const auto find = [&](int memory) {
    const int64_t block = memory - std::ssize(plan_.temporaries_);
    return block < 0 ? Find(memory) : Place{blocks_[block].buffer};
  };
  if (replays_ != nullptr) {
    for (const Replays::Segment& segment : replays_->Within(first, end)) {
      add_up_to(segment.first);
      if (TryAdd(segment.recorded, find)) first = segment.end;
    }
  }
  add_up_to(end);
}

bool Plan::Execution::TryAdd(const RecordedLaunches& recorded,
                             absl::FunctionRef<Place(int memory)> find) {
  const Recording& recording = *recorded.recording;
  if (!plan_.device_.traits().synchronous && ExpectedNs(recording) > kLongestSubmissionNs) {
    return false;
  }
  Command& command = commands_.emplace_back();
  command.recording = recorded.recording;
  command.cost = recording.cost();
  command.stop = &stop_;
  command.ranges.reserve(recorded.table.size());
  for (const RecordedLaunches::Entry& entry : recorded.table) {
    Place place = find(entry.memory);
    place.length = entry.length;
    command.ranges.push_back(RangeOf(place, entry.access));
  }
  command.constants.resize(recorded.values.size());
  uint32_t offset = 0;
  for (const auto& [source, dtype, addend] : recorded.values) {
    // Adding 0 would lose the sign of a zero.
    const double value = addend == 0 ? floats_[source.index] : floats_[source.index] + addend;
    SetConstant(command.constants, offset, dtype, ToBits(RuntimeFloat{0}, dtype, {&value, 1}));
    offset += sizeof(uint64_t);
  }
  return true;
}

// More workgroups than the device allows, or can do in good time, take several commands.
void Plan::Execution::Add(const Launch& launch) {
  const int64_t most = WorkgroupsPerCommand(plan_.device_.traits(), *launch.executable,
                                            launch.group_count, launch.group_cost);
  for (int64_t first = 0; first < launch.group_count; first += most) {
    const int64_t count = std::min(most, launch.group_count - first);
    Command& command = commands_.emplace_back();
    command.executable = launch.executable;
    command.constants = launch.constants;
    command.workgroup_count = {static_cast<uint32_t>(count), 1, 1};
    command.cost = static_cast<uint64_t>(launch.group_cost * static_cast<double>(count));
    command.stop = &stop_;
    command.is_later_piece = first > 0;
    SetConstants(launch, first, command.constants);
    for (const Binding& binding : launch.bindings) {
      command.ranges.push_back(RangeOf(binding.storage, binding.access));
    }
    if (timeline::IsOn()) command.name = launch.name;
    if (launch.native) Apply(*launch.native, command);
    if (launch.spills_constants) SpillConstants();
  }
}

void Plan::Execution::SetConstants(const Launch& launch, int64_t first_group,
                                   std::span<uint64_t> constants) const {
  if (!launch.native) SetConstant(constants, 0, launch.index_type, first_group);
  for (const FloatConstant& field : launch.floats) {
    SetConstant(constants, field.offset, field.dtype, ToBits(field.source, field.dtype, floats_));
  }
}

void Plan::Execution::Submit() {
  if (commands_.empty()) return;
  last_ticket_ = std::max(last_ticket_, stream_.Enqueue(commands_));
  commands_.erase(commands_.begin(), commands_.end());  // Unlike clear, this keeps the capacity.
  spilled_.clear();
}

bool Plan::Execution::TryDecide(const Check& check) {
  if (!plan_.device_.traits().synchronous) return false;
  Submit();
  const Place report = Find(check.report.storage);
  const std::byte* address = report.buffer->allocation().host_address();
  if (address == nullptr || last_ticket_ != 0) return false;
  if (const std::optional<Error> fault = Inspect(check, address + report.offset)) {
    throw Error(*fault);
  }
  return true;
}

Command Plan::Execution::MakeVerdict(const std::shared_ptr<const Check>& check) {
  const Place report = Find(check->report.storage);
  const Ref<StagedReport> verdict =
      MakeRef<StagedReport>(check, plan_.device_.staging().Acquire(report.length), caller_);
  Command command = Command::Copy(report.buffer->allocation(), report.offset, verdict->staging(), 0,
                                  report.length);
  command.verdict = verdict;
  has_verdicts_ = true;
  return command;
}

Range Plan::Execution::RangeOf(int storage, uint32_t access) {
  return RangeOf(Find(storage), access);
}

Range Plan::Execution::RangeOf(const Place& place, uint32_t access) {
  touches_shared_memory_ = touches_shared_memory_ || place.buffer->is_shared();
  return {Ref<Allocation>::Retain(&place.buffer->allocation()), place.offset, place.length, access,
          place.is_external};
}

void Plan::Execution::Finish() {
  Submit();
  if (!touches_shared_memory_) return;
  stream_.Publish(last_ticket_);
  if (has_verdicts_) stream_.ReportFault();
}

// Moves the last command's constants into a buffer, since they exceed the device's limit on
// arguments.
void Plan::Execution::SpillConstants() {
  Command& command = commands_.back();
  const uint64_t bytes = command.constants.size() * sizeof(uint64_t);
  Allocation& staged = *spilled_.emplace_back(plan_.device_.staging().Acquire(bytes));
  Allocation& block = *spilled_.emplace_back(plan_.device_.memory().Acquire(bytes, &stream_));
  std::memcpy(staged.host_address(), command.constants.data(), bytes);
  command.constants.clear();
  command.ranges.push_back({Ref<Allocation>::Retain(&block), 0, bytes, SW_ACCESS_READ});
  commands_.insert(commands_.end() - 1, Command::Copy(staged, 0, block, 0, bytes));
}

Results Plan::Run(Stream& stream, std::span<View* const> externals, std::span<const double> floats,
                  const char* caller) const {
  if (scalar_steps_.empty() && flow_.empty()) {
    Execution execution(*this, stream, externals, floats, caller);
    return RunLaunches(execution);
  }
  Floats values(floats.begin(), floats.end());
  for (const ScalarStep& step : scalar_steps_) {
    const Complex a = ToComplex(step.a, values);
    const Complex b = ToComplex(step.b, values);
    if (step.on_complex == nullptr) {
      values.push_back(step.function(a.real, b.real));
    } else {
      const Complex result = step.on_complex(a, b);
      values.insert(values.end(), {result.real, result.imaginary});
    }
  }
  Execution execution(*this, stream, externals, values, caller);
  return flow_.empty() ? RunLaunches(execution) : RunFlow(stream, execution, values);
}

Results Plan::RunLaunches(Execution& execution) const {
  Results results;
  for (const Output& output : outputs_) results.push_back(execution.MakeResult(output));
  size_t added = 0;
  std::vector<const PlannedCheck*> undecided;
  for (const PlannedCheck& check : checks_) {
    execution.AddLaunches(std::exchange(added, check.launches_before), check.launches_before);
    if (!execution.TryDecide(*check.check)) undecided.push_back(&check);
  }
  execution.AddLaunches(added, launches_.size());
  for (const PlannedCheck* check : undecided) {
    Command verdict = execution.MakeVerdict(check->check);
    for (const int storage : check->spoiled) {
      verdict.ranges.push_back(execution.RangeOf(storage, SW_ACCESS_WRITE));
    }
    execution.Add(std::move(verdict));
  }
  execution.Finish();
  return results;
}

}  // namespace sw
