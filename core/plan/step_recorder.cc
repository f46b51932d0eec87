#include "core/plan/step_recorder.h"

#include <algorithm>

#include "core/device/device.h"

namespace sw {

std::unique_ptr<Plan::StepRecorder> Plan::StepRecorder::For(const Plan& plan, Execution& execution,
                                                            size_t opening, double step_count) {
  constexpr double kFewestReplays = 4;
  const Flow::Block& head = plan.flow_.blocks[opening];
  const Flow::Block& end = plan.flow_.blocks[head.partner];
  const std::span launches =
      std::span(plan.launches_).subspan(head.launches_end, end.launches_end - head.launches_end);
  if (launches.empty() || end.checks_end != head.checks_end) return nullptr;
  const auto most_steps = static_cast<int>(Recording::kMostDispatches / launches.size());
  const auto can_record = [&](const Launch& launch) {
    return Recorder::CanRecord(launch, plan.device_.traits());
  };
  if (most_steps < 2 || step_count < (kFewestReplays + 1) * most_steps ||
      !std::ranges::all_of(launches, can_record)) {
    return nullptr;
  }
  std::unique_ptr<StepRecorder> steps(
      new StepRecorder(plan, execution, head.control->counter.index, most_steps));
  for (const Flow::Block& block : std::span(&head + 1, &end)) {
    if (block.control->kind != Control::Kind::kBind || !block.control->operands.empty()) {
      return nullptr;
    }
    for (const Control::Binding& binding : block.control->bindings) {
      if (binding.original) return nullptr;
      steps->variables_.push_back(binding.reference.storage);
    }
  }
  for (int i = 0; i < plan.external_count_; ++i) {
    steps->has_aliases_ = steps->has_aliases_ || plan.alias_sets_[i] != i;
  }
  return steps;
}

void Plan::StepRecorder::Note(std::span<const Launch> launches) {
  if (!recorder_) return;
  for (const Launch& launch : launches) {
    recorder_->Add(launch, [&](int storage) { return Locate(storage); }, {counter_, step_count_});
  }
}

bool Plan::StepRecorder::EndStep() {
  if (!recorder_) {
    if (++steps_waited_ == patience_) Start();
    return false;
  }
  ++step_count_;
  if (AreVariablesBack()) {
    if (period_ == 0) period_ = step_count_;
    if (step_count_ + period_ > most_steps_) {
      recorded_ = std::move(*recorder_).Finish(plan_.device_);
      return true;
    }
  }
  // The places may never repeat that soon, so attempts become ever rarer.
  if (step_count_ == most_steps_) {
    recorder_.reset();
    steps_waited_ = 0;
    patience_ *= 4;
  }
  return false;
}

bool Plan::StepRecorder::TryReplay() {
  return execution_.TryAdd(recorded_, [&](int memory) { return memory_[memory]; });
}

void Plan::StepRecorder::Start() {
  recorder_.emplace();
  first_places_.clear();
  for (const int storage : variables_) first_places_.push_back(execution_.Find(storage));
  memory_.clear();
  step_count_ = period_ = 0;
}

bool Plan::StepRecorder::AreVariablesBack() const {
  return std::ranges::equal(variables_, first_places_, [&](int storage, const Place& first) {
    const Place place = execution_.Find(storage);
    return place.buffer == first.buffer && place.offset == first.offset;
  });
}

Plan::Recorder::Part Plan::StepRecorder::Locate(int storage) {
  constexpr int kAnyArray = -1;
  const Place place = execution_.Find(storage);
  auto found = std::ranges::find(memory_, place.buffer, &Place::buffer);
  if (found == memory_.end())
    found = memory_.insert(found, {place.buffer, 0, 0, place.is_external});
  const auto memory = static_cast<int>(found - memory_.begin());
  return {memory, has_aliases_ && place.is_external ? kAnyArray : memory, place.offset,
          place.length};
}

}  // namespace sw
