#include <zlib-ng.h>

#include <algorithm>

#include "core/io/zip.h"
#include "core/io/zip_records.h"

namespace sw::io {
namespace {

constexpr const char* kDamaged = "the archive is truncated or damaged";

void Require(bool holds) {
  if (!holds) Fail(SW_INVALID_ARGUMENT, kDamaged);
}

[[noreturn]] void RefuseData() {
  Fail(SW_INVALID_ARGUMENT, "the data is damaged: its checksum or length is wrong");
}

// Advances `offset`, as do the other functions that read.
std::string ReadText(const InputFile& file, uint64_t& offset, size_t length) {
  Require(offset <= file.size() && length <= file.size() - offset);
  std::string text(length, '\0');
  file.Read(offset, std::as_writable_bytes(std::span(text)));
  offset += length;
  return text;
}

template <typename Value>
Value Take(std::string_view& bytes) {
  Require(bytes.size() >= sizeof(Value));
  Value value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

template <typename Record>
Record ReadRecord(const InputFile& file, uint64_t& offset) {
  const std::string text = ReadText(file, offset, sizeof(Record));
  std::string_view bytes = text;
  const auto record = Take<Record>(bytes);
  Require(record.signature == Record().signature);
  return record;
}

// The last record, which only a comment follows.
uint64_t FindEnd(const InputFile& file) {
  Require(file.size() >= sizeof(zip::End));
  const uint64_t length = std::min<uint64_t>(file.size(), sizeof(zip::End) + UINT16_MAX);
  uint64_t offset = file.size() - length;
  const size_t found = ReadText(file, offset, length).rfind("PK\5\6", length - sizeof(zip::End));
  Require(found != std::string::npos);
  return file.size() - length + found;
}

struct Directory {
  uint64_t offset;
  uint64_t size;
  uint64_t count;
  uint64_t end;  // where the record that says so begins
};

Directory FindDirectory(const InputFile& file) {
  const uint64_t end = FindEnd(file);
  if (end >= sizeof(zip::End64Locator)) {
    uint64_t offset = end - sizeof(zip::End64Locator);
    const std::string text = ReadText(file, offset, sizeof(zip::End64Locator));
    std::string_view bytes = text;
    const auto locator = Take<zip::End64Locator>(bytes);
    if (locator.signature == zip::End64Locator().signature) {
      // Not where the locator says, which is subject to the shift.
      const uint64_t start = end - sizeof locator - sizeof(zip::End64);
      offset = start;
      const auto record = ReadRecord<zip::End64>(file, offset);
      return {record.directory_offset, record.directory_size, record.count, start};
    }
  }
  uint64_t offset = end;
  const auto record = ReadRecord<zip::End>(file, offset);
  return {record.directory_offset, record.directory_size, record.count, end};
}

void ApplyZip64Field(std::string_view extra, ZipMember& member) {
  while (extra.size() >= sizeof(zip::ExtraField)) {
    const auto field = Take<zip::ExtraField>(extra);
    Require(field.length <= extra.size());
    if (field.kind == zip::kZip64Field) {
      std::string_view values = extra.substr(0, field.length);
      for (uint64_t* value : {&member.size, &member.packed_size, &member.offset}) {
        if (*value == zip::kInZip64Field) *value = Take<uint64_t>(values);
      }
      return;
    }
    extra.remove_prefix(field.length);
  }
}

ZipMember ReadMember(const InputFile& file, uint64_t& offset) {
  const auto header = ReadRecord<zip::DirectoryHeader>(file, offset);
  const zip::Description described = header.member;
  ZipMember member = {.name = ReadText(file, offset, described.name_length),
                      .deflated = described.method == zip::kDeflated,
                      .checksum = described.checksum,
                      .size = described.size,
                      .packed_size = described.packed_size,
                      .offset = header.offset};
  ApplyZip64Field(ReadText(file, offset, described.extra_length), member);
  offset += header.comment_length;
  if ((described.flags & zip::kEncryptedFlag) != 0 ||
      (!member.deflated && described.method != zip::kStored)) {
    Fail(SW_INVALID_ARGUMENT, Quote(member.name),
         " is encrypted, or compressed by a method other than deflate");
  }
  const bool is_possible = member.deflated ? member.size / kBestDeflateRatio <= member.packed_size
                                           : member.size == member.packed_size;
  if (!is_possible || member.packed_size > file.size()) {
    Fail(SW_INVALID_ARGUMENT, kDamaged, ": the sizes of ", Quote(member.name), " are impossible");
  }
  return member;
}

}  // namespace

std::vector<ZipMember> ReadZipDirectory(const InputFile& file) {
  const Directory directory = FindDirectory(file);
  Require(directory.size <= directory.end && (directory.count == 0) == (directory.size == 0));
  std::vector<ZipMember> members;
  uint64_t offset = directory.end - directory.size;
  // An archive that was written into the middle of a file counts its offsets from that file's
  // start.
  const uint64_t shift = directory.offset - offset;
  for (uint64_t i = 0; i < directory.count; ++i) {
    ZipMember member = ReadMember(file, offset);
    member.offset -= shift;
    if (!member.name.ends_with('/') || member.size > 0) members.push_back(std::move(member));
  }
  Require(offset == directory.end);
  return members;
}

struct ZipMemberReader::Inflater {
  explicit Inflater(size_t input_size) : input(input_size) {
    if (zng_inflateInit2(&stream, zip::kRawDeflate) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { zng_inflateEnd(&stream); }

  std::vector<uint8_t> input;
  zng_stream stream{};
  bool ended = false;
};

ZipMemberReader::ZipMemberReader(const InputFile& file, const ZipMember& member)
    : file_(file),
      member_(member),
      offset_(member.offset),
      packed_left_(member.packed_size),
      left_(member.size) {
  const auto header = ReadRecord<zip::LocalHeader>(file, offset_);
  Require(ReadText(file, offset_, header.member.name_length) == member.name);
  offset_ += header.member.extra_length;
  Require(offset_ + member.packed_size <= file.size());
  if (member.deflated) {
    inflater_ = std::make_unique<Inflater>(std::min<uint64_t>(packed_left_, zip::kBlockBytes));
  }
}

ZipMemberReader::~ZipMemberReader() = default;

void ZipMemberReader::Read(std::span<std::byte> bytes) {
  left_ -= bytes.size();
  while (!bytes.empty()) {
    const std::span block = bytes.first(std::min(bytes.size(), zip::kBlockBytes));
    if (!inflater_) {
      ReadPacked(block);
    } else if (Inflate(block) < block.size()) {
      RefuseData();
    }
    checksum_ = zng_crc32_z(checksum_, reinterpret_cast<uint8_t*>(block.data()), block.size());
    bytes = bytes.subspan(block.size());
  }
}

void ZipMemberReader::Finish() {
  std::byte beyond{};
  if ((inflater_ && Inflate({&beyond, 1}) > 0) || checksum_ != member_.checksum) RefuseData();
}

size_t ZipMemberReader::Inflate(std::span<std::byte> bytes) {
  zng_stream& stream = inflater_->stream;
  stream.next_out = reinterpret_cast<uint8_t*>(bytes.data());
  stream.avail_out = bytes.size();
  while (stream.avail_out > 0 && !inflater_->ended) {
    if (stream.avail_in == 0) {
      stream.next_in = inflater_->input.data();
      stream.avail_in = std::min<uint64_t>(packed_left_, inflater_->input.size());
      ReadPacked(std::as_writable_bytes(std::span(inflater_->input).first(stream.avail_in)));
    }
    // It gives an error too if it can make no progress.
    const int result = zng_inflate(&stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result != Z_OK && result != Z_STREAM_END) RefuseData();
    inflater_->ended = result == Z_STREAM_END;
  }
  return bytes.size() - stream.avail_out;
}

void ZipMemberReader::ReadPacked(std::span<std::byte> bytes) {
  file_.Read(offset_, bytes);
  offset_ += bytes.size();
  packed_left_ -= bytes.size();
}

}  // namespace sw::io
