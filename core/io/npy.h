// NumPy's .npy format: a header in Python's syntax, and then the elements.
#pragma once

#include "core/io/elements.h"

namespace sw::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// The contents are no array that Stridewise can hold, although they may be in perfect order.
class NoArray : public Error {
 public:
  using Error::Error;
};

// Reads the header from a source of `size` bytes, and checks that the elements fit in the rest.
StoredArray ReadNpyHeader(const Source& source, uint64_t size);

struct NpyImage {
  std::string header;
  Ref<View> elements;  // to follow in row-major order
};
NpyImage MakeNpyImage(View& view);

Ref<View> LoadNpy(const InputFile& file, const LoadOptions& options);
void SaveNpy(OutputFile& file, View& view);

}  // namespace sw::io
