// What the algorithms of linear algebra are built from. They work on stacks: tensors of rank 3,
// whose first axis is the batch, and whose dtype is float32, float64, complex64 or complex128.
#pragma once

#include <functional>
#include <initializer_list>

#include "core/language/launch.h"

namespace sw::linalg {

// A matrix with no side longer than this is factored by one kernel, with no products.
inline constexpr int64_t kSmallSide = 32;
// The most matrices that share a workgroup, when each has one work-item.
inline constexpr int kMatricesInWorkgroup = 64;

inline int64_t BatchOf(const Tensor& x) { return x.shape()[0]; }
inline int64_t RowCount(const Tensor& x) { return x.shape()[1]; }
inline int64_t ColumnCount(const Tensor& x) { return x.shape()[2]; }

// Whether the batch lies innermost, so that each member has one work-item. See Stacks::Workspace.
inline bool IsInterleaved(const Tensor& x) { return BatchOf(x) > 1 && x.layout.strides[0] == 1; }

// Views. A range that is left open runs to the end.
inline constexpr int64_t kToEnd = INT64_MAX;
Tensor Rows(const Tensor& x, int64_t start, int64_t stop = kToEnd);
Tensor Columns(const Tensor& x, int64_t start, int64_t stop = kToEnd);
// The rows and the columns from `start` on.
Tensor Trailing(const Tensor& x, int64_t start);
Tensor Transposed(const Tensor& x);
// Of rank 2.
Tensor Diagonal(const Tensor& x);

// Whether a factorisation takes these columns in one kernel, rather than dividing them.
bool IsPanel(const Tensor& x);
// About half of the lines, in whole multiples of `unit`, of which there must be more than one.
int64_t HalfOf(int64_t lines, int64_t unit);

enum class Order : uint8_t { kRowMajor, kColumnMajor };

// Adds nodes on stacks to a graph.
class Stacks {
 public:
  Stacks(Graph& graph, FindElementwiseOp find_op, bool wants_only_types)
      : graph_(graph), find_op_(find_op), wants_only_types_(wants_only_types) {}
  virtual ~Stacks() = default;

  // Fails the call if a matrix has a true in its row of `faults`, and names the first that has.
  virtual void Refuse(const Tensor& faults, const char* cause) const = 0;

  Graph& graph() const { return graph_; }
  // If so, the graph never runs, and steps that work in place are left out. An export tries sides
  // of a million, for which they would take minutes to add.
  bool wants_only_types() const { return wants_only_types_; }

  // A new array of rank 2 or 3 for kernels to work in. If the batch has many small members, it lies
  // innermost instead, so that neighbouring work-items can take neighbouring members.
  Tensor Workspace(DType dtype, const Dims& shape, Order order = Order::kRowMajor) const;
  Tensor WorkingCopy(const Tensor& x, Order order) const;

  // An elementwise op, by its name.
  Tensor Apply(std::string_view op, std::initializer_list<Operand> operands) const;
  Tensor Conjugate(const Tensor& x) const;
  Tensor Adjoint(const Tensor& x) const { return Conjugate(Transposed(x)); }
  // The elements on and below, or on and above, the diagonal, with zeros elsewhere.
  Tensor Lower(const Tensor& x) const;
  Tensor Upper(const Tensor& x) const { return Transposed(Lower(Transposed(x))); }
  // As Lower, but with ones on the diagonal.
  Tensor UnitLower(const Tensor& x) const;
  // The Hermitian matrices that have this lower triangle.
  Tensor Hermitian(const Tensor& x) const;
  // A view that repeats one matrix, so it must be copied before it is written.
  Tensor Identity(DType dtype, const Dims& shape) const;

  Tensor Product(const Tensor& a, const Tensor& b) const;
  // c -= a b, as the product's epilogue.
  void SubtractProduct(const Tensor& c, const Tensor& a, const Tensor& b) const;

  // Launches one of the kernels in kernels/, with a work-item for each point of the grid.
  void Launch(std::string_view kernel, std::initializer_list<Operand> arguments,
              const Dims& grid) const;
  // Launches a team kernel. Its first argument is a stack, and `width` is the length of the loops
  // that a team shares.
  void LaunchTeams(std::string_view kernel, std::initializer_list<Operand> arguments,
                   int64_t width) const;
  // Launches whole workgroups. The sizes are those of the grid's first axis, the workgroups along
  // its second, and their lanes.
  void LaunchGroups(std::string_view kernel, std::initializer_list<Operand> arguments,
                    const std::array<int64_t, 3>& sizes) const;
  // A loop of the plan, whose body is added once. Kernels take the step's number as an int.
  void Repeat(int64_t steps, const std::function<void(const Scalar& step)>& body) const;

 private:
  // A function of each element, its row and its column.
  Tensor ByPlace(const Tensor& x, ElementFunction function) const;
  // How far below the diagonal each element of a matrix lies.
  Tensor Depths(int64_t rows, int64_t columns) const;

  Graph& graph_;
  FindElementwiseOp find_op_;
  bool wants_only_types_;
};

}  // namespace sw::linalg
