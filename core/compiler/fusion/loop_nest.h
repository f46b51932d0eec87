// The loop nest: perfectly nested loops around a straight-line body, which fusion builds and which
// becomes a kernel once it is scheduled. The body is a list of terms in SSA form, then stores:
//
//   for i0 < 64, reduced i1 < 512:
//     t0 = s0[512*i0 + i1]
//     t1 = exp(t0)
//     t2 = sum(t1)
//     s2[i0] = t2
//
// A term may also reduce over inner loops, which one work-item runs from start to end. The terms
// that vary along such a loop are its body. This finds the nearest of 40 centres:
//
//   for i0 < 1000, reduced i1 < 40, inner k0 < 96:
//     t0 = s0[96*i0 + k0]
//     t1 = s1[96*i1 + k0]
//     t2 = subtract(t0, t1)
//     t3 = multiply(t2, t2)
//     t4 = sum(t3) over k0
//     t5 = i1
//     t6 = argmin(t4, t5)
//     s2[i0] = t6
#pragma once

#include <vector>

#include "core/compiler/graph/graph.h"

namespace sw {

// In a mask of axes, the bits from this one on stand for the inner loops.
inline constexpr size_t kFirstInnerBit = 40;
inline constexpr size_t kMostInnerLoops = 64 - kFirstInnerBit;
inline constexpr uint64_t kInnerAxes = ~uint64_t{0} << kFirstInnerBit;
constexpr uint64_t InnerAxis(size_t loop) { return uint64_t{1} << (kFirstInnerBit + loop); }

// An affine access: the element at offset + sum(strides[axis] * index[axis]), over the nest's axes
// and its inner loops.
struct Access {
  int storage = -1;
  DType dtype = DType::kNone;
  int64_t offset = 0;
  Dims strides;
  Dims inner_strides;  // The zeros at its end are left out.

  // A bit for each axis with a stride.
  uint64_t VaryingAxes() const;

  bool operator==(const Access&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Access& access) {
    return Hash::combine(std::move(hash), access.storage, access.dtype, access.offset,
                         access.strides, access.inner_strides);
  }
};

// Whether each row begins where the previous one ends, so that the access treats the last two axes
// as one.
inline bool RunsThroughRows(const Access& access, const Dims& extents) {
  return access.strides[extents.size() - 2] == access.strides[extents.size() - 1] * extents.back();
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
    // Reduces the first input over the nest's reduced axes. For argmin and argmax, the second input
    // gives each element's position.
    kReduce,
    kExtreme,      // the element that the first input, an argmin or argmax, has found
    kInnerReduce,  // of the first input, over `inner_axes`; it never finds a position
  };

  Kind kind;
  DType dtype;
  Access access;
  Scalar scalar;
  ElementFunction function = nullptr;
  std::array<int, 3> inputs = {-1, -1, -1};  // earlier terms
  const char* op = "apply";                  // of kApply, for people
  // Only reductions have these. Inner reductions with the same axes share their loops, and none of
  // them depends on another.
  Reduction reduction = {};
  int64_t count = 0;  // the number of elements in each result, by which a mean divides
  uint64_t inner_axes = 0;
  // Whether its literal or offset must be a constant of the dispatch, whatever its value
  // (repeats.h).
  bool is_variable = false;
  // If above 1, so many neighbouring elements are loaded as vectors (schedule/vectors.h).
  int run = 1;

  bool reads_memory() const { return kind <= Kind::kGather; }
  bool is_bound() const { return kind == Kind::kLowerBound || kind == Kind::kUpperBound; }
  // Whether it can be emitted before anything is loaded.
  bool is_early() const { return kind == Kind::kLoad || kind == Kind::kGuardedLoad || is_bound(); }
  bool is_reduction() const { return kind == Kind::kReduce; }
  bool has_access() const { return reads_memory() || kind == Kind::kPosition || is_bound(); }
};

struct Store {
  Access access;
  int term;
  // Only a scatter has these: an offset in elements to add to `access`, and whether to store.
  int offset_term = -1;
  int condition_term = -1;
  bool is_variable = false;  // as in Term, as is the next
  int run = 1;
};

struct InnerLoop {
  int64_t extent;
  int cost;  // of one iteration
};

struct LoopNest {
  enum class Kind : uint8_t {
    kMap,
    // One pass over the reduced axes computes all reductions, as a tuple. The terms that follow
    // them are the epilogue, and every store writes one value for each result.
    kReduction,
    // Elements depend on reductions over their own row, as in a softmax (schedule/merge.h). A store
    // with no stride along the reduced axes writes one value for each row.
    kRows,
    // A reduction with one sum, of MultiplyFactors, that is computed in tiles (product.h).
    kProduct,
  };

  Kind kind = Kind::kMap;
  // The names of the fused ops, for dumps and kernel names. See NoteOps.
  absl::InlinedVector<std::string_view, 4> ops;
  Dims extents;  // none is 0
  uint64_t reduced_axes = 0;
  std::vector<InnerLoop> inner_loops;  // Those of one reduction are listed outermost first.
  std::vector<Term> terms;
  std::vector<Store> stores;  // All loads come before all stores.
  int cost = 0;
  // Where the chunks of a search note the first of them that has a hit (schedule/split.h).
  std::optional<Access> first_hit;

  bool IsReduced(size_t axis) const { return ((reduced_axes >> axis) & 1) != 0; }
  bool is_map() const { return kind == Kind::kMap; }
  bool is_product() const { return kind == Kind::kProduct; }
  bool has_rows() const { return kind == Kind::kRows; }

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

  // The numbers of the kReduce terms.
  std::vector<int> Reductions() const;
  // For each term, whether it is one of the `roots` or they depend on it. The search does not go
  // past the terms for which `is_given` holds.
  std::vector<bool> TermsBehind(std::span<const int> roots,
                                const std::function<bool(int term)>& is_given = {}) const;
  // For each term, whether a kReduce term needs it.
  std::vector<bool> ReducedTerms() const;

  // The iterations of the inner loops that are among these axes.
  int64_t InnerIterations(uint64_t axes) const;
  // The offsets that an access adds to its own in the inner loops, and in all loops.
  Reach InnerReachOf(const Access& access) const;
  Reach WholeReachOf(const Access& access) const;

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

// Makes the groups' axes the nest's, in that order, and coalesces neighbours within a group. The
// others are dropped, so that their index is 0. Returns each group's new axes. One that would be
// empty gets an axis of extent 1.
std::vector<Dims> Regroup(LoopNest& nest, std::span<const Dims> groups);

// Dead code elimination: removes the terms that no store needs.
void DropDeadTerms(LoopNest& nest);

// Replaces the numbers of a term's inputs, or of a store's terms, by their entries in `numbers`.
void Renumber(Term& term, std::span<const int> numbers);
void Renumber(Store& store, std::span<const int> numbers);

std::string ToText(const LoopNest& nest);

}  // namespace sw
