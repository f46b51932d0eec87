#include "core/language/syntax/expression_parser.h"

#include <algorithm>
#include <array>

namespace sw::language {
namespace {

using Kind = Expression::Kind;

struct Operator {
  std::string_view symbol;
  std::string_view op;
  int precedence = 0;
};

constexpr auto kBinary = std::to_array<Operator>({
    {"|", "bitwise_or", 1},
    {"^", "bitwise_xor", 2},
    {"&", "bitwise_and", 3},
    {"<<", "bitwise_left_shift", 4},
    {">>", "bitwise_right_shift", 4},
    {"+", "add", 5},
    {"-", "subtract", 5},
    {"*", "multiply", 6},
    {"/", "divide", 6},
    {"//", "floor_divide", 6},
    {"%", "remainder", 6},
    {"**", "pow"},  // binds to the right, so ParseUnary reads it
});
constexpr auto kUnary =
    std::to_array<Operator>({{"-", "negative"}, {"+", "positive"}, {"~", "bitwise_invert"}});
constexpr auto kComparisons = std::to_array<Operator>({{"<", "less"},
                                                       {"<=", "less_equal"},
                                                       {">", "greater"},
                                                       {">=", "greater_equal"},
                                                       {"==", "equal"},
                                                       {"!=", "not_equal"}});

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"False", "None", "True", "and", "as", "break", "continue", "def", "elif", "else", "for", "if",
     "import", "in", "not", "or", "pass", "return", "while"});
constexpr auto kForeignKeywords = std::to_array<std::string_view>(
    {"...", "assert", "async", "await", "class", "del", "except", "finally", "from", "global", "is",
     "lambda", "nonlocal", "raise", "try", "with", "yield"});

const Operator* Find(std::span<const Operator> table, std::string_view symbol) {
  const auto found = std::ranges::find(table, symbol, &Operator::symbol);
  return found == table.end() ? nullptr : &*found;
}

Scalar ToScalar(uint64_t value) {
  return value > MaxOf(DType::kInt64) ? Scalar(value) : Scalar(static_cast<int64_t>(value));
}
Scalar ToScalar(double value) { return value; }
Scalar ToScalar(Complex value) { return value; }

std::string Describe(const Token& token) {
  switch (token.kind) {
    case Token::Kind::kNumber: return "a number";
    case Token::Kind::kString: return "a string";
    case Token::Kind::kNewline: return "the end of the line";
    case Token::Kind::kIndent: return "an indented line";
    case Token::Kind::kDedent: return "the end of the block";
    case Token::Kind::kEnd: return "the end of the source";
    default: return absl::StrCat("'", token.text, "'");
  }
}

}  // namespace

ExpressionParser::Level::Level(ExpressionParser& parser) : parser_(parser) {
  if (++parser.nesting_ > kMostNesting) {
    parser.files_.Refuse(parser.Peek().at, "nesting exceeds the limit of ", kMostNesting);
  }
}

const Token& ExpressionParser::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::Next() {
  const Token& token = Peek();
  ++position_;
  return token;
}

bool ExpressionParser::Accept(std::string_view text) {
  if (!Sees(text)) return false;
  Next();
  return true;
}

bool ExpressionParser::Accept(Token::Kind kind) {
  if (Peek().kind != kind) return false;
  Next();
  return true;
}

void ExpressionParser::Expect(std::string_view text) {
  if (!Accept(text)) Unexpected(absl::StrCat("'", text, "'"));
}

std::string ExpressionParser::ExpectName() {
  if (Peek().kind != Token::Kind::kName || std::ranges::count(kKeywords, Peek().text) > 0 ||
      std::ranges::count(kForeignKeywords, Peek().text) > 0) {
    Unexpected("a name");
  }
  return std::string(Next().text);
}

void ExpressionParser::Unexpected(std::string_view wanted) const {
  if (std::ranges::count(kForeignKeywords, Peek().text) > 0) {
    files_.Refuse(Peek().at, Describe(Peek()), " is not part of the kernel language");
  }
  files_.Refuse(Peek().at, "expected ", wanted, ", not ", Describe(Peek()));
}

void ExpressionParser::BeginFunction(const Definition& function) {
  is_in_function_ = true;
  for (const Definition::Parameter& parameter : function.parameters) {
    if (!variables_.try_emplace(parameter.name, static_cast<int>(variables_.size())).second) {
      files_.Refuse(function.at, "two parameters are called '", parameter.name, "'");
    }
  }
}

int ExpressionParser::EndFunction() {
  is_in_function_ = false;
  return static_cast<int>(std::exchange(variables_, {}).size());
}

Expression ExpressionParser::Make(Kind kind, Location at, std::string_view name) const {
  return {kind, at, std::string(name)};
}

void ExpressionParser::Attach(Expression& parent, Expression operand) const {
  parent.depth = std::max(parent.depth, operand.depth + 1);
  if (parent.depth > kMostNesting) {
    files_.Refuse(parent.at, "nesting exceeds the limit of ", kMostNesting);
  }
  parent.operands.push_back(std::move(operand));
}

Expression ExpressionParser::Wrap(Kind kind, Location at, Expression operand,
                                  std::string_view name) const {
  Expression parent = Make(kind, at, name);
  Attach(parent, std::move(operand));
  return parent;
}

bool ExpressionParser::SeesEndOfList() const {
  return Sees(")") || Sees("]") || Sees("=") || Sees(";") || Peek().kind == Token::Kind::kNewline;
}

Expression ExpressionParser::ParseList(Expression (ExpressionParser::*parse_item)()) {
  const Location at = Peek().at;
  Expression first = (this->*parse_item)();
  if (!Sees(",")) return first;
  Expression tuple = Wrap(Kind::kTuple, at, std::move(first));
  while (Accept(",") && !SeesEndOfList()) Attach(tuple, (this->*parse_item)());
  return tuple;
}

Expression ExpressionParser::ParseExpressions() {
  return ParseList(&ExpressionParser::ParseExpression);
}

std::optional<Expression> ExpressionParser::TryParseUpdate() {
  const std::string_view symbol = Peek().text;
  const Operator* found =
      symbol.ends_with('=') ? Find(kBinary, symbol.substr(0, symbol.size() - 1)) : nullptr;
  if (found == nullptr) return std::nullopt;
  const Location at = Next().at;
  return Wrap(Kind::kOperation, at, ParseExpression(), found->op);
}

Expression ExpressionParser::ParseExpression() {
  const Level level(*this);
  Expression value = ParseLogical(Kind::kOr);
  if (!Sees("if")) return value;
  Expression choice = Make(Kind::kConditional, Next().at);
  Attach(choice, ParseLogical(Kind::kOr));
  Attach(choice, std::move(value));
  Expect("else");
  Attach(choice, ParseExpression());
  return choice;
}

Expression ExpressionParser::ParseLogical(Kind kind) {
  const auto parse_operand = [&] {
    return kind == Kind::kOr ? ParseLogical(Kind::kAnd) : ParseNot();
  };
  Expression left = parse_operand();
  while (Sees(kind == Kind::kOr ? "or" : "and")) {
    left = Wrap(kind, Next().at, std::move(left));
    Attach(left, parse_operand());
  }
  return left;
}

Expression ExpressionParser::ParseNot() {
  if (!Sees("not")) return ParseComparison();
  const Level level(*this);
  const Location at = Next().at;
  return Wrap(Kind::kNot, at, ParseNot());
}

Expression ExpressionParser::ParseComparison() {
  Expression first = ParseBinary(1);
  if (Find(kComparisons, Peek().text) == nullptr) return first;
  Expression chain = Wrap(Kind::kComparison, Peek().at, std::move(first));
  while (const Operator* found = Find(kComparisons, Peek().text)) {
    const Location at = Next().at;
    Attach(chain, Wrap(Kind::kOperation, at, ParseBinary(1), found->op));
  }
  return chain;
}

Expression ExpressionParser::ParseBinary(int lowest_precedence) {
  Expression left = ParseUnary();
  while (const Operator* found = Find(kBinary, Peek().text)) {
    if (found->precedence < lowest_precedence) break;
    left = Wrap(Kind::kOperation, Next().at, std::move(left), found->op);
    Attach(left, ParseBinary(found->precedence + 1));
  }
  return left;
}

Expression ExpressionParser::ParseUnary() {
  if (const Operator* found = Find(kUnary, Peek().text)) {
    const Level level(*this);
    const Location at = Next().at;
    return Wrap(Kind::kOperation, at, ParseUnary(), found->op);
  }
  Expression base = ParsePostfix();
  if (!Sees("**")) return base;
  const Level level(*this);
  Expression power = Wrap(Kind::kOperation, Next().at, std::move(base), "pow");
  Attach(power, ParseUnary());
  return power;
}

Expression ExpressionParser::ParsePostfix() {
  const Location at = Peek().at;
  Expression value = ParseAtom();
  while (true) {
    if (Accept(".")) {
      value = Wrap(Kind::kAttribute, at, std::move(value), ExpectName());
    } else if (Accept("[")) {
      value = Wrap(Kind::kSubscript, at, std::move(value));
      Attach(value, ParseList(&ExpressionParser::ParseIndex));
      Expect("]");
    } else if (Accept("(")) {
      value = Wrap(Kind::kCall, at, std::move(value));
      ParseArguments(value);
    } else {
      return value;
    }
  }
}

Expression ExpressionParser::ParseIndex() {
  const Location at = Peek().at;
  const auto parse_part = [&] {
    return Sees(":") || Sees(",") || Sees("]") ? Make(Kind::kNone, at) : ParseExpression();
  };
  Expression first = Sees(":") ? Make(Kind::kNone, at) : ParseExpression();
  if (!Accept(":")) return first;
  Expression slice = Wrap(Kind::kSlice, at, std::move(first));
  Attach(slice, parse_part());
  Attach(slice, Accept(":") ? parse_part() : Make(Kind::kNone, at));
  return slice;
}

void ExpressionParser::ParseArguments(Expression& call) {
  while (!Sees(")")) {
    if (Peek(1).text == "=") {
      const Location at = Peek().at;
      const std::string name = ExpectName();
      Next();
      Attach(call, Wrap(Kind::kKeyword, at, ParseExpression(), name));
    } else if (call.operands.back().kind == Kind::kKeyword) {
      files_.Refuse(Peek().at, "a positional argument follows a keyword argument");
    } else {
      Attach(call, ParseExpression());
    }
    if (!Accept(",")) break;
  }
  Expect(")");
}

Expression ExpressionParser::ParseAtom() {
  const Token& token = Peek();
  Expression atom = Make(Kind::kLiteral, token.at);
  if (Accept(Token::Kind::kNumber)) {
    atom.literal = std::visit([](auto number) { return ToScalar(number); }, token.number);
  } else if (Accept("True") || Accept("False")) {
    atom.literal = token.text == "True";
  } else if (Accept("None")) {
    atom.kind = Kind::kNone;
  } else if (token.kind == Token::Kind::kString) {
    while (Accept(Token::Kind::kString)) atom.kind = Kind::kString;
  } else if (Accept("(")) {
    atom = Sees(")") ? Make(Kind::kTuple, token.at) : ParseExpressions();
    Expect(")");
  } else if (Sees("[")) {
    files_.Refuse(token.at, "a kernel has no lists; use a tuple or sw.private_array");
  } else {
    atom = ParseName();
  }
  return atom;
}

Expression ExpressionParser::ParseName() {
  if (Peek().kind != Token::Kind::kName) Unexpected("an expression");
  Expression name = Make(Kind::kName, Peek().at);
  name.name = ExpectName();
  if (!is_in_function_) return name;
  name.variable = variables_.try_emplace(name.name, variables_.size()).first->second;
  if (name.variable >= kMostNames) {
    files_.Refuse(name.at, "a function may use at most ", kMostNames, " names");
  }
  return name;
}

}  // namespace sw::language
