// The part of a nest's iteration space in which a piece of a join is read. If a nest over
// (8, 64) reads all of concat([a, b], axis=1), where both pieces have 32 columns:
//
//   a's domain    i1 < 32       its access    s0[32*i0 + i1]
//   b's domain    i1 >= 32      its access    s1[32*i0 + i1 - 32]
//
// Outside its domain an access may lie anywhere, so the load is guarded. So are the loads of all
// that is inlined to compute the piece.
#pragma once

#include <optional>
#include <vector>

#include "core/compiler/fusion/mapping.h"

namespace sw {

// A half-space: the iterations in which an affine function of the loop indexes is negative, or
// those in which it is not.
struct Bound {
  Access position;  // of no storage
  bool is_upper;    // if it holds where the position is negative

  // The only loop that it depends on, if there is one and the position moves by 1 along it.
  std::optional<size_t> Loop() const;

  bool operator==(const Bound&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Bound& bound) {
    return Hash::combine(std::move(hash), bound.position, bound.is_upper);
  }
};

// An intersection of half-spaces; with none, the whole iteration space.
using Domain = std::vector<Bound>;

// A rectangular part of an iteration space.
struct Box {
  Dims first;
  Dims extents;

  // The same access, for loops that count from the box's first iteration.
  Access Rebased(Access access) const;
  // Whether the bound holds in all of the box or in none of it. Nothing if it holds in a part.
  std::optional<bool> Decides(const Bound& bound) const;
};

// The box that a domain's bounds on single loops leave.
Box BoxAround(const Domain& domain, const Dims& extents);

// Widens the domain of an access: it is valid whatever the loops do that it does not depend on.
Domain WhereValid(const Access& access, Domain domain);

// Mapping::Find, for an access that is only valid in a domain.
std::optional<Mapping> FindMappingIn(const Domain& domain, const Access& access,
                                     const Dims& extents, const Tensor& dense);

// How a nest reads one of a join's inputs.
struct PieceRead {
  size_t input;
  Access access;
  Domain chosen;  // where the join takes this piece, given that the join is needed
  Domain valid;   // where the access may be made, which is at least there
};

// The pieces that a nest reads of a join that it needs in `domain`. The join's value is that of the
// first piece that is chosen. The last is chosen everywhere, and stands for all pieces that repeat
// the same single element, as the borders of a padded array do.
std::vector<PieceRead> ReadPieces(const Node& join, const Mapping& mapping, const Domain& domain,
                                  const Dims& extents);

// Whether they are one array within a border of a single element.
inline bool IsBordered(std::span<const PieceRead> reads) {
  return reads.size() == 2 && reads.back().access.VaryingAxes() == 0;
}

}  // namespace sw
