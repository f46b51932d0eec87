#include "core/exchange/cuda_mapping.h"

#include <map>

#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/device/device.h"
#include "core/memory/transfer.h"

namespace sw::cuda {
namespace {

sw_exported_memory ExportAs(const char* kind, const Allocation& memory) {
  Device& device = memory.device();
  sw_exported_memory exported{.struct_size = sizeof exported};
  ThrowIfFailed(device.driver().memory_export(device.Handle(), memory.handle(), kind, &exported),
                device.name());
  return exported;
}

// A driver hands exported memory over at the end of each batch that uses it, as Vulkan requires.
// The work so far may have been submitted before the export, so one more command uses the memory.
void HandOver(Allocation& memory) {
  const Ref<Queue> queue = TransferQueue(memory.device());
  const Lease scratch = memory.device().staging().Acquire(1);
  Command command = Command::Copy(memory, 0, *scratch, 0, 1);
  queue->stream().Wait(queue->stream().Enqueue({&command, 1}), Deadline::Never());
}

}  // namespace

bool CanExport(const Allocation& memory) {
  if (memory.borrower() != nullptr) return true;
  if (memory.size() == 0 || memory.is_foreign()) return false;
  try {
    ExportAs("identity", memory);
    return true;
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED) throw;
    return false;
  }
}

// One of the driver's blocks, which CUDA imports once for all the small allocations in it. Each of
// those lets go of it before it is freed, so an identity that is listed means the same block.
class Mapping::Block {
 public:
  static std::shared_ptr<Block> Find(const Allocation& memory, int64_t identity) {
    const Key key(&memory.device(), identity);
    std::unique_lock lock(Mutex());
    if (const auto found = All().find(key); found != All().end()) {
      if (std::shared_ptr<Block> block = found->second.lock()) return block;
    }
    lock.unlock();
    auto block = std::make_shared<Block>(memory, identity);
    const std::scoped_lock again(Mutex());
    All()[key] = block;
    return block;
  }

  Block(const Allocation& memory, int64_t identity)
      : device_(memory.device()), gpu_(*Gpu::Of(device_)), identity_(identity) {
    const InContext context(gpu_);
    const sw_exported_memory exported = ExportAs("opaque_fd", memory);
    external_ = ImportBlock(exported.handle, exported.block_size, exported.is_dedicated != 0);
    const MemoryRange range{.size = exported.block_size};
    const Result result = Cu().cuExternalMemoryGetMappedBuffer(&address_, external_, &range);
    if (result != 0) Cu().cuDestroyExternalMemory(external_);
    Check(result, "cuExternalMemoryGetMappedBuffer");
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  ~Block() {
    Unlist();
    // After a fork, and at exit, CUDA is as unusable as the device.
    if (!device_.CanCallDriver()) return;
    try {
      const InContext context(gpu_);
      Cu().cuMemFree(address_);
      Cu().cuDestroyExternalMemory(external_);
    } catch (const std::exception&) {
      return;  // The context has gone, and what it had imported with it.
    }
  }

  Address address() const { return address_; }

 private:
  using Key = std::pair<const Device*, int64_t>;

  static std::mutex& Mutex() {
    static std::mutex& mutex = NewForkSafeMutex();
    return mutex;
  }
  static std::map<Key, std::weak_ptr<Block>>& All() {
    static auto* const all = new std::map<Key, std::weak_ptr<Block>>();
    return *all;
  }

  void Unlist() const {
    const std::scoped_lock lock(Mutex());
    const auto found = All().find({&device_, identity_});
    if (found != All().end() && found->second.expired()) All().erase(found);
  }

  Device& device_;
  Gpu& gpu_;
  const int64_t identity_;
  void* external_ = nullptr;
  Address address_ = 0;
};

// No other kind of borrower exists.
Mapping& Mapping::Of(Allocation& memory) {
  Borrower* borrower = memory.borrower();
  return static_cast<Mapping&>(
      borrower != nullptr ? *borrower : memory.SetBorrower(std::make_unique<Mapping>(memory)));
}

Mapping::Mapping(Allocation& memory) : device_(memory.device()), gpu_(*Gpu::Of(device_)) {
  const sw_exported_memory place = ExportAs("identity", memory);
  block_ = Block::Find(memory, place.handle);
  address_ = block_->address() + place.offset;
  HandOver(memory);
}

void Mapping::EndLoan() {
  needed_wait_.RaiseTo(gpu_.next_wait());
  --open_loans_;
}

bool Mapping::IsSettled() const { return open_loans_ == 0 && gpu_.HasWaited(needed_wait_.value()); }

void Mapping::WaitForWork() {
  if (!device_.CanCallDriver()) return;
  const Result result = gpu_.Synchronize();
  if (result != kShutDown) Check(result, "waiting for CUDA's work on memory that it was lent");
}

}  // namespace sw::cuda
