// Moves the elements of arrays between files and devices, with no second copy of a whole array.
#pragma once

#include <functional>

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

// The first bytes, which tell the format. Fails for a file whose real contents have not arrived.
std::string ReadStart(const InputFile& file);

// Fills its argument with the next bytes, or fails.
using Source = std::function<void(std::span<std::byte>)>;

// The file's bytes from `offset` on, which is advanced.
Source SourceAt(const InputFile& file, uint64_t& offset);

Ref<View> ReadArray(const Source& source, const StoredArray& stored, Device& device);

// Refuses at once what could only end with the system's killing the process.
void CheckFitsMemory(uint64_t bytes, const Device& device, bool could_map);

struct ArrayInFile {
  uint64_t offset;  // All its bytes must lie within the file.
  StoredArray stored;
};

// Reads them, or maps the file where that is asked for and pays.
std::vector<Ref<View>> LoadArrays(const InputFile& file, std::span<const ArrayInFile> arrays,
                                  const LoadOptions& options);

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

void AppendPieces(OutputFile& file, Pieces pieces);

}  // namespace sw::io
