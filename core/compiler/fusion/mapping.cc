#include "core/compiler/fusion/mapping.h"

#include <algorithm>
#include <cstdlib>

namespace sw {

Mapping Mapping::Identity(const Dims& shape) {
  Mapping mapping;
  mapping.start_.resize(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    mapping.loops_.push_back({static_cast<int64_t>(axis), shape[axis] > 1 ? 1 : 0});
  }
  return mapping;
}

std::optional<Mapping> Mapping::Find(const Access& access, const Dims& extents,
                                     const Tensor& dense) {
  if (access.dtype != dense.dtype) return std::nullopt;
  const Layout& layout = dense.layout;
  Mapping mapping;
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    const int64_t extent = layout.shape[axis];
    mapping.start_.push_back(extent == 1 ? 0 : access.offset / layout.strides[axis] % extent);
  }

  const Dims order = MemoryOrder(layout);
  Dims lowest = mapping.start_;
  Dims highest = mapping.start_;
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    const int64_t stride = access.strides[loop];
    if (stride == 0) {
      mapping.loops_.emplace_back();
      continue;
    }
    const int64_t* axis = std::ranges::find_if(order, [&](int64_t candidate) {
      return layout.shape[candidate] > 1 && layout.strides[candidate] <= std::abs(stride);
    });
    if (axis == order.end() || stride % layout.strides[*axis] != 0) return std::nullopt;
    const int64_t step = stride / layout.strides[*axis];
    (step < 0 ? lowest : highest)[*axis] += step * (extents[loop] - 1);
    if (lowest[*axis] < 0 || highest[*axis] >= layout.shape[*axis]) return std::nullopt;
    mapping.loops_.push_back({*axis, step});
  }
  return mapping;
}

void Mapping::Delay(const Dims& indexes) {
  for (size_t i = 0; i < loops_.size(); ++i) {
    if (loops_[i].step != 0) start_[loops_[i].axis] -= loops_[i].step * indexes[i];
  }
}

Access Mapping::Locate(const Tensor& tensor) const {
  const Dims& strides = tensor.layout.strides;
  Access access{tensor.storage, tensor.dtype, tensor.layout.offset};
  for (size_t axis = 0; axis < start_.size(); ++axis) access.offset += start_[axis] * strides[axis];
  for (const Loop& loop : loops_) {
    access.strides.push_back(loop.step == 0 ? 0 : loop.step * strides[loop.axis]);
  }
  return access;
}

}  // namespace sw
