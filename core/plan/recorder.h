// Turns successive launches into a recording (core/device/recording.h). Whoever uses it numbers the
// pieces of memory that their storages lie in, and each piece becomes one entry of the table.
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/device/recording.h"
#include "core/plan/plan.h"

namespace sw {

// A recording, and how a run fills in its table and its values.
struct RecordedLaunches {
  struct Entry {
    int memory;
    uint64_t length = 0;
    uint32_t access = 0;
  };

  struct Value {
    RuntimeFloat source;
    DType dtype;
    int addend;  // for a loop's counter, how many steps into the recording it is used
  };

  std::shared_ptr<const Recording> recording;
  std::vector<Entry> table;
  std::vector<Value> values;
};

class Plan::Recorder {
 public:
  // Where a storage lies. `alias_set` is as for Recording's constructor.
  struct Part {
    int memory;
    int alias_set;
    uint64_t offset;
    uint64_t length;
  };

  // The step that a launch belongs to, in a recording of several steps of a loop.
  struct Step {
    int counter;  // the index of its run-time float
    int number;
  };

  // A launch stays a command of its own if its arguments need work in each run, or if it is long
  // enough to hide that cost and may have to be paced.
  static bool CanRecord(const Launch& launch, const DeviceTraits& device);

  size_t size() const { return dispatches_.size(); }
  void Add(const Launch& launch, absl::FunctionRef<Part(int storage)> locate, Step step = {-1, 0});
  RecordedLaunches Finish(Device& device) &&;

 private:
  sw_recorded_binding Record(const Part& part, uint32_t access);
  sw_recorded_field Record(const FloatConstant& field, int addend);

  std::vector<Recording::Dispatch> dispatches_;
  std::vector<RecordedLaunches::Entry> table_;
  std::vector<int> alias_sets_;  // by entry
  std::vector<RecordedLaunches::Value> values_;
};

}  // namespace sw
