// Records several steps of a counted loop as one recording, which then stands in for the rest. A
// body of one or two launches would otherwise cost a command for each.
//
// The loop's variables take turns with a few buffers (flow.h), so their places soon repeat. Like a
// tracing JIT, this follows the steps as they run until the variables are back where they were.
// The same launches on the same buffers are then right for the following steps too.
//
//   for f0 in range(0, 1000)          steps 0 and 1 run as usual, and so do these as they are
//   noted:
//     launch: s1 f0 -> s3               step 2: a f0     -> b
//     bind s1 = s3                      step 3: b f0 + 1 -> a  ... up to step 65
//   end                               replay with f0 = 66, 130, ...; the last 38 steps run as usual
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/plan/execution.h"
#include "core/plan/recorder.h"

namespace sw {

class Plan::StepRecorder {
 public:
  // For the loop whose kFor ends that block. Null unless its body is only launches that can be
  // recorded, and it has enough steps to repay that.
  static std::unique_ptr<StepRecorder> For(const Plan& plan, Execution& execution, size_t opening,
                                           double step_count);

  // Follows the launches that a step adds.
  void Note(std::span<const Launch> launches);
  // Returns whether the recording is ready, after which only the rest may be called.
  bool EndStep();

  int step_count() const { return step_count_; }
  // Adds that many steps, from the counter's present value. See Execution::TryAdd.
  bool TryReplay();

 private:
  using Place = Execution::Place;

  StepRecorder(const Plan& plan, Execution& execution, int counter, int most_steps)
      : plan_(plan), execution_(execution), counter_(counter), most_steps_(most_steps) {}

  void Start();
  bool AreVariablesBack() const;
  Recorder::Part Locate(int storage);

  const Plan& plan_;
  Execution& execution_;
  int counter_;
  int most_steps_;  // that fit a recording
  std::vector<int> variables_;
  bool has_aliases_ = false;  // whether any of the caller's arrays overlap

  // The first steps still use the arrays that the loop began with.
  int64_t patience_ = 2;
  int64_t steps_waited_ = 0;
  std::optional<Recorder> recorder_;
  std::vector<Place> first_places_;  // of the variables
  std::vector<Place> memory_;        // the start of each buffer that the steps use
  int step_count_ = 0;
  int period_ = 0;  // once it is known
  RecordedLaunches recorded_;
};

}  // namespace sw
