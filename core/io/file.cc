#include "core/io/file.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/base/status.h"

namespace sw::io {
namespace {

// About a millisecond of copying from or to the page cache: long enough to repay a thread's start.
constexpr size_t kChunkBytes = 4 << 20;
// More than this gain nothing, since the kernel's page faults and the memory bus then set the pace.
constexpr int64_t kMostThreads = 16;

void PollInterrupt(InterruptTimer& timer) {
  if (!timer.IsDue()) return;
  std::mutex none;
  std::unique_lock lock(none);
  CheckInterrupt(lock);
}

// Runs `work(i)` for each i below `count`. Only the calling thread runs `poll`, before each of its
// items. The first failure keeps further items from starting.
template <typename Work, typename Poll>
void RunInParallel(size_t count, int64_t threads, const Work& work, const Poll& poll) {
  std::atomic<size_t> next = 0;
  const auto take_items = [&](bool polls) {
    try {
      for (size_t i = next++; i < count; i = next++) {
        if (polls) poll();
        work(i);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  // A helper for which the system has no thread is deferred, and then finds nothing left.
  std::vector<std::future<void>> helpers;
  for (int64_t i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, take_items, false));
  }
  take_items(true);
  for (std::future<void>& helper : helpers) helper.get();
}

class InputStream : public InputFile {
 public:
  explicit InputStream(const sw_file_stream& stream) : stream_(stream) {
    if (stream.read == nullptr) Fail(SW_INVALID_ARGUMENT, "the stream's 'read' is null");
  }

  uint64_t size() const override { return stream_.size; }

 private:
  void ReadBytes(uint64_t offset, std::span<std::byte> bytes) const override {
    ThrowIfFailed(stream_.read(stream_.user_data, offset, bytes.data(), bytes.size()));
  }

  sw_file_stream stream_;
};

class OutputStream : public OutputFile {
 public:
  explicit OutputStream(const sw_file_stream& stream) : stream_(stream) {
    if (stream.write == nullptr) Fail(SW_INVALID_ARGUMENT, "the stream's 'write' is null");
  }

 private:
  void WriteBytes(uint64_t /*offset*/, std::span<const std::byte> bytes) override {
    ThrowIfFailed(stream_.write(stream_.user_data, bytes.data(), bytes.size()));
  }

  sw_file_stream stream_;
};

}  // namespace

void InputFile::CheckRange(const Range& range) const {
  if (range.offset > size() || range.bytes.size() > size() - range.offset) {
    Fail(SW_INVALID_ARGUMENT, "the file is truncated");
  }
}

void InputFile::Read(uint64_t offset, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  CheckRange({offset, bytes});
  PollInterrupt(timer_);
  ReadBytes(offset, bytes);
}

void InputFile::ReadRanges(std::span<const Range> ranges, int64_t threads) const {
  std::vector<Range> chunks;
  uint64_t total = 0;
  for (const Range& range : ranges) {
    CheckRange(range);
    total += range.bytes.size();
    for (size_t done = 0; done < range.bytes.size(); done += kChunkBytes) {
      const size_t length = std::min(kChunkBytes, range.bytes.size() - done);
      chunks.push_back({range.offset + done, range.bytes.subspan(done, length)});
    }
  }
  // Disks read ahead, and a compressed stream can go back only by starting again.
  std::ranges::sort(chunks, {}, &Range::offset);
  const auto useful = allows_threads() ? static_cast<int64_t>(total / kChunkBytes) : 1;
  RunInParallel(
      chunks.size(), std::min({threads, useful, kMostThreads}),
      [&](size_t i) { ReadBytes(chunks[i].offset, chunks[i].bytes); },
      [&] { PollInterrupt(timer_); });
}

void OutputFile::Append(std::span<const std::byte> bytes) {
  // Even for no bytes, which is what deflate makes of long runs of zeros.
  PollInterrupt(timer_);
  while (!bytes.empty()) {
    const std::span chunk = bytes.first(std::min(bytes.size(), kChunkBytes));
    WriteBytes(size_, chunk);
    size_ += chunk.size();
    bytes = bytes.subspan(chunk.size());
    PollInterrupt(timer_);
  }
}

std::unique_ptr<InputFile> OpenInput(const sw_file_stream& stream) {
  return std::make_unique<InputStream>(stream);
}

std::unique_ptr<OutputFile> OpenOutput(const sw_file_stream& stream) {
  return std::make_unique<OutputStream>(stream);
}

}  // namespace sw::io
