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

constexpr int64_t kFarLength = 4096;

using BufferCheck = void (*)(sw_device*, sw_buffer*, int64_t size);

// Its last kFarLength bytes lie past 4 GiB, if the device allows. The checks touch only a few
// bytes, so memory that is committed on use stays free.
void WithHugeBuffer(sw_device* device, BufferCheck check) {
  constexpr int64_t kFourGibibytes = int64_t{1} << 32;
  const int64_t most = std::min({kFourGibibytes + kFarLength, Query(device, "max_allocation_bytes"),
                                 Query(device, "memory_bytes") / 4 * 3});
  const int64_t size = most / kFarLength * kFarLength;
  try {
    check(device, Allocate(device, size), size);
  } catch (const client::Failure& failure) {
    if (failure.code() != SW_OUT_OF_MEMORY) throw;
    throw Skipped(failure.what());  // Other programs may hold the memory.
  }
  Check(sw_device_trim(device));
}

Case HugeBufferCase(const char* name, BufferCheck check) {
  return {.name = name,
          .run = [check](sw_device* device) { WithHugeBuffer(device, check); },
          .is_sparse = true};
}

void Place(sw_device* device, sw_buffer* buffer, int64_t offset, const Bytes& bytes) {
  Check(sw_buffer_copy(nullptr, Upload(device, bytes), 0, buffer, offset, bytes.size()));
  Synchronize(device);
}

void ExpectPlaced(sw_buffer* buffer, int64_t offset, const Bytes& expected) {
  Bytes read(expected.size());
  Check(sw_buffer_read(buffer, offset, read.data(), read.size()));
  ExpectBytes(read, expected, Text("the bytes from offset ", offset));
}

void FarOffsets(sw_device* device, sw_buffer* buffer, int64_t size) {
  const std::vector<int64_t> offsets = {0, size / 2, size - kFarLength};
  for (size_t i = 0; i < offsets.size(); ++i) {
    Place(device, buffer, offsets[i], RandomBytes(kFarLength, i));
  }
  for (size_t i = 0; i < offsets.size(); ++i) {
    ExpectPlaced(buffer, offsets[i], RandomBytes(kFarLength, i));
  }
}

// An address that wraps at 4 GiB lands in `head`.
void FarKernels(sw_device* device, sw_buffer* buffer, int64_t size) {
  constexpr int64_t kCount = kFarLength / sizeof(float);
  const int64_t tail_offset = size - kFarLength;
  Values head = RandomIntegers(kCount, -999, -1, 8);
  Values tail = RandomIntegers(kCount, 1, 999, 9);
  Place(device, buffer, 0, Encode(SW_FLOAT32, head));
  Place(device, buffer, tail_offset, Encode(SW_FLOAT32, tail));

  const View end = ViewOf(buffer, SW_FLOAT32, {kCount}, {}, tail_offset);
  ExpectValues(Call("add", {end, 0.5}), SW_FLOAT32,
               Tabulate(kCount, [&](int64_t i) { return tail[i] + 0.5; }),
               Text("a sum of the view at offset ", tail_offset));

  // The core needs int64 for so long a stride.
  if (size > INT32_MAX && !Supports(device, SW_INT64)) return;
  const View both_ends = ViewOf(buffer, SW_FLOAT32, {2}, {(size / int64_t{sizeof(float)}) - 1});
  const View sum = Call("add", {both_ends, 0.5});
  ExpectValues(sum, SW_FLOAT32, {head.front() + 0.5, tail.back() + 0.5},
               Text("a sum of a view that spans ", size, " bytes"));
  Call("add", {sum, 0.5}, both_ends);
  Synchronize(device);
  head.front() += 1;
  tail.back() += 1;
  ExpectPlaced(buffer, 0, Encode(SW_FLOAT32, head));
  ExpectPlaced(buffer, tail_offset, Encode(SW_FLOAT32, tail));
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
                             HugeBufferCase("memory.far_offsets", FarOffsets),
                             HugeBufferCase("memory.far_kernels", FarKernels),
                             {"copy.offsets", CopyOffsets},
                             {"copy.sub_word", CopySubWord},
                             {"copy.overlapping", CopyOverlapping}});
  for (const sw_dtype word : {SW_UINT8, SW_UINT16, SW_UINT32, SW_UINT64}) {
    suite.push_back({"fill." + NameOf(word), [=](sw_device* device) { Fill(device, word); }});
  }
}

}  // namespace sw::cli
