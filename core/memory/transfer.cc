#include "core/memory/transfer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <optional>

#include "core/base/interrupt.h"
#include "core/base/timeline.h"
#include "core/device/device.h"

namespace sw {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{8} << 20;
constexpr size_t kPiecesInFlight = 3;

constexpr const char* kToHost = "to host";
constexpr const char* kToDevice = "to device";

timeline::Span TransferSpan(const char* direction, const Device& device, uint64_t bytes) {
  return timeline::Span(
      {.category = "transfer", .name = direction, .device = device.name(), .bytes = bytes});
}

// Empty where the host would have to wait for other readers first, which may be held back.
HostAccess AccessForReading(Allocation& source) {
  Device& device = source.device();
  device.CheckUsable();
  const std::scoped_lock lock(device.mutex());
  device.default_stream().wrapped_uses().PassTo(source);
  const auto is_reading = [](const Allocation::Use& use) {
    return use.last_use > std::max(use.last_write, use.stream->completed());
  };
  const bool is_busy =
      !device.traits().synchronous && std::ranges::any_of(source.history().uses, is_reading);
  return is_busy ? HostAccess() : HostAccess(source);
}

// Calls `copy` with the memory's address if there is nothing to wait for or to report, as is usual
// on a CPU. That may hold the device's lock, and so is for a few bytes only.
template <typename Copy>
bool TryCopyAtOnce(Allocation& memory, uint64_t length, const Copy& copy) {
  constexpr uint64_t kMostBytes = 256;
  Device& device = memory.device();
  if (length > kMostBytes || !device.traits().synchronous || timeline::IsOn()) return false;
  device.CheckUsable();
  std::unique_lock lock(device.mutex(), std::defer_lock);
  // Without `host_memory`, the address might be taken away at any time.
  if (!device.has_no_history() || !device.traits().host_memory) {
    lock.lock();
    device.default_stream().wrapped_uses().PassTo(memory);
    if (!memory.history().uses.empty() || memory.history().failure) return false;
  }
  std::byte* address = memory.host_address();
  if (address == nullptr || !memory.is_settled()) return false;
  copy(address);
  return true;
}

Ticket EnqueueCopy(Stream& stream, Allocation& source, uint64_t source_offset, Allocation& target,
                   uint64_t target_offset, uint64_t length, const char* name) {
  Command command = Command::Copy(source, source_offset, target, target_offset, length);
  if (timeline::IsOn()) command.name = std::make_shared<const std::string>(name);
  return stream.Enqueue({&command, 1});
}

void ReadStaged(Allocation& source, uint64_t offset, std::byte* data, uint64_t length) {
  const Ref<Queue> queue = TransferQueue(source.device());
  std::optional<Uninterruptible> to_the_end;
  std::deque<Lease> pieces;
  uint64_t requested = 0;
  for (uint64_t done = 0; done < length; done += kPieceBytes) {
    for (; requested < length && pieces.size() < kPiecesInFlight; requested += kPieceBytes) {
      const uint64_t size = std::min(kPieceBytes, length - requested);
      const Lease& piece = pieces.emplace_back(source.device().staging().Acquire(size));
      EnqueueCopy(queue->stream(), source, offset + requested, *piece, 0, size, kToHost);
    }
    pieces.front()->WaitForHost(SW_ACCESS_READ);
    if (!to_the_end) to_the_end.emplace();
    CopyOnHost(data + done, pieces.front()->host_address(), std::min(kPieceBytes, length - done));
    pieces.pop_front();
  }
}

// A read on a queue of its own inherits the fault of another, which must not report it again.
void ReportFaultsOfUsers(Allocation& memory) {
  std::unique_lock lock(memory.device().mutex());
  const auto uses = memory.history().uses;
  lock.unlock();
  for (const Allocation::Use& use : uses) use.stream->ReportFault();
}

// For a write in pieces, which must wait for the earlier work anyway, and can give up only before
// the first piece.
void WaitBeforeWriting(Stream& stream) {
  if (IsInterruptible() && !stream.MayAwaitCaller()) stream.WaitForAll(Deadline::Never());
}

Ticket WriteStaged(Stream& stream, Allocation& target, uint64_t offset, const std::byte* data,
                   uint64_t length) {
  if (length > kPiecesInFlight * kPieceBytes) WaitBeforeWriting(stream);
  std::optional<Uninterruptible> to_the_end;
  std::deque<Ticket> pieces;
  for (uint64_t done = 0; done < length; done += kPieceBytes) {
    if (pieces.size() >= kPiecesInFlight && !stream.MayAwaitCaller()) {
      stream.Wait(pieces.front(), Deadline::Never());
      pieces.pop_front();
    }
    const uint64_t size = std::min(kPieceBytes, length - done);
    const Lease piece = target.device().staging().Acquire(size);
    CopyOnHost(piece->host_address(), data + done, size);
    pieces.push_back(EnqueueCopy(stream, *piece, 0, target, offset + done, size, kToDevice));
    if (!to_the_end) to_the_end.emplace();
  }
  return pieces.back();
}

void WriteOn(const Queue* queue, Buffer& buffer, uint64_t offset, const void* data,
             uint64_t length) {
  const timeline::Span span = TransferSpan(kToDevice, buffer.device(), length);
  Allocation& target = buffer.allocation();
  if (const HostAccess host(target); queue == nullptr && host && target.IsIdle()) {
    std::memmove(host.address() + offset, data, length);
    return;
  }
  const Ref<Queue> fallback = queue == nullptr ? TransferQueue(buffer.device()) : Ref<Queue>();
  Stream& stream = (queue == nullptr ? *fallback : *queue).stream();
  const Ticket ticket =
      WriteStaged(stream, target, offset, static_cast<const std::byte*>(data), length);
  if (buffer.is_shared()) stream.Publish(ticket);
}

void CopyWithinDevice(Stream& stream, Buffer& source, uint64_t source_offset, Buffer& target,
                      uint64_t target_offset, uint64_t length) {
  Ticket ticket = 0;
  if (source.ExtentOf(source_offset, length).Overlaps(target.ExtentOf(target_offset, length))) {
    const Lease between = source.device().memory().Acquire(length, &stream);
    std::array commands = {Command::Copy(source.allocation(), source_offset, *between, 0, length),
                           Command::Copy(*between, 0, target.allocation(), target_offset, length)};
    ticket = stream.Enqueue(commands);
  } else {
    ticket = EnqueueCopy(stream, source.allocation(), source_offset, target.allocation(),
                         target_offset, length, "copy");
  }
  if (source.is_shared() || target.is_shared()) stream.Publish(ticket);
}

void CopyBetweenDevices(const Queue* queue, Buffer& source, uint64_t source_offset, Buffer& target,
                        uint64_t target_offset, uint64_t length) {
  if (const HostAccess from = AccessForReading(source.allocation())) {
    source.allocation().WaitForHost(SW_ACCESS_READ);
    WriteOn(queue, target, target_offset, from.address() + source_offset, length);
  } else if (const HostAccess to(target.allocation());
             queue == nullptr && to && target.allocation().IsIdle()) {
    ReadBuffer(source, source_offset, to.address() + target_offset, length);
  } else {
    const uint64_t step = std::min(length, kPieceBytes * kPiecesInFlight);
    const auto bounce = std::make_unique_for_overwrite<std::byte[]>(step);
    std::optional<Uninterruptible> to_the_end;
    for (uint64_t done = 0; done < length; done += step) {
      const uint64_t size = std::min(step, length - done);
      ReadBuffer(source, source_offset + done, bounce.get(), size);
      WriteOn(queue, target, target_offset + done, bounce.get(), size);
      if (!to_the_end) to_the_end.emplace();
    }
  }
}

}  // namespace

Ref<Queue> TransferQueue(Device& device) {
  return device.default_stream().IsHeld() ? Queue::Create(device) : Queue::Default(device);
}

void ReadBuffer(Buffer& buffer, uint64_t offset, void* data, uint64_t length) {
  buffer.CheckAccess(offset, length, SW_ACCESS_READ);
  Allocation& source = buffer.allocation();
  const auto copy = [&](const std::byte* address) { std::memmove(data, address + offset, length); };
  if (length == 0 || TryCopyAtOnce(source, length, copy)) return;
  const timeline::Span span = TransferSpan(kToHost, buffer.device(), length);
  const HostAccess host = AccessForReading(source);
  if (!host) {
    try {
      return ReadStaged(source, offset, static_cast<std::byte*>(data), length);
    } catch (const Error& error) {
      if (error.is_fault()) ReportFaultsOfUsers(source);
      throw;
    }
  }
  source.WaitForHost(SW_ACCESS_READ);
  copy(host.address());
}

void WriteBuffer(Buffer& buffer, uint64_t offset, const void* data, uint64_t length) {
  buffer.CheckAccess(offset, length, SW_ACCESS_WRITE);
  const auto copy = [&](std::byte* address) { std::memmove(address + offset, data, length); };
  if (length == 0 || TryCopyAtOnce(buffer.allocation(), length, copy)) return;
  WriteOn(nullptr, buffer, offset, data, length);
}

void CopyBuffer(const Queue* queue, Buffer& source, uint64_t source_offset, Buffer& target,
                uint64_t target_offset, uint64_t length) {
  source.CheckAccess(source_offset, length, SW_ACCESS_READ);
  target.CheckAccess(target_offset, length, SW_ACCESS_WRITE);
  Stream& stream = StreamFor(target.device(), queue);
  if (length == 0) return;
  if (&source.device() == &target.device()) {
    CopyWithinDevice(stream, source, source_offset, target, target_offset, length);
  } else {
    CopyBetweenDevices(queue, source, source_offset, target, target_offset, length);
  }
}

}  // namespace sw
