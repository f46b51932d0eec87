// The JSON at the start of a .safetensors file. Nothing here checks it against the data.
#pragma once

#include "core/io/contents.h"

namespace sw::io {

inline constexpr std::string_view kMetadataKey = "__metadata__";

struct SafetensorsHeader {
  struct Tensor {
    std::string name;
    std::string dtype;
    Dims shape;
    Dims offsets;  // where its bytes begin and end, counted from the end of the header
  };

  std::vector<Tensor> tensors;
  Metadata metadata;
};

// Each tensor has all of its fields, and two offsets. No number is negative.
SafetensorsHeader ParseSafetensorsHeader(std::string_view text);
std::string ToJson(const SafetensorsHeader& header);

}  // namespace sw::io
