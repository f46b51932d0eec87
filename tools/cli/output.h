// What the subcommands print: JSON for programs, and progress for people.
//
//   out << JsonObject().Add("name", Quoted(name)).Add("shape", JsonArray(extents)).text();
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace sw::cli {

// A JSON string. Bytes that are not UTF-8 are replaced.
std::string Quoted(const std::string& text);
// The shortest digits that give the number back; or nan, inf or -inf.
std::string Digits(double value);
std::string Digits(float value);
std::string Join(const std::vector<std::string>& items, const std::string& separator = ", ");

// The items and values of these two are JSON already.
std::string JsonArray(const std::vector<std::string>& items);

class JsonObject {
 public:
  JsonObject& Add(const std::string& key, const std::string& value);
  std::string text() const { return "{" + Join(members_) + "}"; }

 private:
  std::vector<std::string> members_;
};

// Whether stderr is one.
bool HasTerminal();

// Says on stderr what is being done. If asked, each step gets a line. Otherwise a terminal shows
// the step and the time once the work has taken a second, and is left clean.
class Progress {
 public:
  explicit Progress(bool asked);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Finish(); }

  void Step(const std::string& step);
  void Finish();

 private:
  void Draw();

  const bool asked_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::string step_;
  bool finished_ = false;
  std::thread drawer_;
};

}  // namespace sw::cli
