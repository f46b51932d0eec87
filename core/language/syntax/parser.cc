// Reads the statements and definitions of a module.

#include "core/language/syntax/expression_parser.h"

namespace sw::language {
namespace {

using Kind = Statement::Kind;

void Append(Block& block, Statement statement) {
  block.effects.Include(statement.effects);
  block.effects.always_jumps = block.effects.always_jumps || statement.effects.always_jumps;
  block.statements.push_back(std::move(statement));
}

class Parser : ExpressionParser {
 public:
  Parser(std::string_view source, Module& module)
      : ExpressionParser(source, module.files), module_(module) {}

  void Run() {
    while (Peek().kind != Token::Kind::kEnd) {
      if (Sees("def")) {
        ParseDefinition();
        continue;
      }
      if (Accept("@") || Peek().kind == Token::Kind::kString) {
        ParseExpression();
      } else if (Sees("import")) {
        ParseImport();
      } else {
        ParseConstant();
      }
      ExpectEndOfLine();
    }
  }

 private:
  void ExpectEndOfLine() {
    if (!Accept(Token::Kind::kNewline)) Unexpected("the end of the line");
  }

  // These change nothing, but let a file be both Python and kernel source.
  void ParseImport() {
    const Location at = Next().at;
    if (!Accept("math") && !(Accept("stridewise") && Accept("as") && Accept("sw"))) {
      files().Refuse(at, "the only imports are 'import math' and 'import stridewise as sw'");
    }
  }

  std::string ExpectNewName() {
    const Location at = Peek().at;
    std::string name = ExpectName();
    if (module_.functions.contains(name) || module_.constants.contains(name)) {
      files().Refuse(at, "'", name, "' is defined twice");
    }
    return name;
  }

  void ParseConstant() {
    if (Peek(1).text != "=" && Peek(1).text != ":") Unexpected("a function or a constant");
    const std::string name = ExpectNewName();
    if (Accept(":")) ParseExpression();
    Expect("=");
    module_.constants[name] = ParseExpressions();
  }

  void ParseDefinition() {
    Definition function{.at = Next().at};
    function.name = ExpectNewName();
    ParseParameters(function);
    if (Accept("->")) ParseExpression();
    BeginFunction(function);
    function.body = ParseBlock();
    function.variable_count = EndFunction();
    module_.last_function = function.name;
    module_.functions[module_.last_function] = std::move(function);
  }

  // Annotations are read and ignored.
  void ParseParameters(Definition& function) {
    Expect("(");
    while (!Sees(")")) {
      if (function.parameters.size() == kMostNames) {
        files().Refuse(Peek().at, "a function may use at most ", kMostNames, " names");
      }
      if (!Accept("/")) {
        Definition::Parameter& parameter = function.parameters.emplace_back();
        parameter.name = ExpectName();
        if (Accept(":")) ParseExpression();
        if (Accept("=")) parameter.default_value = ParseExpression();
      }
      if (!Accept(",")) break;
    }
    Expect(")");
  }

  Block ParseBlock() {
    const Level level(*this);
    Expect(":");
    Block block;
    if (!Accept(Token::Kind::kNewline)) {
      ParseLine(block);
      return block;
    }
    if (!Accept(Token::Kind::kIndent)) Unexpected("an indented block");
    while (!Accept(Token::Kind::kDedent)) {
      if (Sees("if")) {
        Append(block, ParseIf());
      } else if (Sees("while") || Sees("for")) {
        Append(block, ParseLoop());
      } else {
        ParseLine(block);
      }
    }
    return block;
  }

  Statement ParseIf() {
    Statement statement{Kind::kIf, Next().at, ParseExpression()};
    statement.body = ParseBlock();
    if (Sees("elif")) {
      const Level level(*this);
      Append(statement.otherwise, ParseIf());
    } else if (Accept("else")) {
      statement.otherwise = ParseBlock();
    }
    statement.effects.Include(statement.body.effects);
    statement.effects.Include(statement.otherwise.effects);
    statement.effects.always_jumps =
        statement.body.effects.always_jumps && statement.otherwise.effects.always_jumps;
    return statement;
  }

  Statement ParseLoop() {
    Statement statement{Sees("for") ? Kind::kFor : Kind::kWhile, Next().at};
    if (statement.kind == Kind::kFor) {
      if (Peek(1).text != "in") files().Refuse(Peek().at, "expected one name and then 'in'");
      AddTarget(statement, ParseExpression());
      Next();
    }
    statement.value = ParseExpression();
    ++open_loops_;
    statement.body = ParseBlock();
    --open_loops_;
    if (Sees("else")) files().Refuse(Peek().at, "a loop in a kernel cannot have an 'else'");
    statement.effects.Include(statement.body.effects);
    statement.effects.leaves_iteration = false;
    return statement;
  }

  void ParseLine(Block& block) {
    do {
      if (!Accept("pass")) Append(block, ParseSimpleStatement());
    } while (Accept(";") && Peek().kind != Token::Kind::kNewline);
    ExpectEndOfLine();
  }

  Statement ParseSimpleStatement() {
    if (Sees("break") || Sees("continue") || Sees("return")) return ParseJump();
    if (Sees("def")) files().Refuse(Peek().at, "define helper functions outside other functions");
    Statement statement{Kind::kEvaluate, Peek().at, ParseExpressions()};
    if (std::optional<Expression> update = TryParseUpdate()) {
      if (statement.value.kind == Expression::Kind::kTuple) {
        files().Refuse(statement.at, "an augmented assignment has one target");
      }
      statement.kind = Kind::kUpdate;
      AddTarget(statement, std::exchange(statement.value, *std::move(update)));
      return statement;
    }
    if (Sees(":")) {
      files().Refuse(Peek().at, "a variable takes no annotation; cast its first value instead");
    }
    while (Accept("=")) {
      statement.kind = Kind::kAssign;
      AddTarget(statement, std::exchange(statement.value, ParseExpressions()));
    }
    return statement;
  }

  Statement ParseJump() {
    const Token& word = Next();
    Statement statement{word.text == "break" ? Kind::kBreak : Kind::kContinue, word.at};
    if (word.text == "return") {
      statement.kind = Kind::kReturn;
      if (!Sees(";") && Peek().kind != Token::Kind::kNewline) statement.value = ParseExpressions();
    } else if (open_loops_ == 0) {
      files().Refuse(word.at, "'", word.text, "' is outside any loop");
    }
    statement.effects.returns = statement.kind == Kind::kReturn;
    statement.effects.leaves_iteration = !statement.effects.returns;
    statement.effects.always_jumps = true;
    return statement;
  }

  void AddTarget(Statement& statement, Expression target) const {
    NoteAssigned(target, statement.effects);
    statement.targets.push_back(std::move(target));
  }

  void NoteAssigned(const Expression& target, Effects& effects) const {
    if (target.kind == Expression::Kind::kName) {
      effects.assigned.insert(target.variable);
    } else if (target.kind == Expression::Kind::kTuple) {
      for (const Expression& item : target.operands) NoteAssigned(item, effects);
    } else if (target.kind != Expression::Kind::kSubscript) {
      files().Refuse(target.at, "only a name or an element of an array can be assigned");
    }
  }

  Module& module_;
  int open_loops_ = 0;
};

}  // namespace

Module Parse(std::string_view source) {
  Module module;
  Parser(source, module).Run();
  return module;
}

}  // namespace sw::language
