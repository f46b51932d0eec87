// One kernel before it is scheduled: nested loops whose body loads, computes and stores elements.
#pragma once

#include <vector>

#include "core/compiler/graph/graph.h"

namespace sw {

// The element at offset + sum(strides[axis] * index[axis]), over the nest's axes.
struct Access {
  int storage = -1;
  DType dtype = DType::kNone;
  int64_t offset = 0;
  Dims strides;

  // A bit for each axis with a stride.
  uint64_t VaryingAxes() const;

  bool operator==(const Access&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Access& access) {
    return Hash::combine(std::move(hash), access.storage, access.dtype, access.offset,
                         access.strides);
  }
};

// Whether each run along the last axis begins where the one before it ends.
inline bool RunsThroughRows(const Access& access, const Dims& extents) {
  return access.strides[extents.size() - 2] == access.strides.back() * extents.back();
}

// A value in the loop body.
struct Term {
  enum class Kind : uint8_t {
    kLoad,      // of `access`
    kGather,    // likewise, but further on by the first input
    kPosition,  // the number that `access` gives, rather than the element there
    kScalar,
    kCast,  // of the first input
    kApply,
    kReduce,  // of the first input, over the nest's reduced axes
  };

  Kind kind;
  DType dtype;
  Access access;
  Scalar scalar;
  ElementFunction function = nullptr;
  std::array<int, 3> inputs = {-1, -1, -1};  // earlier terms
  Reduction reduction = {};                  // of kReduce; it never finds a position
  const char* op = "apply";                  // of kApply, for people
  int64_t shift = 0;  // a part of the access's offset that does not change with the arrays' sizes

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
  std::vector<std::string_view> ops;  // that it is made of, for people; see NoteOps
  Dims extents;                       // none is 0
  std::vector<Term> terms;
  // All loads come before all stores. In a reduction the stores take their terms reduced.
  std::vector<Store> stores;
  int cost = 0;

  // Reduced axes without this make a nest of rows, whose reductions are terms. A store with no
  // stride along them then takes one value for each row.
  std::optional<Reduction> reduction;
  uint64_t reduced_axes = 0;
  int reduced_term = -1;
  int position_term = -1;  // where each reduced term stands, if the reduction finds that
  int64_t divisor = 1;     // of an average

  bool IsReduced(size_t axis) const { return ((reduced_axes >> axis) & 1) != 0; }
  bool has_rows() const { return reduced_axes != 0 && !reduction; }

  int Add(Term term) {
    terms.push_back(std::move(term));
    return static_cast<int>(terms.size()) - 1;
  }
  int AddLoad(const Access& access) { return Add({Term::Kind::kLoad, access.dtype, access}); }

  // Likewise, unless an equal term is there already. Takes linear time.
  int Share(Term term);

  // Keeps the first few different names.
  void NoteOps(std::span<const std::string_view> names);

  // For each term, a bit for each axis along which it changes.
  std::vector<uint64_t> VaryingAxes() const;

  // Those of the terms, then those of the stores.
  std::vector<Access*> Accesses();
  std::vector<const Access*> Accesses() const;
};

// Puts the axes in memory order, outermost first, and merges those that are one run in every
// access. At least one axis is left. In a nest of rows the reduced axes come last.
void Simplify(LoopNest& nest);

std::string ToText(const LoopNest& nest);

}  // namespace sw
