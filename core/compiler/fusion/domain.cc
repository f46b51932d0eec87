#include "core/compiler/fusion/domain.h"

#include <algorithm>
#include <bit>

namespace sw {
namespace {

int64_t FloorDivide(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

// Rewrites a bound on a single loop to have a stride of 1, so that equal ones look alike.
Bound Normalized(Bound bound) {
  Access& position = bound.position;
  const uint64_t loops = position.VaryingAxes();
  if (!std::has_single_bit(loops)) return bound;
  int64_t& stride = position.strides[std::countr_zero(loops)];
  if (stride < 0) {  // For integers, p < 0 is -p - 1 >= 0.
    stride = -stride;
    position.offset = -position.offset - 1;
    bound.is_upper = !bound.is_upper;
  }
  position.offset = FloorDivide(position.offset, std::exchange(stride, 1));
  return bound;
}

// Makes an access constant along the loops that have one iteration in the box.
Access Pinned(Access access, const Box& box) {
  for (size_t loop = 0; loop < box.extents.size(); ++loop) {
    if (box.extents[loop] > 1) continue;
    access.offset += box.first[loop] * std::exchange(access.strides[loop], 0);
  }
  return access;
}

// The join's coordinate along an axis, less `origin`.
Access Coordinate(const Node& join, const Mapping& mapping, size_t axis, int64_t origin) {
  Layout layout{join.shape, Dims(join.shape.size()), -origin};
  layout.strides[axis] = 1;
  return mapping.Locate({-1, DType::kNone, std::move(layout)});
}

// Nothing if the nest reads no element of the piece.
std::optional<PieceRead> ReadPiece(const Node& join, size_t input, const Mapping& mapping,
                                   const Domain& domain, const Dims& extents) {
  Tensor piece = std::get<Tensor>(join.inputs[input].source);
  const Dims& start = (*join.starts)[input];
  PieceRead read{.input = input, .valid = domain};
  Box box = BoxAround(domain, extents);
  for (size_t axis = 0; axis < start.size(); ++axis) {
    piece.layout.offset -= start[axis] * piece.layout.strides[axis];
    if (piece.shape()[axis] == join.shape[axis]) continue;
    for (const bool is_upper : {false, true}) {
      const int64_t edge = start[axis] + (is_upper ? piece.shape()[axis] : 0);
      const Bound bound =
          Normalized({Pinned(Coordinate(join, mapping, axis, edge), box), is_upper});
      const std::optional<bool> holds = box.Decides(bound);
      if (holds == false) return std::nullopt;
      if (holds == true) continue;
      read.chosen.push_back(bound);
      read.valid.push_back(bound);
      box = BoxAround(read.valid, extents);
    }
  }
  read.access = Pinned(mapping.Locate(piece), box);
  read.valid = WhereValid(read.access, std::move(read.valid));
  return read;
}

}  // namespace

std::optional<size_t> Bound::Loop() const {
  const uint64_t loops = position.VaryingAxes();
  const auto loop = static_cast<size_t>(std::countr_zero(loops));
  if (!std::has_single_bit(loops) || position.strides[loop] != 1) return std::nullopt;
  return loop;
}

Access Box::Rebased(Access access) const {
  for (size_t loop = 0; loop < first.size(); ++loop) {
    access.offset += first[loop] * access.strides[loop];
  }
  return access;
}

std::optional<bool> Box::Decides(const Bound& bound) const {
  const int64_t offset = Rebased(bound.position).offset;
  const Reach reach = ReachOf(extents, bound.position.strides);
  if (offset + reach.highest < 0) return bound.is_upper;
  if (offset + reach.lowest >= 0) return !bound.is_upper;
  return std::nullopt;
}

Box BoxAround(const Domain& domain, const Dims& extents) {
  Box box{Dims(extents.size()), extents};
  for (const Bound& bound : domain) {
    const std::optional<size_t> loop = bound.Loop();
    if (!loop) continue;
    int64_t& first = box.first[*loop];
    int64_t end = first + box.extents[*loop];
    if (bound.is_upper) {
      end = std::min(end, -bound.position.offset);
    } else {
      first = std::max(first, -bound.position.offset);
    }
    box.extents[*loop] = end - first;
  }
  return box;
}

Domain WhereValid(const Access& access, Domain domain) {
  if (domain.empty()) return domain;
  const uint64_t varying = access.VaryingAxes();
  const auto is_on_one_loop = [](const Bound& bound) { return bound.Loop().has_value(); };
  if (varying != 0 && !std::ranges::all_of(domain, is_on_one_loop)) return domain;
  std::erase_if(domain,
                [&](const Bound& bound) { return (bound.position.VaryingAxes() & varying) == 0; });
  return domain;
}

std::optional<Mapping> FindMappingIn(const Domain& domain, const Access& access,
                                     const Dims& extents, const Tensor& dense) {
  if (domain.empty()) return Mapping::Find(access, extents, dense);
  if (access.dtype != dense.dtype) return std::nullopt;
  const Box box = BoxAround(domain, extents);
  const Access rebased = box.Rebased(access);
  // Under a bound on several loops, even the box's first iteration may be outside the domain.
  if (rebased.offset < 0 || rebased.offset >= dense.layout.count()) return std::nullopt;
  std::optional<Mapping> mapping = Mapping::Find(rebased, box.extents, dense);
  if (mapping) mapping->Delay(box.first);
  return mapping;
}

std::vector<PieceRead> ReadPieces(const Node& join, const Mapping& mapping, const Domain& domain,
                                  const Dims& extents) {
  std::vector<PieceRead> reads;
  std::optional<PieceRead> fill;
  for (size_t input = 0; input < join.inputs.size(); ++input) {
    std::optional<PieceRead> read = ReadPiece(join, input, mapping, domain, extents);
    if (!read) continue;
    const bool fills = read->access.VaryingAxes() == 0 && (!fill || fill->access == read->access);
    if (fills) {
      fill = std::move(read);
    } else {
      reads.push_back(*std::move(read));
    }
  }
  if (fill) reads.push_back(*std::move(fill));
  if (!reads.empty()) reads.back().chosen.clear();
  return reads;
}

}  // namespace sw
