// Moves the elements of arrays between files and devices, with no second copy of a whole array.
#pragma once

#include <functional>

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

// Fills its argument with the next bytes, or fails.
using Source = std::function<void(std::span<std::byte>)>;

// The file's bytes from `offset` on, which is advanced.
Source SourceAt(const InputFile& file, uint64_t& offset);

Ref<View> ReadArray(const Source& source, const StoredArray& stored, Device& device);

// Makes arrays of ranges of one file, by mapping it where that is allowed and pays.
class FileArrays {
 public:
  FileArrays(const InputFile& file, const LoadOptions& options);

  // The range must lie within the file.
  Ref<View> At(uint64_t offset, const StoredArray& stored) const;

 private:
  const InputFile& file_;
  Device& device_;
  std::shared_ptr<std::byte> mapping_;
};

// The bytes of an array in row-major order, whatever its device and strides.
class Pieces {
 public:
  explicit Pieces(Ref<View> view);

  // Valid until the next call. Empty at the end.
  std::span<const std::byte> Next();

 private:
  Ref<View> view_;
  HostAccess host_;
  uint64_t done_ = 0;  // in elements
  std::vector<std::byte> piece_;
};

// Returns the offset that follows them.
uint64_t WritePieces(const OutputFile& file, uint64_t offset, Pieces pieces);

}  // namespace sw::io
