// Checks the instructions of a trace and finds the types of their results, by adding them to
// scratch graphs. A program with named sizes has one for each of several sample sizes:
//
//                   n=12   n=1   n=2   n=3   n=64
//   x[1:]           11     0     1     2     63      an extent that varies
//   x[:1]           1      1     1     1     1       one that seems not to
//   x.reshape(2,-1) 6      -     1     -     32      a sample that an op refuses is dropped
//
// So no op needs a second, symbolic rule for its shapes. What the samples suggest is never trusted:
// a program computes its sizes anew for each call, and checks whatever the body was told.
#pragma once

#include <memory>
#include <vector>

#include "core/function/draft.h"
#include "core/program/graph_builder.h"

namespace sw {

class Samples {
 public:
  struct Sample {
    Sample(const Draft& draft, const DeviceTraits& device, Dims sizes)
        : sizes(std::move(sizes)),
          graph(device, 0),
          values(draft.program, graph, /*wants_only_types=*/true) {}

    Dims sizes;
    Graph graph;  // Only types matter in it, so the numbers of its run-time floats mean nothing.
    program::GraphBuilder values;
  };

  // What adding an instruction has shown.
  struct Added {
    size_t results = 0;
    size_t nodes = 0;
    bool has_checks = false;
  };

  // Adds what the draft has so far.
  Samples(const Draft& draft, Device& device);

  Device& device() const { return device_; }
  // The others vary the sizes of the first, mostly one at a time.
  const std::vector<std::unique_ptr<Sample>>& all() const { return samples_; }
  const Sample& first() const { return *samples_.front(); }
  // Changes whenever `first` does.
  int generation() const { return generation_; }

  // For the draft's last parameter.
  void AddParameter();
  void Alias(program::ValueId value, program::ValueId same_as);
  // Defines its results as the draft's next values. If no sizes suit it, this changes nothing and
  // fails as the first sample did.
  Added Add(const program::Instruction& instruction);

 private:
  using Owned = std::unique_ptr<Sample>;

  void AddParameter(Sample& sample, size_t index) const;
  Owned Replay(Dims sizes) const;
  Added AddTo(Sample& sample, const program::Instruction& instruction) const;
  // Null if the draft or the pending instruction refuses the sizes, or the budget is spent.
  Owned Try(const Dims& sizes, const program::Instruction* pending);
  Owned Search(const Dims& candidates, const program::Instruction& pending);
  void Vary(const Dims& candidates, const program::Instruction* pending);
  bool VariesEachSize() const;
  Dims CandidatesFor(const program::Instruction& instruction) const;
  void Replace(const Error& first_error, const Dims& candidates, std::span<const size_t> fit,
               const program::Instruction& pending);
  void CheckSameResults(const Sample& sample, size_t count, size_t first_count) const;

  const Draft& draft_;
  Device& device_;
  std::vector<Owned> samples_;
  int generation_ = 0;
  bool has_dropped_ = false;
  // Searching replays the draft. It may replay a fixed number of instructions for each one added.
  int64_t added_ = 0;
  int64_t replayed_ = 0;
};

// As in "batch=2, length=7".
std::string SizesText(std::span<const std::string> names, DimSpan sizes);

}  // namespace sw
