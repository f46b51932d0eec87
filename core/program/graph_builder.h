// Turns a program into a graph for one set of sizes and layouts. Sizes become plain integers here,
// so no op and no later pass knows of them. With the size 4 and a row-major argument:
//
//   %2: size = subtract(%0, 1)
//   %3 = view.slice(%1, 0, 0, %2, 1)     ->   s1:float32[3:1] = map exp(s0:float32[3:1])
//   %4 = exp(%3)
#pragma once

#include "core/program/dynamic_view.h"
#include "core/program/program.h"

namespace sw::program {

class GraphBuilder {
 public:
  // The program may grow while the builder lives. For `wants_only_types`, see OpCall.
  GraphBuilder(const Program& program, Graph& graph, bool wants_only_types = false);

  // What a value is in the graph. A dynamic view is given as it is at index 0, which serves to tell
  // its type and what memory it shares.
  const Operand& operator[](ValueId value) const { return values_[value].operand; }
  void Define(ValueId value, Operand operand);
  // For a parameter that is a number.
  void DefineNumber(const Parameter& parameter, DimSpan sizes);

  // Adds the instruction's nodes, and returns its results without defining them.
  PlacedValues Build(const Instruction& instruction);
  void Add(std::span<const Instruction> instructions);
  // The program's outputs, once all of it is added.
  std::vector<Operand> Outputs();

 private:
  std::vector<Operand> AddRegion(const Region& region, std::span<const Operand> arguments);
  PlacedValues BuildAsTraced(const Instruction& instruction);

  const Program& program_;
  Graph& graph_;
  bool wants_only_types_;
  DynamicViews views_{graph_};
  std::vector<Placed> values_;
};

// The traced body has relied on the number of each op's results and on their ranks, which other
// sizes may change.
void CheckResultCount(const Instruction& instruction, size_t count);
void CheckRank(const Value& traced, DimSpan shape);

// Adds the whole program, and returns its outputs. `externals` begins with the tensors of the array
// arguments, and then those of the captured arrays.
std::vector<Operand> AddToGraph(const Program& program, Graph& graph,
                                std::span<const Tensor> externals, DimSpan sizes);

}  // namespace sw::program
