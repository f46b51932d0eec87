// The ZIP container, as far as .npz uses it: members that are stored or deflated, and ZIP64.
#pragma once

#include <memory>

#include "core/io/elements.h"

namespace sw::io {

// Deflate needs at least two bits for a run of 258 bytes.
inline constexpr uint64_t kBestDeflateRatio = 1032;

struct ZipMember {
  std::string name;
  bool deflated = false;
  uint32_t checksum = 0;
  uint64_t size = 0;
  uint64_t packed_size = 0;
  uint64_t offset = 0;  // of its local header
};

// The members but folders, in order. Each has sizes that a file of this length could hold.
std::vector<ZipMember> ReadZipDirectory(const InputFile& file);

// The bytes of one member, from first to last.
class ZipMemberReader {
 public:
  ZipMemberReader(const InputFile& file, const ZipMember& member);
  ZipMemberReader(const ZipMemberReader&) = delete;
  ZipMemberReader& operator=(const ZipMemberReader&) = delete;
  ~ZipMemberReader();

  // At most as many as are left.
  void Read(std::span<std::byte> bytes);
  uint64_t left() const { return left_; }
  // Once all are read, fails unless they were right.
  void Finish();

 private:
  struct Inflater;

  // Returns how many it got, which is fewer only at the end of the data.
  size_t Inflate(std::span<std::byte> bytes);
  void ReadPacked(std::span<std::byte> bytes);

  const InputFile& file_;
  const ZipMember& member_;
  uint64_t offset_ = 0;
  uint64_t packed_left_;
  uint64_t left_;
  uint32_t checksum_ = 0;
  std::unique_ptr<Inflater> inflater_;
};

// Members have no time, so equal contents give equal files.
class ZipWriter {
 public:
  explicit ZipWriter(OutputFile& file) : file_(file) {}

  // The member holds `start` and then the pieces.
  void Add(std::string name, std::string_view start, Pieces pieces, bool deflated);
  void Finish();

 private:
  OutputFile& file_;
  uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace sw::io
