// The loop nest: perfectly nested loops around a straight-line body, which fusion builds and which
// becomes a kernel once it is scheduled. The body is a list of terms in SSA form, then stores:
//
//   for i0 < 64, reduced i1 < 512:
//     t0 = s0[512*i0 + i1]
//     t1 = exp(t0)
//     s2[i0] = sum(t1)
//
// There are three kinds. A map has no reduced axes. A reduction, as above, reduces one term and
// stores the result. A nest of rows has reductions among its terms, so that later terms can use
// their results, as in a softmax (schedule/merge.h).
#pragma once

#include <vector>

#include "core/compiler/graph/graph.h"

namespace sw {

// An affine access: the element at offset + sum(strides[axis] * index[axis]), over the nest's axes.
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

// Whether each row begins where the previous one ends, so that the access treats the last two axes
// as one.
inline bool RunsThroughRows(const Access& access, const Dims& extents) {
  return access.strides[extents.size() - 2] == access.strides.back() * extents.back();
}

// A value in the loop body.
struct Term {
  enum class Kind : uint8_t {
    kLoad,  // of `access`
    // Loads only where the first input, a guard, holds. Elsewhere the value is unspecified.
    kGuardedLoad,
    // Loads the element at `access` plus the first input, which is an offset in elements. A second
    // input is a guard.
    kGather,
    // Gives the index that `access` computes, and loads nothing.
    kPosition,
    // Guards (domain.h): whether that index is at least 0, or is below 0. An input is another
    // guard, which must hold too.
    kLowerBound,
    kUpperBound,
    kSelect,  // the second input where the first, a guard, holds, and otherwise the third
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
  // The part of the access's offset that is independent of the arrays' sizes. It becomes an
  // immediate in the IR, so that the loads of an unrolled reduction share one base offset.
  int64_t shift = 0;
  // Whether its literal or offset must be a constant of the dispatch, whatever its value
  // (repeats.h).
  bool is_variable = false;

  bool reads_memory() const { return kind <= Kind::kGather; }
  bool is_bound() const { return kind == Kind::kLowerBound || kind == Kind::kUpperBound; }
  bool has_access() const { return reads_memory() || kind == Kind::kPosition || is_bound(); }
};

struct Store {
  Access access;
  int term;
  // Only a scatter has these: an offset in elements to add to `access`, and whether to store.
  int offset_term = -1;
  int condition_term = -1;
  bool is_variable = false;  // as in Term
};

struct LoopNest {
  // The names of the fused ops, for dumps and kernel names. See NoteOps.
  absl::InlinedVector<std::string_view, 4> ops;
  Dims extents;  // none is 0
  std::vector<Term> terms;
  // All loads come before all stores. In a reduction the stores take their terms reduced.
  std::vector<Store> stores;
  int cost = 0;

  // Set only in a reduction. A nest that has reduced axes but no `reduction` is a nest of rows, in
  // which a store with no stride along those axes writes one value for each row.
  std::optional<Reduction> reduction;
  uint64_t reduced_axes = 0;
  int reduced_term = -1;
  // For argmin and argmax, the term that gives each reduced element's index.
  int position_term = -1;
  // The number of elements in each reduction, by which a mean divides.
  int64_t divisor = 1;

  bool IsReduced(size_t axis) const { return ((reduced_axes >> axis) & 1) != 0; }
  bool has_rows() const { return reduced_axes != 0 && !reduction; }

  int Add(Term term) {
    terms.push_back(std::move(term));
    return static_cast<int>(terms.size()) - 1;
  }
  int AddLoad(const Access& access) { return Add({Term::Kind::kLoad, access.dtype, access}); }

  // Adds the term unless an equal one exists, and returns its number. This eliminates common
  // subexpressions by a linear search.
  int Share(Term term);

  // Adds names to `ops`, which keeps only the first few distinct ones.
  void NoteOps(std::span<const std::string_view> names);

  // For each term, a bit for each axis along which it changes.
  std::vector<uint64_t> VaryingAxes() const;

  // The accesses of the terms, followed by those of the stores.
  absl::InlinedVector<Access*, 16> Accesses();
  absl::InlinedVector<const Access*, 16> Accesses() const;
};

// Interchanges the loops into memory order, outermost first, drops those of extent 1, and coalesces
// neighbours that every access walks as one. At least one axis is left. In a nest of rows the
// reduced axes come last.
//
//   for i0 < 8, i1 < 64:           for i0 < 512:
//     t0 = s0[i0 + 8*i1]     =>      t0 = s0[i0]
//     s1[i0 + 8*i1] = t0             s1[i0] = t0
void Simplify(LoopNest& nest);

std::string ToText(const LoopNest& nest);

}  // namespace sw
