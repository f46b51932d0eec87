// The graph: what a call does, as a list of whole-array nodes in the order that they take effect.
// It is the input of fusion. For a float32 x of shape (64, 512), `sum(x[1:] * 2, axis=0)` is:
//
//   s1:float32[63:512, 512:1] = map multiply(s0:float32[63:512, 512:1]+512, 2)
//   s2:float32[63:0, 512:1] = reduce sum(s1:float32[63:512, 512:1])
//   return s2:float32[512:1]
//
// A tensor prints as storage:dtype[extent:stride, ...]+offset, counted in elements.
//
// Tensors are strided views of numbered storages: first the caller's arrays, then temporaries. A
// view, such as the slice above, adds no node. The graph is not in SSA form: a write through one
// tensor is seen by every later read of its storage.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/dtype.h"
#include "core/base/error.h"
#include "core/compiler/ir/builder.h"
#include "core/memory/layout.h"

namespace sw {

class ReferenceAliases;
class View;
struct Control;
struct DeviceTraits;
struct Dispatch;

struct Tensor {
  int storage;
  DType dtype;
  Layout layout;  // from the storage's first byte
  bool read_only = false;

  const Dims& shape() const { return layout.shape; }
  Tensor WithLayout(Layout other) const { return {storage, dtype, std::move(other), read_only}; }
  bool operator==(const Tensor&) const = default;
};

// One of the float64 numbers that are only known when a plan runs.
struct RuntimeFloat {
  int index;
  bool operator==(const RuntimeFloat&) const = default;
};

struct RuntimeComplex {
  RuntimeFloat real;
  RuntimeFloat imaginary;
  bool operator==(const RuntimeComplex&) const = default;
};

// A number with no dtype of its own.
using Scalar = std::variant<bool, int64_t, uint64_t, double, RuntimeFloat, Complex, RuntimeComplex>;
using Operand = std::variant<Tensor, Scalar>;

inline bool IsComplex(const Scalar& scalar) {
  return std::holds_alternative<Complex>(scalar) || std::holds_alternative<RuntimeComplex>(scalar);
}
inline bool IsRuntime(const Scalar& scalar) {
  return std::holds_alternative<RuntimeFloat>(scalar) ||
         std::holds_alternative<RuntimeComplex>(scalar);
}

// Computes one element of an op's result.
using Elements = std::array<ir::Value, 3>;
using E = const Elements&;  // for the many short lambdas
using ElementFunction = ir::Value (*)(E);

// The function of a product's node.
ir::Value MultiplyFactors(E factors);

struct Reduction {
  ir::Op combine;  // kAdd, kMul, kMin or kMax
  // For argmin and argmax: the result is the extreme's row-major index within the reduced axes.
  bool finds_position;
  bool averages;
};

struct Input {
  Operand source;
  DType as;  // what it is converted to first
};

struct Storage {
  uint64_t bytes;
  bool is_external = false;
  bool is_aligned = true;
  bool is_vector_aligned = false;  // if it is known to begin at a multiple of 16 bytes
  bool is_reassigned = false;      // written other than by the node that makes it
  bool is_reference = false;       // see control.h
  bool is_kept = false;            // see Graph::Keep
  bool is_observed = false;        // through a reference, or by the next step of a loop
};

// A dispatch that an algorithm writes itself, such as a matrix product or a sort. It is opaque to
// fusion, so what it reads is materialised in memory, unless it is a line routine.
struct Routine {
  std::vector<Tensor> reads;
  std::vector<Tensor> writes;
  // Called when a plan is made, which may be never, or after the op's own function has returned.
  std::function<Dispatch(std::span<const Storage>)> make;
};

// An error that only the device can detect, such as an index out of range. The call fails if
// `report`, an integer of rank 0, is nonzero: at once on the CPU, and otherwise at the next wait.
// The call's new results are then marked as failed. The caller's arrays never are, even if the call
// writes to them.
struct Check {
  Tensor report;
  std::function<Error(int64_t reported)> describe;
};

// A rectangular part of a new array: its elements, and the coordinates of the first.
struct Piece {
  Tensor source;
  Dims start;
};

struct Node {
  enum class Kind : uint8_t {
    kMap,      // or a reduction, or a product
    kIota,     // no inputs
    kGather,   // the inputs are the offsets and the source
    kScatter,  // the inputs are the values, the offsets and the condition
    kJoin,     // the inputs are its pieces, which keep their own shapes
    kRoutine,  // this and the rest have no target, and their inputs are what they read
    kCheck,
    kControl,
  };

  Kind kind = Kind::kMap;
  Dims shape;                            // of the elements that it visits
  absl::InlinedVector<Input, 2> inputs;  // tensors are broadcast to `shape`
  // The target has `shape` too, with a stride of 0 along each reduced axis.
  Tensor target;
  ElementFunction function = nullptr;  // without one, the element is the first input
  int cost = 0;                        // roughly the instructions for each element
  std::optional<Reduction> reduction;
  uint32_t reduced_axes = 0;                        // a bit for each
  std::shared_ptr<const std::vector<Dims>> starts;  // of a join's pieces
  std::shared_ptr<const Routine> routine;
  std::shared_ptr<const Check> check;
  std::shared_ptr<const Control> control;
  const char* op = "";  // the name of what added it; lasts as long as the graph

  bool is_opaque() const { return kind >= Kind::kRoutine; }
  bool is_product() const { return reduction && function != nullptr; }
};

// For each factor of a product, the number of results along the axes on which the other does not
// depend: the rows and the columns of a matrix product.
std::array<int64_t, 2> SidesOf(const Layout& a, const Layout& b, uint32_t reduced_axes);
// So few rows hardly reuse the other factor, whose bytes then decide the time.
inline constexpr int64_t kFewRows = 8;

// Arithmetic on run-time floats, which the host does each time that the plan runs. It calls
// `on_complex` if that is set, and otherwise `function`.
struct ScalarStep {
  double (*function)(double, double);
  Scalar a;
  Scalar b;
  Complex (*on_complex)(Complex, Complex) = nullptr;
};

// One of the caller's arrays that shares memory with another, which matters only to a call that
// writes. Aliases are listed by address, so the later ones that an array overlaps are consecutive
// in the list. The array and those form its run.
struct Alias {
  int array;
  int repeats = -1;  // the earlier array that is the same as this one, if there is one
  int run_end = 0;   // unless it repeats one, the place in the list where its run ends
};

// Fails if it is read-only or may overlap itself.
void CheckWritable(const Tensor& target);

class Graph {
 public:
  Graph(const DeviceTraits& device, int float_count) : device_(device), float_count_(float_count) {}

  const DeviceTraits& device() const { return device_; }

  Tensor AddExternal(const View& view);
  // Gives repeated arrays one storage, and notes which others overlap. Nothing may have used them.
  void AddAliases(std::span<const Alias> aliases, std::span<Tensor> externals);
  // With unspecified contents.
  Tensor Temporary(DType dtype, Layout dense_layout);
  // A reference (control.h) for tensors with the dtype, shape and strides of `like`.
  Tensor Reference(const Tensor& like, bool is_aligned);

  // Broadcasts the inputs against each other. The result lies in memory as they do.
  Tensor Map(DType dtype, std::span<const Input> inputs, ElementFunction function, int cost);
  // A copy in a given dense layout.
  Tensor Copy(const Tensor& source, Layout dense_layout);
  // Has a temporary stored and never inlined, for an algorithm that depends on its layout.
  void Keep(const Tensor& temporary) { storages_[temporary.storage].is_kept = true; }
  // The reduced axes stay, with extent 1. None of them is empty.
  Tensor Reduce(DType dtype, const Input& input, uint32_t axes, Reduction reduction);
  // The sum of a * b along the axes, which stay with extent 1 in `dense_layout`. The factors have
  // one shape, which is not empty, and are converted to one dtype. That is float16, bfloat16 or a
  // type of at least 32 bits, and halves are multiplied and summed in float32.
  Tensor Product(DType dtype, const Input& a, const Input& b, uint32_t axes, Layout dense_layout);
  void Assign(const Tensor& target, const Tensor& source);
  // 0 to count - 1 in the default integer dtype. Kernels that use them need no memory for them.
  Tensor Iota(int64_t count);
  // An indexed load: each element is read `offsets` elements past the corresponding element of
  // `source`. The two are broadcast against each other, and every offset must stay in the storage.
  Tensor Gather(const Tensor& source, const Tensor& offsets);
  // An indexed store: where the condition holds, each value is written `offsets` elements past the
  // corresponding element of `target`. The other operands are broadcast to the target's shape. If
  // several values go to one address, any of them may be left there.
  void Scatter(const Tensor& target, const Tensor& offsets, const Input& values,
               const Operand& condition);
  // A new array made of pieces, which are not empty and cover it without overlapping. Fusion may
  // inline it, or store each piece with a kernel of its own. CanJoin must hold.
  Tensor Join(DType dtype, Layout dense_layout, std::span<const Piece> pieces);
  bool CanJoin(DType dtype, const Dims& shape, size_t piece_count) const;
  void Add(Routine routine);
  void Add(Check check);
  void Add(Control control);
  // Finds what each reference may name, once all nodes are there. Until then it overlaps anything.
  void ResolveReferences();
  // Records the step, and returns the run-time number that will hold its result.
  Scalar Fold(const ScalarStep& step);
  // Gives the nodes from `first` on the name of the op or kernel that added them, unless an op
  // within its regions has.
  void NameNodes(size_t first, const char* op);
  // For nodes that only served to tell the types of results.
  void ForgetNodes(size_t first = 0) { nodes_.resize(first); }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Storage>& storages() const { return storages_; }
  const std::vector<ScalarStep>& scalar_steps() const { return scalar_steps_; }
  // Whether two storages are the same, or share memory.
  bool Overlap(int a, int b) const;
  // Whether another of the caller's arrays shares memory with this one.
  bool IsAliased(int storage) const;
  // The representative of the storage's alias set: the storages linked to it by chains of overlaps.
  int AliasSetOf(int storage) const;

 private:
  // A storage's run in the list of aliases (see Alias). It is empty if the storage has no alias.
  struct AliasRun {
    int begin = 0;
    int end = 0;
    int alias_set = -1;
  };

  Tensor AddElementwise(Node node, DType dtype);
  void AddCopy(const Tensor& target, const Tensor& source);
  void AddOpaque(Node node, std::span<const Tensor> reads);

  const DeviceTraits& device_;
  int float_count_;
  std::vector<Node> nodes_;
  std::vector<Storage> storages_;
  std::vector<ScalarStep> scalar_steps_;
  std::vector<AliasRun> alias_runs_;  // by external storage, or empty if none overlap
  bool has_control_ = false;
  std::shared_ptr<const ReferenceAliases> reference_aliases_;
};

// Whether two tensors may share memory.
bool MayOverlap(const Graph& graph, const Tensor& a, const Tensor& b);

// The real (0) or imaginary (1) parts of a complex tensor, as a view.
Tensor PartView(Tensor z, int part);

// Text for dumps. Different scalars print differently.
std::string ToText(const Scalar& scalar);
std::string ToText(const Node& node);
std::string ToText(const Graph& graph, std::span<const Operand> results);

}  // namespace sw
