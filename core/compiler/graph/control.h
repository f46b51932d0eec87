// Control flow in a graph. The list of nodes stays flat: markers enclose the nodes that repeat or
// are skipped, and no pass moves work across one. `fori_loop(0, 9, lambda i, x: x * i, x)` is:
//
//   bind s1 = s0
//   for f0 in range(0, 9)
//   s2 = map fori_loop(f0)
//   s3 = map multiply(s1, s2)
//   bind s1 = s3
//   end
//   return s1
//
// The state lives in references, here s1. A reference is a storage with no memory of its own, which
// names that of whatever was last bound to it, as a Python variable does. So a step copies nothing,
// and a write to the state reaches the array that it would reach in the plain loop.
#pragma once

#include <optional>
#include <vector>

#include "core/compiler/graph/graph.h"

namespace sw {

struct Control {
  //   for ... end        loop ... while ... end        if ... else ... end
  enum class Kind : uint8_t { kBind, kFor, kLoop, kWhile, kIf, kElse, kEnd };

  struct Binding {
    Tensor reference;
    Tensor source;  // has the reference's strides
    // Whether the source is made within the construct, and so has no other name that outlives it.
    bool is_fresh = false;
    // Set if the source is only a copy of this tensor, whose strides do not suit the reference. The
    // run fails where a write would tell the two apart.
    std::optional<Tensor> original;
  };

  // For the copy that SafeToRead has made: what can be bound instead, unless it overlaps a target.
  struct Precaution {
    Tensor input;
    std::vector<Tensor> targets;
  };

  bool opens() const { return kind == Kind::kFor || kind == Kind::kLoop || kind == Kind::kIf; }

  Kind kind;
  // What the host reads: the bounds of kFor, or the bool of kWhile and kIf. A kBind of one source
  // may have a number of elements by which to move it.
  std::vector<Operand> operands;
  std::vector<Binding> bindings;  // of kBind, which makes them all at once
  RuntimeFloat counter{};         // of kFor
  int first_storage = 0;          // if it opens a construct: the first that is made within
  std::optional<Precaution> precaution;
};

// The input, or a copy of it if it may overlap one of the targets that a routine writes. What a
// reference overlaps is only known later, when a copy that has turned out to be needless is
// dropped.
Tensor SafeToRead(Graph& graph, const Tensor& input, std::vector<Tensor> targets);
bool MayOverlapAny(const Graph& graph, const Tensor& input, std::span<const Tensor> targets);

// The layout as a reference has it: its offset counts from its lowest element.
Layout FromLowest(Layout layout);

// A new run-time float, for a kFor to count in.
RuntimeFloat ReserveCounter(Graph& graph);
// The value of a bool or an integer whose bytes were copied to the low end of a zero.
double IntegerAsDouble(uint64_t bits, DType dtype);
// The counter is a run-time float that kernels take in the default integer dtype. Fails unless the
// bound is an integer that both can hold.
void CheckBound(double bound, const DeviceTraits& device);

// As in "for f0 in range(0, 9)".
std::string ToText(const Control& control);

}  // namespace sw
