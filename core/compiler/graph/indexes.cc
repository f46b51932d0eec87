#include "core/compiler/graph/indexes.h"

#include <algorithm>

namespace sw {

int64_t IndexCount(const Storage& storage, DType dtype) {
  return static_cast<int64_t>(storage.bytes) / (storage.is_aligned ? ItemSize(PartOf(dtype)) : 1);
}

DType IndexTypeFor(int64_t largest) {
  constexpr int64_t kLimit = (int64_t{1} << 31) - (int64_t{1} << 24);
  return largest < kLimit ? DType::kInt32 : DType::kInt64;
}

DType IndexTypeFor(std::span<const Storage> storages, std::span<const Tensor> tensors,
                   int64_t largest) {
  for (const Tensor& tensor : tensors) {
    largest = std::max(largest, IndexCount(storages[tensor.storage], tensor.dtype));
  }
  return IndexTypeFor(largest);
}

}  // namespace sw
