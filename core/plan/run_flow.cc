// Running a plan that has loops or choices. The host follows the blocks and enqueues their
// launches. It waits for the device only to read a flag or a bound, and under back-pressure.

#include <cmath>
#include <deque>

#include "core/base/hash_tables.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/device.h"
#include "core/memory/transfer.h"
#include "core/plan/execution.h"
#include "core/plan/step_recorder.h"

namespace sw {
namespace {

using Kind = Control::Kind;

// Commands are enqueued once there are this many, which bounds the memory that a long loop holds.
constexpr size_t kMostGathered = 64;
// What a step counts for towards the next look at interrupts, even if it launches nothing.
constexpr uint64_t kCostOfStep = 100;
// After so many steps of its loops, even a plan's first run has repaid the cost of recording.
constexpr int64_t kStepsBeforeRecording = 8;

[[noreturn]] void RefuseSharing() {
  Fail(SW_INVALID_STATE, "a loop or a choice had to copy an array, since its other steps or its ",
       "other branch give different strides, and one of the two is written while the other is in ",
       "use. Pass it through copy first");
}

// Steps that are still under way would report a loop's fault again, to some later call.
void DropLaterFaults(Stream& stream) {
  stream.Drain();
  try {
    stream.ReportFault();
  } catch (const Error&) {
    return;
  }
}

}  // namespace

class Plan::FlowExecution {
 public:
  FlowExecution(const Plan& plan, Stream& stream, Execution& execution, std::span<double> floats)
      : plan_(plan),
        stream_(stream),
        execution_(execution),
        floats_(floats),
        places_(plan.temporaries_.size()),
        cells_(plan.temporaries_.size()) {
    execution.set_moving_places(places_);
  }

  Results Run() {
    const std::vector<Flow::Block>& blocks = plan_.flow_.blocks;
    for (size_t index = 0; index < blocks.size();) {
      const Flow::Block& block = blocks[index];
      for (const int storage : block.acquired) Acquire(storage);
      AddWork(index);
      index = block.control ? Follow(index) + 1 : blocks.size();
      for (const int storage : block.released) Drop(std::exchange(cells_[storage], nullptr));
    }
    Results results;
    for (const Output& output : plan_.outputs_) results.push_back(MakeResult(output));
    if (faults_) PassOnFaults(results);
    execution_.Finish();
    return results;
  }

 private:
  using Place = Execution::Place;
  struct Cell;

  struct Location {
    Place place;
    Cell* cell = nullptr;  // null for the caller's arrays
  };

  // What a copy stands in for; see Control::Binding.
  struct Original {
    Location location;
    // The layouts of the whole copy and of the original. Null if other copies lie between the two.
    const Tensor* copy;
    const Tensor* tensor;
    bool is_read_only;
    bool is_written = false;
  };

  // A buffer of this run, and the count of the storages and copies that name it.
  struct Cell {
    Ref<Buffer> buffer;
    int holders = 0;
    std::optional<Original> original;
  };

  void AddWork(size_t index) {
    const Flow::Block& block = plan_.flow_.blocks[index];
    const Flow::Block* before = index == 0 ? nullptr : &block - 1;
    size_t launch = before == nullptr ? 0 : before->launches_end;
    for (size_t i = before == nullptr ? 0 : before->checks_end; i < block.checks_end; ++i) {
      const PlannedCheck& planned = plan_.checks_[i];
      AddLaunches(std::exchange(launch, planned.launches_before), planned.launches_before);
      AddCheck(planned.check);
    }
    AddLaunches(launch, block.launches_end);
  }

  void AddLaunches(size_t begin, size_t end) {
    if (begin == end) return;
    const std::span launches = std::span(plan_.launches_).subspan(begin, end - begin);
    for (size_t i = 0; i < launches.size() && !copies_.empty(); ++i) WatchCopies(launches[i]);
    if (step_recorder_) step_recorder_->Note(launches);
    execution_.AddLaunches(begin, end);
  }

  // The next step overwrites the report, so its verdict cannot wait. Nor are the results known
  // yet, so a fault spoils a token instead.
  void AddCheck(const std::shared_ptr<const Check>& check) {
    if (execution_.TryDecide(*check)) return;
    if (!faults_) faults_ = Buffer::Allocate(plan_.device_, 2 * kTokenBytes, &stream_);
    Command command = execution_.MakeVerdict(check);
    command.ranges.push_back(
        {Ref<Allocation>::Retain(&faults_->allocation()), 0, 0, SW_ACCESS_WRITE});
    execution_.Add(std::move(command));
  }

  // Adds a command that reads the token and counts as writing the new results.
  void PassOnFaults(const Results& results) {
    Allocation& token = faults_->allocation();
    Command command = Command::Copy(token, 0, token, kTokenBytes, kTokenBytes);
    for (size_t i = 0; i < results.size(); ++i) {
      const auto* tensor = std::get_if<Tensor>(&plan_.outputs_[i].value);
      if (tensor == nullptr || execution_.Find(tensor->storage).is_external) continue;
      command.ranges.push_back(execution_.RangeOf(tensor->storage, SW_ACCESS_WRITE));
    }
    execution_.Add(std::move(command));
  }

  // Carries out the marker that ends a block. Returns the block after which the run goes on.
  size_t Follow(size_t index) {
    const Flow::Block& block = plan_.flow_.blocks[index];
    const Control& control = *block.control;
    switch (control.kind) {
      case Kind::kBind: Bind(control); return index;
      case Kind::kFor: return StartCounting(index) ? index : block.partner;
      case Kind::kLoop: return index;
      case Kind::kWhile:
      case Kind::kIf: return Read(control.operands[0]) != 0 ? index : block.partner;
      case Kind::kElse: return block.partner;
      default: return Repeats(*plan_.flow_.blocks[block.partner].control) ? block.partner : index;
    }
  }

  bool StartCounting(size_t opening) {
    const Control& loop = *plan_.flow_.blocks[opening].control;
    const double start = Read(loop.operands[0]);
    const double stop = Read(loop.operands[1]);
    for (const double bound : {start, stop}) CheckBound(bound, plan_.device_.traits());
    floats_[loop.counter.index] = start;
    if (start >= stop) return false;
    stops_.push_back(stop);
    step_recorder_ = StepRecorder::For(plan_, execution_, opening, stop - start);
    return true;
  }

  bool Repeats(const Control& opening) {
    if (opening.kind == Kind::kIf) return false;
    if (execution_.gathered() >= kMostGathered) Submit();
    execution_.stop().ThrowIfStopped(kCostOfStep);
    if (++step_count_ == kStepsBeforeRecording) execution_.NoteRepetition();
    if (opening.kind == Kind::kLoop) return true;
    double& counter = floats_[opening.counter.index];
    ++counter;
    // Copies must be watched launch by launch. A body that can be recorded makes no new ones.
    if (step_recorder_ && copies_.empty() && step_recorder_->EndStep()) ReplaySteps(counter);
    if (counter < stops_.back()) return true;
    stops_.pop_back();
    step_recorder_.reset();
    return false;
  }

  void ReplaySteps(double& counter) {
    constexpr size_t kMostGatheredReplays = 4;
    const int count = step_recorder_->step_count();
    while (counter + count <= stops_.back() && step_recorder_->TryReplay()) {
      counter += count;
      if (execution_.gathered() >= kMostGatheredReplays) Submit();
    }
    step_recorder_.reset();
  }

  // Submitting may have taken any time.
  void Submit() {
    execution_.Submit();
    execution_.stop().ThrowIfStopped(StopSource::kLong);
  }

  // A bool or an integer.
  double Read(const Operand& operand) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    if (tensor == nullptr) return ToDouble(std::get<Scalar>(operand), floats_);
    const Location location = Locate(*tensor);
    CheckUpToDate(location.cell);
    Submit();
    uint64_t bits = 0;
    ReadBuffer(*location.place.buffer, location.place.offset, &bits, ItemSize(tensor->dtype));
    if (faults_) stream_.ReportFault();
    return IntegerAsDouble(bits, tensor->dtype);
  }

  // The bytes that the tensor's elements span.
  Location Locate(const Tensor& tensor) const {
    Location location{execution_.Find(tensor.storage), cells_[tensor.storage]};
    Place& place = location.place;
    place.length = 0;
    if (tensor.layout.count() == 0) return location;
    const Reach reach = ReachOf(tensor.shape(), tensor.layout.strides);
    place.offset += (tensor.layout.offset + reach.lowest) * ItemSize(tensor.dtype);
    place.length = (reach.highest - reach.lowest + 1) * ItemSize(tensor.dtype);
    return location;
  }

  void Bind(const Control& bind) {
    const std::vector<Control::Binding>& bindings = bind.bindings;
    const auto shift = static_cast<int64_t>(bind.operands.empty() ? 0 : Read(bind.operands[0]));
    sources_.clear();
    for (const Control::Binding& binding : bindings) {
      Location& source = sources_.emplace_back(Locate(binding.source));
      source.place.offset += shift * ItemSize(binding.source.dtype);
      Hold(source.cell);
      if (binding.original) NoteCopy(*source.cell, binding.source, *binding.original);
    }
    for (size_t i = 0; i < bindings.size(); ++i) {
      const int reference = bindings[i].reference.storage;
      places_[reference] = sources_[i].place;
      Drop(std::exchange(cells_[reference], sources_[i].cell));
    }
  }

  void Acquire(int storage) {
    const uint64_t bytes = plan_.temporaries_[storage].bytes;
    std::vector<Cell*>& spare = spare_[bytes];
    if (spare.empty()) {
      spare.push_back(&all_cells_.emplace_back(Buffer::Allocate(plan_.device_, bytes, &stream_)));
    }
    Cell* cell = spare.back();
    spare.pop_back();
    cell->holders = 1;
    places_[storage] = {cell->buffer.get(), 0, bytes};
    Drop(std::exchange(cells_[storage], cell));
  }

  static void Hold(Cell* cell) {
    if (cell != nullptr) ++cell->holders;
  }

  void Drop(Cell* cell) {
    if (cell == nullptr || --cell->holders > 0) return;
    ForgetOriginal(*cell);
    spare_[cell->buffer->size()].push_back(cell);
  }

  // A copy of a copy stands in for the first original, so a long loop holds no chain of them.
  void NoteCopy(Cell& copy, const Tensor& whole, const Tensor& tensor) {
    Original original{Locate(tensor), &whole, &tensor, tensor.read_only};
    if (const Original* first = OriginalOf(original.location.cell)) {
      original = {first->location, nullptr, nullptr, original.is_read_only || first->is_read_only,
                  first->is_written};
    }
    Hold(original.location.cell);
    copy.original = original;
    copies_.push_back(&copy);
  }

  void ForgetOriginal(Cell& cell) {
    if (!cell.original) return;
    Cell* original = cell.original->location.cell;
    cell.original.reset();
    std::erase(copies_, &cell);
    Drop(original);
  }

  static const Original* OriginalOf(const Cell* cell) {
    return cell != nullptr && cell->original ? &*cell->original : nullptr;
  }

  static void CheckUpToDate(const Cell* cell) {
    const Original* original = OriginalOf(cell);
    if (original != nullptr && original->is_written) RefuseSharing();
  }

  // Whether a write to the copy is as good as one to the original, which nothing else can reach.
  static bool MayWriteCopyOf(const Original& original) {
    const Cell* cell = original.location.cell;
    return cell != nullptr && cell->holders == 1 && !original.is_read_only;
  }

  // Fails if the launch would show that a copy is not its original.
  void WatchCopies(const Launch& launch) {
    const auto extent = [](const Place& place) {
      return place.buffer->ExtentOf(place.offset, place.length);
    };
    for (const Binding& binding : launch.bindings) CheckUpToDate(cells_[binding.storage]);
    for (const Binding& binding : launch.bindings) {
      if ((binding.access & SW_ACCESS_WRITE) == 0) continue;
      if (const Original* original = OriginalOf(cells_[binding.storage])) {
        if (!MayWriteCopyOf(*original)) RefuseSharing();
        ForgetOriginal(*cells_[binding.storage]);
      }
      const Extent written = extent(execution_.Find(binding.storage));
      for (Cell* copy : copies_) {
        std::optional<Original>& original = copy->original;
        if (original && written.Overlaps(extent(original->location.place))) {
          original->is_written = true;
        }
      }
    }
  }

  // In place of a whole copy the caller gets the original. Any other view of one is read-only,
  // since a write to it would not reach the original.
  Slot MakeResult(const Output& output) const {
    const auto* tensor = std::get_if<Tensor>(&output.value);
    const Original* original = tensor == nullptr ? nullptr : OriginalOf(cells_[tensor->storage]);
    if (original == nullptr) return execution_.MakeResult(output);
    const auto view = [&](const Place& place, const Layout& layout, bool read_only) -> Ref<Object> {
      return MakeRef<View>(Ref<Buffer>::Retain(place.buffer), tensor->dtype, layout, place.offset,
                           read_only || tensor->read_only);
    };
    const Tensor* whole = original->copy;
    if (whole != nullptr && places_[tensor->storage].offset == 0 && tensor->dtype == whole->dtype &&
        tensor->layout == whole->layout) {
      return view(original->location.place, FromLowest(original->tensor->layout),
                  original->is_read_only);
    }
    CheckUpToDate(cells_[tensor->storage]);
    return view(places_[tensor->storage], tensor->layout, !MayWriteCopyOf(*original));
  }

  static constexpr uint64_t kTokenBytes = 8;

  const Plan& plan_;
  Stream& stream_;
  Execution& execution_;
  std::span<double> floats_;
  std::vector<double> stops_;                    // of the counted loops that are under way
  int64_t step_count_ = 0;                       // of all loops so far
  std::unique_ptr<StepRecorder> step_recorder_;  // of the innermost loop, if it has one
  Ref<Buffer> faults_;                           // the token, once a check has needed a verdict

  // By storage, for the references and what is bound to them.
  std::vector<Place> places_;
  std::vector<Cell*> cells_;
  // Gathered commands may still use a spare buffer, so none returns to the pool before the end.
  std::deque<Cell> all_cells_;
  HashMap<uint64_t, std::vector<Cell*>> spare_;  // by size
  std::vector<Cell*> copies_;
  std::vector<Location> sources_;  // of the binding under way
};

Results Plan::RunFlow(Stream& stream, Execution& execution, std::span<double> floats) const {
  try {
    return FlowExecution(*this, stream, execution, floats).Run();
  } catch (const Error& error) {
    if (error.is_fault()) DropLaterFaults(stream);
    throw;
  }
}

}  // namespace sw
