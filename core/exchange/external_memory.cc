#include "core/exchange/external_memory.h"

#include <map>

#include "core/base/platform.h"
#include "core/base/timeline.h"
#include "core/device/device.h"
#include "core/exchange/addressing.h"
#include "core/function/transfers.h"
#include "core/memory/transfer.h"

namespace sw {
namespace {

// A driver hands exported memory over at the end of each batch that uses it, as Vulkan requires.
// The work so far may have been submitted before the export, so one more command uses the memory.
void HandOver(Allocation& memory) {
  const Ref<Queue> queue = TransferQueue(memory.device());
  const Lease scratch = memory.device().staging().Acquire(1);
  Command command = Command::Copy(memory, 0, *scratch, 0, 1);
  queue->stream().Wait(queue->stream().Enqueue({&command, 1}), Deadline::Never());
}

// A block of the exporting driver is imported once for all the small allocations in it. Each of
// those lets go of it before it is freed, so an identity whose import is alive means the same
// block.
std::shared_ptr<Ref<Allocation>> ImportedBlock(const Allocation& memory, int64_t identity) {
  using Key = std::pair<const Device*, int64_t>;
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const all = new std::map<Key, std::weak_ptr<Ref<Allocation>>>();
  const Key key(&memory.device(), identity);
  std::unique_lock lock(mutex);
  if (auto known = (*all)[key].lock()) return known;
  lock.unlock();
  Device& importer = *ImporterOf(memory.device());
  importer.Handle();  // It starts first, since only its driver would close the exported handle.
  constexpr const char* kKind = "opaque_fd";
  auto block = std::make_shared<Ref<Allocation>>(
      Allocation::ImportExported(importer, kKind, ExportMemory(memory, kKind)));
  const std::scoped_lock again(mutex);
  std::erase_if(*all, [](const auto& entry) { return entry.second.expired(); });
  (*all)[key] = block;
  return block;
}

}  // namespace

// The memory of such a device has no other kind of borrower.
ExternalMemory& ExternalMemory::Of(Allocation& memory) {
  Borrower* borrower = memory.borrower();
  if (borrower == nullptr) borrower = &memory.SetBorrower(std::make_unique<ExternalMemory>(memory));
  return static_cast<ExternalMemory&>(*borrower);
}

ExternalMemory::ExternalMemory(Allocation& memory) : ForeignWork(*ImporterOf(memory.device())) {
  const sw_exported_memory place = ExportMemory(memory, "identity");
  block_ = ImportedBlock(memory, place.handle);
  address_ = AddressOf(**block_) + place.offset;
  HandOver(memory);
}

Ref<View> CopyFromImporter(View& source, Device& device) {
  Ref<View> target = View::Allocate(device, source.dtype(), DenseLike(source.layout()));
  const uint64_t size = target->span_length();
  if (size == 0) return target;
  Device& importer = source.device();
  const std::string name = "from " + InterfaceName(importer);
  const timeline::Span span(
      {.category = "transfer", .name = name, .device = device.name(), .bytes = size});
  Allocation& memory = target->buffer().allocation();
  memory.WaitForHost(SW_ACCESS_WRITE);
  ExternalMemory& external = ExternalMemory::Of(memory);
  Lease alias(Allocation::ImportAddress(importer, external.address(), size));
  const Ref<View> mapped = View::Create(MakeRef<Buffer>(std::move(alias), size), source.dtype(),
                                        target->layout(), 0, /*read_only=*/false);
  WaitForAllStreams(importer);
  try {
    CopyView(source, *mapped);
    mapped->buffer().allocation().WaitForHost(SW_ACCESS_READ);
  } catch (...) {
    external.NoteWork();  // After an interrupt, the copy may still be running.
    throw;
  }
  return target;
}

}  // namespace sw
