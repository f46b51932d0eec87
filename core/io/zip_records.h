// The records of a ZIP file, from PKWARE's APPNOTE, as they lie in it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sw::io::zip {

inline constexpr uint16_t kStored = 0;
inline constexpr uint16_t kDeflated = 8;
inline constexpr uint16_t kEncryptedFlag = 1;
inline constexpr uint16_t kDescriptorFlag = 1 << 3;
inline constexpr uint16_t kUtf8Flag = 1 << 11;
inline constexpr uint16_t kZip64Version = 45;
inline constexpr uint16_t kZip64Field = 1;
inline constexpr uint32_t kInZip64Field = UINT32_MAX;  // in place of a size or offset
inline constexpr int kRawDeflate = -15;                // zlib's window bits

// Small enough to be in the cache still when its checksum is taken.
inline constexpr size_t kBlockBytes = 256 << 10;

#pragma pack(push, 1)

// What both headers of a member have. Its name and extra fields follow each.
struct Description {
  uint16_t version_needed = kZip64Version;
  uint16_t flags = kUtf8Flag;
  uint16_t method = kStored;
  uint16_t time = 0;
  uint16_t date = (1 << 5) | 1;  // 1 January 1980, the earliest
  uint32_t checksum = 0;
  uint32_t packed_size = kInZip64Field;
  uint32_t size = kInZip64Field;
  uint16_t name_length = 0;
  uint16_t extra_length = 0;
};

struct LocalHeader {
  uint32_t signature = 0x04034B50;
  Description member;
};

// Follows the data of a member whose local header had to be written before these were known.
struct DataDescriptor {
  uint32_t signature = 0x08074B50;
  uint32_t checksum = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
};

struct DirectoryHeader {
  uint32_t signature = 0x02014B50;
  uint16_t version_made_by = (3 << 8) | kZip64Version;  // on Unix
  Description member;
  uint16_t comment_length = 0;
  uint16_t disk = 0;
  uint16_t internal_attributes = 0;
  uint32_t external_attributes = 0100644U << 16;
  uint32_t offset = kInZip64Field;
};

struct ExtraField {
  uint16_t kind = kZip64Field;
  uint16_t length = 0;
};

struct End64 {
  uint32_t signature = 0x06064B50;
  uint64_t length_of_rest = 44;
  uint16_t version_made_by = kZip64Version;
  uint16_t version_needed = kZip64Version;
  uint32_t disk = 0;
  uint32_t directory_disk = 0;
  uint64_t count_on_disk = 0;
  uint64_t count = 0;
  uint64_t directory_size = 0;
  uint64_t directory_offset = 0;
};

struct End64Locator {
  uint32_t signature = 0x07064B50;
  uint32_t disk = 0;
  uint64_t offset = 0;
  uint32_t disks = 1;
};

struct End {
  uint32_t signature = 0x06054B50;
  uint16_t disk = 0;
  uint16_t directory_disk = 0;
  uint16_t count_on_disk = 0;
  uint16_t count = 0;
  uint32_t directory_size = 0;
  uint32_t directory_offset = 0;
  uint16_t comment_length = 0;
};

#pragma pack(pop)

static_assert(sizeof(LocalHeader) == 30 && sizeof(DirectoryHeader) == 46 && sizeof(End64) == 56 &&
              sizeof(End64Locator) == 20 && sizeof(End) == 22);

}  // namespace sw::io::zip
