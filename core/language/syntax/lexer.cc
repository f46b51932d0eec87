#include "core/language/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace sw::language {
namespace {

using Kind = Token::Kind;

constexpr size_t kLongestName = 256;
constexpr int kHighestLine = 1 << 30;

// Each comes before those that it begins with.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=", "-=",
     "*=",  "/=",  "%=",  "&=",  "|=",  "^=", "->", "+",  "-",  "*",  "/",  "%",  "&",  "|",  "^",
     "~",   "<",   ">",   "=",   "(",   ")",  "[",  "]",  ",",  ":",  ";",  ".",  "@"});

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
}

class Lexer {
 public:
  Lexer(std::string_view source, Files& files) : rest_(source), files_(files) {
    absl::ConsumePrefix(&rest_, "\xEF\xBB\xBF");
  }

  std::vector<Token> Run() && {
    while (!rest_.empty()) ReadLine();
    CloseBlocks();
    Add(Kind::kEnd);
    return std::move(tokens_);
  }

 private:
  char Peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
  void Add(Kind kind) { tokens_.push_back({kind, at_}); }

  std::string_view Take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    for (const char c : taken) {
      if (c == '\n') {
        at_ = {at_.file, at_.line + 1, 1};
      } else if ((static_cast<uint8_t>(c) & 0xC0) != 0x80) {
        ++at_.column;
      }
    }
    return taken;
  }

  void SkipBlanksAndComment() {
    Take(rest_.find_first_not_of(" \t\r\f"));
    if (Peek() == '#') Take(rest_.find('\n'));
  }

  void ReadLine() {
    if (TryDirective()) return;
    int indentation = 0;
    for (const char c : Take(rest_.find_first_not_of(" \t"))) {
      indentation += c == '\t' ? 8 - (indentation % 8) : 1;
    }
    SkipBlanksAndComment();
    if (!rest_.empty() && Peek() != '\n') {
      Indent(indentation);
      ReadTokens();
    }
    Take(1);
  }

  // `#line 12 "name"` numbers the next line, which starts afresh at any indentation.
  bool TryDirective() {
    if (!rest_.starts_with("#line ")) return false;
    const size_t end = std::min(rest_.find('\n'), rest_.size());
    const std::string_view text = absl::StripAsciiWhitespace(rest_.substr(5, end - 5));
    const size_t quote = text.find('"');
    int line = 0;
    if (quote == std::string_view::npos || quote + 1 == text.size() || text.back() != '"' ||
        !absl::SimpleAtoi(text.substr(0, quote), &line) || line < 1 || line > kHighestLine) {
      return false;
    }
    CloseBlocks();
    files_.names.emplace_back(text.substr(quote + 1, text.size() - quote - 2));
    Take(end + 1);
    at_ = {static_cast<int>(files_.names.size()) - 1, line, 1};
    return true;
  }

  void Indent(int indentation) {
    if (levels_.empty() || indentation > levels_.back()) {
      if (!levels_.empty()) Add(Kind::kIndent);
      levels_.push_back(indentation);
    }
    for (; levels_.size() > 1 && indentation < levels_.back(); levels_.pop_back()) {
      Add(Kind::kDedent);
    }
    if (indentation != levels_.back()) {
      files_.Refuse(at_, "the indentation matches that of no enclosing block");
    }
  }

  void CloseBlocks() {
    for (size_t level = 1; level < levels_.size(); ++level) Add(Kind::kDedent);
    levels_.clear();
  }

  // Up to the end of the logical line.
  void ReadTokens() {
    for (SkipBlanksAndComment(); !rest_.empty(); SkipBlanksAndComment()) {
      if (Peek() == '\n' && brackets_.empty()) break;
      if (Peek() == '\n' || rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n")) {
        Take(rest_.find('\n') + 1);
      } else if (absl::ascii_isdigit(Peek()) || (Peek() == '.' && absl::ascii_isdigit(Peek(1)))) {
        ReadNumber();
      } else if (IsQuote(Peek()) || (absl::ascii_tolower(Peek()) == 'r' && IsQuote(Peek(1)))) {
        ReadString();
      } else if (IsNameCharacter(Peek())) {
        ReadName();
      } else {
        ReadSymbol();
      }
    }
    if (!brackets_.empty()) files_.Refuse(brackets_.back(), "this bracket is never closed");
    Add(Kind::kNewline);
  }

  static bool IsQuote(char c) { return c == '"' || c == '\''; }

  void ReadName() {
    const size_t length = std::ranges::find_if_not(rest_, IsNameCharacter) - rest_.begin();
    if (length > kLongestName) files_.Refuse(at_, "a name exceeds ", kLongestName, " bytes");
    Add(Kind::kName);
    tokens_.back().text = Take(length);
  }

  void ReadSymbol() {
    const auto* symbol = std::ranges::find_if(
        kSymbols, [&](std::string_view candidate) { return rest_.starts_with(candidate); });
    if (symbol == kSymbols.end()) {
      if (absl::ascii_isgraph(Peek())) {
        files_.Refuse(at_, "'", rest_.substr(0, 1), "' is not part of the kernel language");
      }
      files_.Refuse(at_, "unexpected control character");
    }
    if (*symbol == "(" || *symbol == "[") brackets_.push_back(at_);
    if ((*symbol == ")" || *symbol == "]") && !brackets_.empty()) brackets_.pop_back();
    Add(Kind::kSymbol);
    tokens_.back().text = Take(symbol->size());
  }

  // Strings serve only as documentation, so their contents are not kept.
  void ReadString() {
    Add(Kind::kString);
    if (!IsQuote(Peek())) Take(1);
    const std::string_view quotes = Take(Peek(1) == Peek() && Peek(2) == Peek() ? 3 : 1);
    while (!rest_.starts_with(quotes)) {
      if (rest_.empty() || (Peek() == '\n' && quotes.size() == 1)) {
        files_.Refuse(tokens_.back().at, "this string is never closed");
      }
      Take(Peek() == '\\' ? 2 : 1);
    }
    Take(quotes.size());
  }

  void ReadNumber() {
    const char prefix = Peek() == '0' ? absl::ascii_tolower(Peek(1)) : '\0';
    const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
    size_t length = 1;
    while (IsNameCharacter(Peek(length)) || Peek(length) == '.' ||
           (base == 10 && absl::ascii_tolower(Peek(length - 1)) == 'e' &&
            (Peek(length) == '+' || Peek(length) == '-'))) {
      ++length;
    }
    Add(Kind::kNumber);
    std::string digits = absl::AsciiStrToLower(Take(length));
    std::erase(digits, '_');
    if (base == 10 && digits.find_first_of(".ej") != std::string::npos) {
      ParseFloat(digits, tokens_.back());
    } else {
      ParseInteger(std::string_view(digits).substr(base == 10 ? 0 : 2), base, tokens_.back());
    }
  }

  void ParseFloat(std::string_view digits, Token& token) const {
    const bool is_imaginary = absl::ConsumeSuffix(&digits, "j");
    double value = 0;
    if (!absl::SimpleAtod(digits, &value)) files_.Refuse(token.at, "malformed number");
    token.number = value;
    if (is_imaginary) token.number = Complex{0, value};
  }

  void ParseInteger(std::string_view digits, int base, Token& token) const {
    uint64_t value = 0;
    const char* end = std::to_address(digits.end());
    const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, value, base);
    if (error == std::errc::result_out_of_range) {
      files_.Refuse(token.at, "this integer does not fit 64 bits");
    }
    if (error != std::errc() || stop != end || (base == 10 && digits[0] == '0' && value != 0)) {
      files_.Refuse(token.at, "malformed number");
    }
    token.number = value;
  }

  std::string_view rest_;
  Files& files_;
  Location at_;
  std::vector<int> levels_;  // the indentation of each open block, the outermost included
  std::vector<Location> brackets_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view source, Files& files) {
  if (source.size() > kMostSourceBytes) {
    Fail(SW_INVALID_ARGUMENT, "the source has ", source.size(), " bytes, and the limit is ",
         kMostSourceBytes);
  }
  return Lexer(source, files).Run();
}

}  // namespace sw::language
