// One kernel before it is scheduled: nested loops whose body loads, computes and stores elements.
#pragma once

#include <vector>

#include "core/compiler/graph.h"

namespace sw {

// The element at offset + sum(strides[axis] * index[axis]), over the nest's axes.
struct Access {
  int storage = -1;
  DType dtype = DType::kNone;
  int64_t offset = 0;
  Dims strides;

  bool operator==(const Access&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Access& access) {
    return Hash::combine(std::move(hash), access.storage, access.dtype, access.offset,
                         access.strides);
  }
};

// A value in the loop body.
struct Term {
  enum class Kind : uint8_t {
    kLoad,      // of `access`
    kGather,    // likewise, but further on by the first input
    kPosition,  // the number that `access` gives, rather than the element there
    kScalar,
    kCast,  // of the first input
    kApply,
  };

  Kind kind;
  DType dtype;
  Access access;
  Scalar scalar;
  ElementFunction function = nullptr;
  std::array<int, 3> inputs = {-1, -1, -1};  // earlier terms

  bool reads_memory() const { return kind == Kind::kLoad || kind == Kind::kGather; }
  bool has_access() const { return reads_memory() || kind == Kind::kPosition; }
};

struct Store {
  Access access;
  int term;
  // Of a scatter.
  int offset_term = -1;
  int condition_term = -1;
};

struct LoopNest {
  std::string name;  // its ops, for people
  Dims extents;      // none is 0
  std::vector<Term> terms;
  // All loads come before all stores. In a reduction the stores take their terms reduced.
  std::vector<Store> stores;
  int cost = 0;

  std::optional<Reduction> reduction;
  uint64_t reduced_axes = 0;
  int reduced_term = -1;
  int position_term = -1;  // where each reduced term stands, if the reduction finds that
  int64_t divisor = 1;     // of an average

  bool IsReduced(size_t axis) const { return ((reduced_axes >> axis) & 1) != 0; }

  int Add(Term term) {
    terms.push_back(std::move(term));
    return static_cast<int>(terms.size()) - 1;
  }
  int AddLoad(const Access& access) { return Add({Term::Kind::kLoad, access.dtype, access}); }

  // Those of the terms, then those of the stores.
  std::vector<Access*> Accesses();
  std::vector<const Access*> Accesses() const;
};

// Puts the axes in memory order, outermost first, and merges those that are one run in every
// access. At least one axis is left.
void Simplify(LoopNest& nest);

}  // namespace sw
