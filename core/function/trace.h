// Records what the body of a fused function or a program does with its placeholders, as a program.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "core/function/masked.h"
#include "core/function/provenance.h"
#include "core/function/samples.h"
#include "core/function/signature.h"
#include "core/program/primitives.h"
#include "stridewise/view.h"

namespace sw {

// While one exists, the ops of the thread that made it are recorded in it.
class Trace {
 public:
  // What the body says of its results, when it is exported.
  struct Labels {
    std::vector<std::string> names;
    std::string structure;  // how a language binding nests the arguments and results
  };
  // Takes the placeholders of a region's parameters, and returns its results.
  using RegionBody = std::function<std::vector<Ref<View>>(std::span<const Ref<View>>)>;

  // Null if the thread has none, or has paused it.
  static Trace* Current();
  static Trace* Innermost();

  explicit Trace(DeviceChoice device);
  // For export.
  Trace(Device& device, std::vector<std::string> size_names);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  uint64_t id() const { return id_; }
  const Draft& draft() const { return draft_; }
  Provenance& provenance() { return provenance_; }
  Masks& masks() { return masks_; }
  DeviceChoice& device() { return device_; }
  bool is_exporting() const { return draft_.program.is_exported; }
  const std::vector<std::string>& size_names() const { return draft_.size_names; }
  Labels& labels() { return labels_; }
  void set_paused(bool paused) { is_paused_ = paused; }

  // Each adds the next argument, or two floats for a complex number, and returns its placeholder.
  Ref<View> AddArray(View& view);
  Ref<View> AddFloat(double value);
  Ref<View> AddComplex(Complex value);
  Ref<View> AddParameter(const program::Spec& spec);
  const std::vector<Slot>& arguments() const { return arguments_; }

  // The number of a placeholder's value. Any other view is captured.
  program::ValueId ValueOf(View& view);
  Ref<View> Capture(program::Capture capture);

  // Appends an instruction, and returns the placeholders of its results. `owner` keeps the op
  // alive.
  std::vector<Ref<View>> Record(const Op& op, Attributes attributes,
                                std::span<View* const> operands, Ref<Object> owner = {},
                                std::vector<program::Region> regions = {});
  // Calls `body` once. While it is recorded, each parameter is taken to be the view in `like`.
  program::Region RecordRegion(std::span<View* const> like, const RegionBody& body);
  // Numbers a value within a region that is copied from another program. Its `base` is a value of
  // this trace, or -1 for itself.
  program::ValueId AddHiddenValue(program::Value value);
  Ref<View> RecordSnapshot(View& view);
  void RecordAssignment(View& target, View& source);

  // The rest of the sizes' logic is in trace_sizes.cc.
  // Integers and sizes. The program will check each integer that only the samples suggest.
  std::vector<Slot> ShapeOf(View& view);
  // Whether two sizes are equal in all samples. If so, the program will check that they are.
  bool AssumeEqual(View& a, View& b);
  // Its value, if the trace has no named sizes.
  std::optional<int64_t> KnownSize(View& size);
  // For people. The program does not check it.
  program::Spec SpecOf(View& view);
  // A size's formula, or else what it depends on.
  std::string SizeText(View& size);
  // Fails if the view is a size, or was computed from sizes alone.
  void RefuseToReadSize(const View& view);

  // The simplified program.
  program::Program Finish(std::vector<program::ValueId> outputs) &&;

 private:
  struct Facts {
    bool is_visible = true;   // until its region ends
    uint32_t from_sizes = 0;  // the named sizes that it was computed from, if from nothing else
  };

  Samples& samples();
  void FindStorages();
  Ref<View> AddParameter(program::Parameter::Kind kind, int index, Draft::Source source);
  Ref<View> AddNumber(program::Parameter::Kind kind, std::initializer_list<double> parts);
  program::Region CloseRegion() noexcept;
  void CheckSize();
  program::ValueId BaseOf(program::ValueId result, const program::Instruction& instruction);
  bool MayDependOnSizes(const program::Instruction& instruction) const;
  uint32_t SizesBehind(program::ValueId result, const program::Instruction& instruction);
  Ref<View> AddValue(program::ValueId base, std::optional<Dims> shape, uint32_t from_sizes = 0);
  program::ValueId next_value() const { return static_cast<program::ValueId>(facts_.size()); }

  const uint64_t id_;
  Trace* const outer_;
  DeviceChoice device_;
  bool is_paused_ = false;
  std::vector<Slot> arguments_;
  int float_count_ = 0;
  size_t instruction_count_ = 0;
  size_t node_count_ = 0;
  Draft draft_;
  Provenance provenance_{draft_};
  Masks masks_{*this};
  Labels labels_;
  std::unique_ptr<Samples> samples_;
  std::vector<Facts> facts_;                        // by value
  std::vector<program::ValueId> first_in_storage_;  // by the first sample's storage; -1 for none
  std::map<const View*, program::ValueId> captured_values_;
  std::vector<Ref<View>> named_sizes_;
  std::map<program::ValueId, std::vector<Slot>> shapes_;  // as ShapeOf has given them
};

// `action` is what cannot be done, such as "read an array".
void CheckNotTracing(const char* action);
// The view, once it is known that its values can be looked at.
View& WithValues(View& view, const char* action);

// A row-major array with unspecified contents, or within a trace its placeholder.
Ref<View> AllocateOrRecord(Device& device, DType dtype, const Layout& row_major);

// A view of the same memory, or within a trace its placeholder.
Ref<View> DeriveView(View& view, program::ViewChange change);

// For an array that was just made from host data: within a trace, a placeholder that starts from
// those values on every call, whatever the body goes on to write to it.
Ref<View> FreshOnEachCall(Ref<View> view);

// Whether a placeholder has an extent that is not known while tracing.
inline bool HasUnknownExtent(DimSpan shape) {
  return std::ranges::find(shape, SW_UNKNOWN_EXTENT) != shape.end();
}

}  // namespace sw
