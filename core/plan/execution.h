// One run of a plan: its memory, its commands and the verdicts on its checks.
#pragma once

#include "core/base/interrupt.h"
#include "core/plan/plan.h"
#include "core/plan/recorder.h"

namespace sw {

class Plan::Execution {
 public:
  // Where a storage lies.
  struct Place {
    Buffer* buffer = nullptr;
    uint64_t offset = 0;
    uint64_t length = 0;
    bool is_external = false;
  };

  // The floats may change between launches. `caller` is as in Plan::Run.
  Execution(const Plan& plan, Stream& stream, std::span<View* const> externals,
            std::span<const double> floats, const char* caller);

  // Gives the places, by storage, of the temporaries that are in none of the plan's blocks.
  void set_moving_places(std::span<const Place> places) { moving_places_ = places; }
  Place Find(int storage) const {
    if (storage < plan_.external_count_) {
      const View& view = *externals_[storage];
      return {&view.buffer(), view.span_offset(), view.span_length(), /*is_external=*/true};
    }
    const Temporary& temporary = plan_.temporaries_[storage];
    if (temporary.placement.block < 0) return moving_places_[storage];
    return {blocks_[temporary.placement.block].buffer, temporary.placement.offset, temporary.bytes};
  }
  // The result may take over its block, so it must outlast the launches.
  Slot MakeResult(const Output& output);
  StopSource& stop() { return stop_; }

  // Launches that have run before are about to run again, so recording them pays.
  void NoteRepetition() { replays_ = plan_.NoteRun(); }

  // These gather commands, until Submit enqueues them. Launches may also run at once.
  void AddLaunches(size_t first, size_t end);
  // `find` gives the start of a piece of memory. Returns false, and adds nothing, if one batch
  // might take too long for the recording (see pace.h).
  bool TryAdd(const RecordedLaunches& recorded, absl::FunctionRef<Place(int memory)> find);
  void Add(Command command) { commands_.push_back(std::move(command)); }
  size_t gathered() const { return commands_.size(); }
  void Submit();

  // On a synchronous device, a check whose report is ready is decided at once, so that a failure
  // stops the call before the later launches. Returns false if it needs a verdict instead.
  bool TryDecide(const Check& check);
  // The caller appends the ranges that a fault spoils.
  Command MakeVerdict(const std::shared_ptr<const Check>& check);
  Range RangeOf(int storage, uint32_t access);

  void Finish();

 private:
  struct Block {
    Buffer* buffer;
    Ref<Buffer> owner;  // until a result takes it over
  };

  sw_driver_queue* FindDirectQueue() const;
  void RunDirectly(size_t first, size_t end);
  void RunDirectly(const Launch& launch);
  void Add(const Launch& launch);
  void SetConstants(const Launch& launch, int64_t first_group, std::span<uint64_t> constants) const;
  Range RangeOf(const Place& place, uint32_t access);
  void SpillConstants();

  const Plan& plan_;
  Stream& stream_;
  std::span<View* const> externals_;
  std::span<const double> floats_;
  const char* caller_;
  const Replays* replays_;
  absl::InlinedVector<Block, 4> blocks_;
  sw_driver_queue* direct_queue_ = nullptr;  // null unless the launches run directly
  std::span<const Place> moving_places_;
  std::vector<Lease> spilled_;
  absl::InlinedVector<Command, 2> commands_;
  StopSource stop_;
  Ticket last_ticket_ = 0;
  bool has_verdicts_ = false;
  bool touches_shared_memory_ = false;
};

}  // namespace sw
