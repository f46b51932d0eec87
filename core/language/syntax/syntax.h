// The abstract syntax tree of a user kernel, whose source is a subset of Python.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/compiler/graph/graph.h"
#include "core/language/syntax/source.h"

namespace sw::language {

struct Expression {
  enum class Kind : uint8_t {
    kNone,  // also a part of a slice that is left out
    kLiteral,
    kString,
    kName,
    kAttribute,  // `name` of its operand
    kTuple,
    kSubscript,  // of the first operand, by the second
    kSlice,      // start, stop and step
    kCall,       // of the first operand
    kKeyword,    // an argument called `name`
    kOperation,  // `name` is that of an op
    kNot,
    kAnd,
    kOr,
    kComparison,   // the first operand, and for each link a kOperation that holds the next
    kConditional,  // the condition and the two values
  };

  Kind kind = Kind::kNone;
  Location at;
  std::string name;
  std::vector<Expression> operands;
  Scalar literal;
  int variable = -1;  // numbers a name within its function
  int depth = 1;
};

struct Statement;

// A summary of what some statements may do: the variables they assign and the jumps they take.
struct Effects {
  void Include(const Effects& other) {
    assigned.insert(other.assigned.begin(), other.assigned.end());
    leaves_iteration = leaves_iteration || other.leaves_iteration;
    returns = returns || other.returns;
  }

  std::set<int> assigned;
  bool leaves_iteration = false;  // by break or continue
  bool returns = false;
  bool always_jumps = false;
};

struct Block {
  std::vector<Statement> statements;
  Effects effects;
};

struct Statement {
  enum class Kind : uint8_t {
    kEvaluate,
    kAssign,
    kUpdate,  // the value is a kOperation that holds the right-hand side
    kIf,
    kWhile,
    kFor,
    kBreak,
    kContinue,
    kReturn,
  };

  Kind kind;
  Location at;
  Expression value;
  std::vector<Expression> targets;
  Block body;
  Block otherwise;
  Effects effects;
};

struct Definition {
  struct Parameter {
    std::string name;
    std::optional<Expression> default_value;
  };

  std::string name;
  Location at;
  std::vector<Parameter> parameters;  // the first variables
  int variable_count = 0;             // counts every name that it mentions
  Block body;

  bool IsLocal(int variable) const {
    return std::cmp_less(variable, parameters.size()) || body.effects.assigned.contains(variable);
  }
};

struct Module {
  Files files;
  std::map<std::string, Definition, std::less<>> functions;
  std::map<std::string, Expression, std::less<>> constants;
  std::string last_function;
};

// Fails with the line and column of the first syntax error.
Module Parse(std::string_view source);

}  // namespace sw::language
