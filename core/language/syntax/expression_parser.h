// The recursive-descent parser for expressions, and the token stream that the parser of statements
// (parser.cc) shares with it.
#pragma once

#include "core/language/syntax/lexer.h"
#include "core/language/syntax/syntax.h"

namespace sw::language {

class ExpressionParser {
 protected:
  // Counts a level of nesting while it lives.
  class Level {
   public:
    explicit Level(ExpressionParser& parser);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --parser_.nesting_; }

   private:
    ExpressionParser& parser_;
  };

  ExpressionParser(std::string_view source, Files& files)
      : files_(files), tokens_(Tokenize(source, files)) {}

  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  bool Sees(std::string_view text) const { return Peek().text == text; }
  bool Accept(std::string_view text);
  bool Accept(Token::Kind kind);
  void Expect(std::string_view text);
  std::string ExpectName();
  [[noreturn]] void Unexpected(std::string_view wanted) const;
  const Files& files() const { return files_; }

  Expression ParseExpression();
  // A tuple if there is a comma.
  Expression ParseExpressions();
  // For an augmented assignment, its op applied to the right-hand side.
  std::optional<Expression> TryParseUpdate();

  // Between these two calls, each distinct name gets a variable number. EndFunction returns how
  // many there were.
  void BeginFunction(const Definition& function);
  int EndFunction();

 private:
  Expression Make(Expression::Kind kind, Location at, std::string_view name = {}) const;
  void Attach(Expression& parent, Expression operand) const;
  Expression Wrap(Expression::Kind kind, Location at, Expression operand,
                  std::string_view name = {}) const;
  bool SeesEndOfList() const;
  Expression ParseList(Expression (ExpressionParser::*parse_item)());

  Expression ParseLogical(Expression::Kind kind);
  Expression ParseNot();
  Expression ParseComparison();
  Expression ParseBinary(int lowest_precedence);
  Expression ParseUnary();
  Expression ParsePostfix();
  Expression ParseIndex();
  void ParseArguments(Expression& call);
  Expression ParseAtom();
  Expression ParseName();

  const Files& files_;
  const std::vector<Token> tokens_;
  size_t position_ = 0;
  int nesting_ = 0;
  bool is_in_function_ = false;
  std::map<std::string, int> variables_;
};

}  // namespace sw::language
