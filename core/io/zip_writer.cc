// Archives are always ZIP64, so that the small ones test what the large ones need.

#include <zlib-ng.h>

#include <algorithm>
#include <optional>

#include "core/io/zip.h"
#include "core/io/zip_records.h"

namespace sw::io {
namespace {

template <typename... Values>
std::string BytesOf(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

// Too large a value stands for the one in the ZIP64 record.
template <typename Field>
Field Saturated(uint64_t value) {
  return static_cast<Field>(std::min<uint64_t>(value, std::numeric_limits<Field>::max()));
}

class Deflater {
 public:
  Deflater() : output_(zip::kBlockBytes) {
    constexpr int kUsualMemoryLevel = 8;
    if (zng_deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, zip::kRawDeflate,
                         kUsualMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { zng_deflateEnd(&stream_); }

  // Hands the result to `write`, in parts. An empty block is the last.
  template <typename Write>
  void Add(std::span<const std::byte> block, const Write& write) {
    stream_.next_in = reinterpret_cast<const uint8_t*>(block.data());
    stream_.avail_in = block.size();
    stream_.avail_out = 0;
    while (stream_.avail_out == 0) {
      stream_.next_out = output_.data();
      stream_.avail_out = output_.size();
      zng_deflate(&stream_, block.empty() ? Z_FINISH : Z_NO_FLUSH);
      write(std::as_bytes(std::span(output_).first(output_.size() - stream_.avail_out)));
    }
  }

 private:
  std::vector<uint8_t> output_;
  zng_stream stream_{};
};

// Fills in the member's checksum and sizes.
void WriteData(OutputFile& file, std::string_view start, Pieces& pieces, ZipMember& member) {
  const auto write = [&](std::span<const std::byte> bytes) {
    file.Append(bytes);
    member.packed_size += bytes.size();
  };
  std::optional<Deflater> deflater;
  if (member.deflated) deflater.emplace();
  const auto add = [&](std::span<const std::byte> bytes) {
    member.size += bytes.size();
    while (!bytes.empty()) {
      const std::span block = bytes.first(std::min(bytes.size(), zip::kBlockBytes));
      member.checksum = zng_crc32_z(member.checksum, reinterpret_cast<const uint8_t*>(block.data()),
                                    block.size());
      deflater ? deflater->Add(block, write) : write(block);
      bytes = bytes.subspan(block.size());
    }
  };
  add(std::as_bytes(std::span(start)));
  for (auto piece = pieces.Next(); !piece.empty(); piece = pieces.Next()) add(piece);
  if (deflater) deflater->Add({}, write);
}

// The header, the name, and a ZIP64 field of the values.
template <typename Header, typename... Values>
std::string Describe(const ZipMember& member, bool has_descriptor, Values... values) {
  const zip::ExtraField field = {.length = sizeof...(values) * sizeof(uint64_t)};
  Header header;
  if (has_descriptor) header.member.flags |= zip::kDescriptorFlag;
  header.member.method = member.deflated ? zip::kDeflated : zip::kStored;
  header.member.checksum = member.checksum;
  header.member.name_length = member.name.size();
  header.member.extra_length = sizeof field + field.length;
  return BytesOf(header) + member.name + BytesOf(field, values...);
}

std::string LocalHeaderOf(const ZipMember& member, bool has_descriptor) {
  return Describe<zip::LocalHeader>(member, has_descriptor, member.size, member.packed_size);
}

}  // namespace

void ZipWriter::Add(std::string name, std::string_view start, Pieces pieces, bool deflated) {
  if (name.starts_with('/') || name.size() > UINT16_MAX) {
    Fail(SW_INVALID_ARGUMENT, "an archive cannot hold ", Quote(name),
         ", which starts with a slash or is too long");
  }
  ZipMember member = {.name = std::move(name), .deflated = deflated, .offset = file_.size()};
  const bool has_descriptor = !file_.can_overwrite();
  file_.Append(LocalHeaderOf(member, has_descriptor));
  WriteData(file_, start, pieces, member);
  if (has_descriptor) {
    file_.Append(BytesOf(zip::DataDescriptor{
        .checksum = member.checksum, .packed_size = member.packed_size, .size = member.size}));
  } else {
    file_.Overwrite(member.offset, LocalHeaderOf(member, has_descriptor));
  }
  directory_ += Describe<zip::DirectoryHeader>(member, has_descriptor, member.size,
                                               member.packed_size, member.offset);
  ++count_;
}

void ZipWriter::Finish() {
  const uint64_t offset = file_.size();
  const uint64_t size = directory_.size();
  // NumPy knows an empty archive by its starting with the plain record.
  if (count_ > 0) {
    directory_ += BytesOf(zip::End64{.count_on_disk = count_,
                                     .count = count_,
                                     .directory_size = size,
                                     .directory_offset = offset},
                          zip::End64Locator{.offset = offset + size});
  }
  directory_ += BytesOf(zip::End{.count_on_disk = Saturated<uint16_t>(count_),
                                 .count = Saturated<uint16_t>(count_),
                                 .directory_size = Saturated<uint32_t>(size),
                                 .directory_offset = Saturated<uint32_t>(offset)});
  file_.Append(directory_);
}

}  // namespace sw::io
