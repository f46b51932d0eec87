// NumPy's advanced indexing: gathers and scatters through integer and boolean arrays.
//
// Indexes are checked on the device, and one that is out of range fails the call (see Check). Until
// the failure is reported, a read gets the last element in its place, and a write stores nothing at
// all.
#pragma once

#include "core/algorithms/select/rows_host.h"
#include "core/compiler/graph/graph.h"

namespace sw {

// The range check of an index array.
struct IndexCheck {
  Check check;
  Tensor failure;  // of rank 0, and nonzero if the check fails
};

class Selection {
 public:
  // With `writes`, fails unless x can be written.
  Selection(Graph& graph, Tensor x, bool writes);

  // These go through x's axes in turn. The arrays are broadcast against each other. As in NumPy,
  // their axes take the place of the ones they index if those are adjacent, and else come first.
  void KeepAxis();
  void IndexAxis(const Tensor& indices);
  // By the row-major positions of a mask's true elements within the next `rank` axes.
  void MaskAxes(const Tensor& positions, size_t rank);

  // Any further axes are kept.
  Dims Shape() const;
  Tensor Read(bool is_fused) const;
  // The values are broadcast to the shape. Where an element is chosen more than once, Write leaves
  // the last of its values, and Add adds them all, in an order that is the same on every run.
  void Write(const Tensor& values) const;
  void Add(const Tensor& values) const;

 private:
  void Step(const Tensor& positions, int64_t extent, int64_t stride);
  // x with the shape of the result, repeating along the arrays' axes; or with `count` along a
  // single first axis instead of those.
  Tensor Base(std::optional<int64_t> count = {}) const;
  // Appends axes of extent 1, so that a tensor that broadcasts to the index arrays' shape lines up
  // with those axes of the result.
  Tensor Spread(const Tensor& tensor) const;
  Tensor Keys() const;
  // The selection as whole rows of a matrix, if it is one that the CPU's routines can take.
  std::optional<IndexedRows> AsHostRows() const;
  // The values with the arrays' axes as one, and first.
  Tensor AsRows(const Tensor& values) const;
  // Whether a single axis is indexed, with at most so many places for each index. A table of those
  // places is then cheap.
  bool IsDense(int64_t places_for_each) const;
  // x with that axis first.
  Tensor Places() const;
  void WriteByTable(const Tensor& rows) const;
  bool TryAddInTurn(const Tensor& rows) const;
  bool SuitsTableOfSums(const Tensor& rows) const;
  void AddByTable(const Tensor& rows) const;
  void AddBySorting(const Tensor& rows) const;
  Tensor Guarded(const Tensor& condition) const;
  // The checks come after all their reports, so that one kernel can compute those.
  void AddChecks() const;

  Graph& graph_;
  const Tensor x_;
  size_t axis_ = 0;   // of x: the next one
  Layout kept_;       // the axes so far that no array indexes
  size_t place_ = 0;  // of the arrays' axes among those
  bool has_arrays_ = false;
  bool may_repeat_ = false;
  std::optional<Tensor> only_indices_;  // as given, if a single array indexes a single axis
  Tensor offsets_;
  // Row-major positions within the indexed axes, which are equal where the offsets are.
  Tensor keys_;
  int64_t key_count_ = 1;
  std::vector<IndexCheck> checks_;
};

// Converts indices along an axis of x, which may be negative, to positions from 0, and adds a Check
// of their range. An index out of range gives the last position and makes the Check's report
// nonzero. If `deferred` is given, the Check is appended to that and not to the graph.
Tensor CheckedPositions(Graph& graph, const Tensor& x, size_t axis, const Tensor& indices,
                        std::vector<IndexCheck>* deferred = nullptr);

// The dtype in which indices of an integer dtype are compared with extents, and the text of such an
// index once a Check has reported it.
DType WideIndexType(const Graph& graph, DType dtype);
std::string ReportedIndexText(int64_t reported, DType wide);

// Returns, for each key, whether no later key equals it. This decides which of several writes to
// one place wins, whatever order work-items run in. `keys` is a new, non-empty vector of values
// from 0 to key_count - 1.
Tensor IsLastOfItsKey(Graph& graph, const Tensor& keys, int64_t key_count);

// For each key below key_count, its last position among such keys, or -1. Both counts fit int32.
Tensor LastOfEachKey(Graph& graph, const Tensor& keys, int64_t key_count);

// The host routines of this folder use 64-bit positions and sums. Other devices take the GPUs'
// path.
bool HasHostScatters(const DeviceTraits& device);

// For each key below key_count, the sum of the rows that have it, as float64 or int64. `keys` is a
// new vector along the first axis of `rows`, whose dtype is real.
Tensor SumByKey(Graph& graph, const Tensor& keys, int64_t key_count, const Tensor& rows);
// The same for rows that are all 1. There is at least one key.
Tensor CountByKey(Graph& graph, const Tensor& keys, int64_t key_count);

}  // namespace sw
