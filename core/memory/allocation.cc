#include "core/memory/allocation.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/device/device.h"

namespace sw {

void Allocation::History::MarkFailed(uint64_t failed_lease, const Error& error) {
  // Leases may fail in any order.
  first_failed_lease = failure ? std::min(first_failed_lease, failed_lease) : failed_lease;
  last_failed_lease = failure ? std::max(last_failed_lease, failed_lease) : failed_lease;
  failure = error;
}

const Error* Allocation::History::FailureOf(uint64_t some_lease) const {
  const bool has_failed = some_lease >= first_failed_lease && some_lease <= last_failed_lease;
  return failure && has_failed ? &*failure : nullptr;
}

Ref<Allocation> Allocation::Allocate(Device& device, uint32_t kind, uint64_t size) {
  Ref<Allocation> allocation = MakeRef<Allocation>(device, size);
  if (size == 0) return allocation;
  ThrowIfFailed(device.driver().memory_allocate(device.Handle(), kind, size, &allocation->handle_,
                                                &allocation->host_address_),
                device.name());
  allocation->MarkLive();
  if (allocation->host_address_ == nullptr &&
      (kind == SW_MEMORY_STAGING || device.traits().host_memory)) {
    Fail(SW_INTERNAL, device.name(), ": the driver gave host memory without an address");
  }
  return allocation;
}

Ref<Allocation> Allocation::Import(Device& device, void* data, uint64_t size, uint32_t access) {
  Ref<Allocation> allocation = MakeRef<Allocation>(device, size);
  if (size == 0) return allocation;
  const auto import = device.driver().memory_import_host;
  if (import == nullptr) Fail(SW_UNSUPPORTED, device.name(), " cannot use host memory in place");
  ThrowIfFailed(
      import(device.Handle(), data, size, access, &allocation->handle_, &allocation->host_address_),
      device.name());
  allocation->MarkLive();
  allocation->foreign_address_ = data;
  if (device.traits().host_memory) allocation->host_address_ = data;
  return allocation;
}

Ref<Allocation> Allocation::ImportNative(Device& device, std::span<const sw_native_handle> handles,
                                         uint64_t size, uint32_t access) {
  const auto import = device.driver().memory_import_native;
  if (import == nullptr) Fail(SW_UNSUPPORTED, device.name(), " has no native buffers");
  Ref<Allocation> allocation = MakeRef<Allocation>(device, size);
  if (size == 0) return allocation;
  ThrowIfFailed(import(device.Handle(), handles.data(), static_cast<uint32_t>(handles.size()), size,
                       access, &allocation->handle_),
                device.name());
  allocation->MarkLive();
  return allocation;
}

Ref<Allocation> Allocation::ImportAddress(Device& device, uint64_t address, uint64_t size) {
  Ref<Allocation> allocation = MakeRef<Allocation>(device, size);
  if (size == 0) return allocation;
  ThrowIfFailed(
      device.driver().memory_import_address(device.Handle(), address, size, &allocation->handle_),
      device.name());
  allocation->MarkLive();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only compared.
  allocation->foreign_address_ = reinterpret_cast<void*>(address);
  return allocation;
}

Ref<Allocation> Allocation::ImportExported(Device& device, const char* kind,
                                           const sw_exported_memory& block) {
  Ref<Allocation> allocation = MakeRef<Allocation>(device, block.block_size);
  ThrowIfFailed(
      device.driver().memory_import_exported(device.Handle(), kind, &block, &allocation->handle_),
      device.name());
  allocation->MarkLive();
  return allocation;
}

void Allocation::MarkLive() {
  is_live_ = true;
  ++device_.counters().driver_blocks;
}

Allocation::~Allocation() {
  delete borrower();
  if (whole_) whole_->sharers_ -= sharers_;
  if (is_live_ && device_.CanCallDriver()) {
    device_.driver().memory_free(device_.started_handle(), handle_);
  }
  if (is_live_) --device_.counters().driver_blocks;
  whole_.reset();  // Before the deleter, after which the native handle may mean another buffer.
  if (deleter_ != nullptr) deleter_(user_data_);
}

void Allocation::MakePartOf(std::shared_ptr<Allocation> whole, uint64_t offset) {
  whole_ = std::move(whole);
  offset_in_whole_ = offset;
}

bool Allocation::TryLeaveHost() {
  int accesses = 0;
  return host_accesses_.compare_exchange_strong(accesses, kLeftHost) || accesses == kLeftHost;
}

void Allocation::AddSharers(int count) {
  sharers_ += count;
  if (whole_) whole_->sharers_ += count;
}

Borrower& Allocation::SetBorrower(std::unique_ptr<Borrower> borrower) {
  Borrower* first = nullptr;
  return borrower_.compare_exchange_strong(first, borrower.get()) ? *borrower.release() : *first;
}

void Allocation::SetDeleter(sw_deleter deleter, void* user_data) {
  deleter_ = deleter;
  user_data_ = user_data;
}

bool Allocation::IsIdleExceptOn(const Stream* stream) const {
  return std::ranges::all_of(whole().history_.uses, [&](const Use& use) {
    return use.stream == stream || use.last_use <= use.stream->completed();
  });
}

bool Allocation::IsIdle() {
  device_.CheckUsable();
  const std::scoped_lock lock(device_.mutex());
  device_.default_stream().wrapped_uses().PassTo(*this);
  return IsIdleExceptOn(nullptr);
}

absl::InlinedVector<Allocation::Use, 1> Allocation::UsesSoFar() {
  device_.CheckUsable();
  WaitForBorrower();
  const std::scoped_lock lock(device_.mutex());
  device_.default_stream().wrapped_uses().PassTo(*this);
  return history().uses;
}

void Allocation::ThrowFailure(std::span<const Use> uses) {
  for (const Use& use : uses) use.stream->ReportFault();
  const std::scoped_lock lock(device_.mutex());
  if (const Error* failure = history().FailureOf(history().lease)) throw Error(*failure);
}

void Allocation::WaitForHost(uint32_t access) {
  const auto uses = UsesSoFar();
  // A driver may take memory from the host while any work uses it, even work that only reads.
  const uint32_t excluded = device_.traits().synchronous ? access : SW_ACCESS_WRITE;
  for (const Use& use : uses) use.stream->Wait(use.Before(excluded), Deadline::Never());
  if ((access & SW_ACCESS_READ) != 0) ThrowFailure(uses);
}

void Allocation::Publish() {
  const auto uses = UsesSoFar();
  for (const Use& use : uses) use.stream->Publish(use.last_use);
  ThrowFailure(uses);
}

HostAccess::HostAccess(Allocation& memory) {
  if (memory.host_address_ == nullptr) return;
  int accesses = memory.host_accesses_;
  while (accesses != Allocation::kLeftHost && memory_ == nullptr) {
    if (memory.host_accesses_.compare_exchange_weak(accesses, accesses + 1)) memory_ = &memory;
  }
}

}  // namespace sw
