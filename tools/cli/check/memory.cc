// Allocation, transfers, copies and fills. Each compares the whole of its buffers, so that every
// byte around a range is a guard byte.

#include <algorithm>

#include "arrays.h"

namespace sw::cli {
namespace {

void RoundTrip(sw_device* device) {
  // The last is sent in several pieces.
  for (const uint64_t wanted : {0, 1, 5, 256, 4099, (9 << 20) + 1}) {
    const Bytes bytes = RandomBytes(AffordableBytes(device, wanted), wanted);
    ExpectBytes(Read(Upload(device, bytes)), bytes, "writing and reading back");
  }
}

void Separate(sw_device* device) {
  const auto contents = [](uint64_t i) { return RandomBytes(1 + (i * 97), i); };
  std::vector<Buffer> buffers(64);
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = Upload(device, contents(i));
  // Freeing every other one must leave its neighbours alone.
  for (size_t i = 0; i < buffers.size(); i += 2) buffers[i] = {};
  Check(sw_device_trim(device));
  for (size_t i = 0; i < buffers.size(); i += 2) buffers[i] = Upload(device, contents(i));
  for (size_t i = 0; i < buffers.size(); ++i) {
    ExpectBytes(Read(buffers[i]), contents(i), Text("buffer ", i, " of ", buffers.size()));
  }
}

void Ranges(sw_device* device) {
  Bytes expected = RandomBytes(301, 0);
  const Buffer buffer = Upload(device, expected);
  for (const auto& [offset, length] : {std::pair{3, 1}, {64, 64}, {17, 130}, {300, 1}}) {
    const std::string range = Text(length, " bytes at offset ", offset);
    const Bytes part = RandomBytes(length, offset);
    Check(sw_buffer_write(buffer, offset, part.data(), length));
    Synchronize(device);
    CopyBytes(part, 0, expected, offset, length);
    ExpectBytes(Read(buffer), expected, "writing " + range);
    Bytes read(length);
    Check(sw_buffer_read(buffer, offset, read.data(), length));
    ExpectBytes(read, part, "reading " + range);
  }
}

void Map(sw_device* device) {
  constexpr uint64_t kOffset = 13;
  constexpr uint64_t kLength = 50;
  Bytes expected = RandomBytes(100, 1);
  const Buffer buffer = Upload(device, expected);
  void* data = nullptr;
  Check(sw_buffer_map(buffer, kOffset, kLength, SW_ACCESS_READ | SW_ACCESS_WRITE, &data));
  auto* mapped = static_cast<uint8_t*>(data);
  const Bytes seen(mapped, mapped + kLength);
  for (uint64_t i = 0; i < kLength; i += 2) mapped[i] ^= 0xFF;
  Check(sw_buffer_unmap(buffer, data));
  ExpectBytes(seen, {&expected[kOffset], &expected[kOffset + kLength]}, "a mapping");
  Synchronize(device);

  for (uint64_t i = 0; i < kLength; i += 2) expected[kOffset + i] ^= 0xFF;
  const Buffer copy = Allocate(device, expected.size());
  Check(sw_buffer_copy(nullptr, buffer, 0, copy, 0, expected.size()));
  Synchronize(device);
  ExpectBytes(Read(copy), expected, "the device's copy of what was written through a mapping");
}

void Wrap(sw_device* device) {
  constexpr size_t kPage = 65536;  // the largest in common use
  struct alignas(kPage) Page {
    uint8_t bytes[kPage];
    int deletions;
  };
  // Never freed, since a faulty driver may go on using it.
  static Page* const page = new Page();
  const Bytes original = RandomBytes(kPage, 2);
  std::ranges::copy(original, page->bytes);

  Buffer wrapped;
  const sw_deleter deleter = [](void* counter) { ++*static_cast<int*>(counter); };
  try {
    Check(sw_buffer_wrap(device, page->bytes, kPage, 0, deleter, &page->deletions, wrapped.out()));
  } catch (const client::Failure& failure) {
    if (failure.code() != SW_UNSUPPORTED || Query(device, "host_memory") != 0) throw;
    throw Skipped(failure.what());
  }
  const Buffer own = Allocate(device, kPage);
  Check(sw_buffer_copy(nullptr, wrapped, 0, own, 0, kPage));
  ExpectBytes(Read(own), original, "a copy from the host's memory");

  Bytes expected = original;
  CopyBytes(original, 1, expected, 4099, 1001);
  Check(sw_buffer_copy(nullptr, own, 1, wrapped, 4099, 1001));
  Synchronize(device);
  ExpectBytes({page->bytes, page->bytes + kPage}, expected, "a copy into the host's memory");
  wrapped = {};
  Expect(page->deletions == 1, Text("the deleter was called ", page->deletions, " times"));
}

// Only a few bytes are touched, so memory that is committed on use stays free.
void FarOffsets(sw_device* device) {
  constexpr int64_t kFourGibibytes = int64_t{1} << 32;
  constexpr int64_t kLength = 4096;
  const int64_t size = std::min({kFourGibibytes + kLength, Query(device, "max_allocation_bytes"),
                                 Query(device, "memory_bytes") / 4 * 3});
  const std::vector<int64_t> offsets = {0, size / 2, size - kLength};
  try {
    const Buffer buffer = Allocate(device, size);
    for (size_t i = 0; i < offsets.size(); ++i) {
      Check(sw_buffer_copy(nullptr, Upload(device, RandomBytes(kLength, i)), 0, buffer, offsets[i],
                           kLength));
      Synchronize(device);
    }
    for (size_t i = 0; i < offsets.size(); ++i) {
      Bytes read(kLength);
      Check(sw_buffer_read(buffer, offsets[i], read.data(), kLength));
      ExpectBytes(read, RandomBytes(kLength, i), Text("the bytes from offset ", offsets[i]));
    }
  } catch (const client::Failure& failure) {
    if (failure.code() != SW_OUT_OF_MEMORY) throw;
    throw Skipped(failure.what());  // Other programs may hold the memory.
  }
  Check(sw_device_trim(device));
}

void ExpectCopy(sw_device* device, uint64_t size, uint64_t from, uint64_t to, uint64_t length) {
  const Bytes original = RandomBytes(size, 3);
  Bytes expected = RandomBytes(size, 4);
  const Buffer source = Upload(device, original);
  const Buffer target = Upload(device, expected);
  Check(sw_buffer_copy(nullptr, source, from, target, to, length));
  Synchronize(device);
  CopyBytes(original, from, expected, to, length);
  const std::string what = Text("copying ", length, " bytes from offset ", from, " to offset ", to);
  ExpectBytes(Read(target), expected, what);
  ExpectBytes(Read(source), original, "the source after " + what);
}

void CopyOffsets(sw_device* device) {
  ExpectCopy(device, 1024, 0, 0, 256);
  ExpectCopy(device, 1024, 256, 0, 256);
  ExpectCopy(device, 1024, 0, 512, 256);
  ExpectCopy(device, 1024, 16, 48, 960);
}

void CopySubWord(sw_device* device) {
  for (const uint64_t from : {0, 1, 6}) {
    for (const uint64_t to : {0, 2, 3}) {
      for (const uint64_t length : {1, 2, 3, 7, 37}) ExpectCopy(device, 64, from, to, length);
    }
  }
  ExpectCopy(device, 5, 0, 4, 1);
  const uint64_t large = AffordableBytes(device, 1 << 20);
  ExpectCopy(device, large, 1, 3, large - 5);
}

void CopyOverlapping(sw_device* device) {
  Bytes expected = RandomBytes(5000, 5);
  const Buffer buffer = Upload(device, expected);
  for (const auto& [from, to] : {std::pair{0, 2500}, {0, 3}, {1001, 1000}}) {
    Check(sw_buffer_copy(nullptr, buffer, from, buffer, to, 2500));
    Synchronize(device);
    CopyBytes(expected, from, expected, to, 2500);
    ExpectBytes(Read(buffer), expected, Text("moving 2500 bytes from offset ", from, " to ", to));
  }
}

void Fill(sw_device* device, sw_dtype word) {
  Require(device, word);
  const uint32_t size = SW_DTYPE_BITS(word) / 8;
  const Bytes pattern = RandomBytes(size, 6);
  for (const uint64_t offset : {0, 3, 8}) {
    for (const uint64_t count : {1, 2, 1031}) {
      // A pattern that is not aligned is stored in bytes.
      if (offset % size != 0 && !Supports(device, SW_UINT8)) continue;
      Bytes expected = RandomBytes(offset + (count * size) + 13, 7);
      const Buffer buffer = Upload(device, expected);
      Check(sw_buffer_fill(nullptr, buffer, offset, count * size, pattern.data(), size));
      Synchronize(device);
      for (uint64_t i = 0; i < count; ++i)
        CopyBytes(pattern, 0, expected, offset + (i * size), size);
      ExpectBytes(Read(buffer), expected, Text("filling ", count * size, " bytes at ", offset));
    }
  }
}

}  // namespace

void AddMemoryChecks(Suite& suite) {
  suite.insert(suite.end(), {{"memory.round_trip", RoundTrip},
                             {"memory.separate_buffers", Separate},
                             {"memory.ranges", Ranges},
                             {"memory.map", Map},
                             {"memory.wrap", Wrap},
                             {"memory.far_offsets", FarOffsets},
                             {"copy.offsets", CopyOffsets},
                             {"copy.sub_word", CopySubWord},
                             {"copy.overlapping", CopyOverlapping}});
  for (const sw_dtype word : {SW_UINT8, SW_UINT16, SW_UINT32, SW_UINT64}) {
    suite.push_back({"fill." + NameOf(word), [=](sw_device* device) { Fill(device, word); }});
  }
}

}  // namespace sw::cli
