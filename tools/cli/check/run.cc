// Runs the checks in child processes, and reports on them.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <optional>
#include <random>
#include <span>

#include "../commands.h"
#include "../output.h"
#include "child.h"
#include "support.h"

namespace sw::cli {
namespace {

// A child's message is one of these, followed by the details.
constexpr char kPassed = 'P';
constexpr char kSkipped = 'S';
constexpr char kFailed = 'F';

// The user's cache could hold binaries from an earlier build of the driver, and would keep those of
// a faulty one.
class PrivateCache {
 public:
  PrivateCache() {
    do {
      folder_ = std::filesystem::temp_directory_path() /
                Text("stridewise-check-", std::random_device()());
    } while (!std::filesystem::create_directory(folder_));
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
  }
  PrivateCache(const PrivateCache&) = delete;
  PrivateCache& operator=(const PrivateCache&) = delete;
  ~PrivateCache() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string folder() const { return std::filesystem::absolute(folder_).string(); }
  bool IsEmpty() const { return std::filesystem::is_empty(folder_); }
  void Clear() const {
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      std::filesystem::remove_all(entry);
    }
  }

 private:
  std::filesystem::path folder_;
};

Suite SelectChecks(const std::vector<std::string>& prefixes) {
  Suite all;
  for (const auto add :
       {AddMemoryChecks, AddOpChecks, AddKernelChecks, AddOrderingChecks, AddSemaphoreChecks,
        AddFailureChecks, AddOptionalChecks, AddOffloadChecks, AddProcessChecks}) {
    add(all);
  }
  for (const std::string& prefix : prefixes) {
    if (std::ranges::none_of(all, [&](const Case& c) { return c.name.starts_with(prefix); })) {
      throw UsageError("no check's name starts with '" + prefix + "'");
    }
  }
  std::erase_if(all, [&](const Case& check) {
    const auto selects = [&](const std::string& prefix) { return check.name.starts_with(prefix); };
    return !prefixes.empty() && std::ranges::none_of(prefixes, selects);
  });
  for (size_t i = 0; i < all.size(); ++i) {
    if (i + 1 == all.size() || all[i + 1].warm_up || all[i + 1].is_sparse != all[i].is_sparse) {
      all[i].ends_process = true;
    }
  }
  return all;
}

std::string Attempt(const std::function<std::string()>& body) {
  try {
    return kPassed + body();
  } catch (const Skipped& skipped) {
    return kSkipped + skipped.reason;
  } catch (const std::exception& error) {
    return kFailed + std::string(error.what());
  }
}

stridewise::Device GetDevice(const std::string& name) {
  return stridewise::GetDevice(name.c_str());
}

// A line for each device that the name stands for: its own name, a space and its description.
std::string DescribeDevices(const std::string& name) {
  const auto line = [](sw_device* device) {
    const char* own_name = nullptr;
    Check(sw_device_name(device, &own_name));
    std::string description = TextProperties(device)["description"];
    std::ranges::replace(description, '\n', ' ');
    return Text(own_name, ' ', description, '\n');
  };
  const bool is_kind = name == "gpu" || name == "cpu" || name == "auto";
  if (is_kind || name.find_first_of(":,") != std::string::npos) return line(GetDevice(name));
  client::Owned<sw_list> devices;
  Check(sw_driver_devices(name.c_str(), devices.out()));
  std::string lines;
  for (int64_t i = 0; i < client::SizeOf(devices); ++i)
    lines += line(GetDevice(Text(name, ':', i)));
  return lines;
}

std::string FindDevices(const CheckOptions& options) {
  std::string answer;
  try {
    Child child(
        [&](const Child::Send& send) {
          send(Attempt([&] { return DescribeDevices(options.driver); }));
        },
        options.timeout);
    answer = child.Receive();
  } catch (const std::runtime_error& error) {
    Expect(false, Text("cannot start ", options.driver, ": ", error.what()));
  }
  Expect(answer[0] == kPassed, answer.substr(1));
  return answer.substr(1);
}

// Keeps the first thing that validation finds where no call can return it, such as a write past the
// end of a buffer that has been released.
class Findings {
 public:
  Findings() {
    sw_set_log_callback(
        [](void* first, sw_log_level level, const char* message) {
          auto& text = *static_cast<std::string*>(first);
          if (level != SW_LOG_ERROR) {
            std::cerr << "stridewise: " << message << '\n';
          } else if (text.empty()) {
            text = message;
          }
        },
        &first_);
  }
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings() { sw_set_log_callback(nullptr, nullptr); }

  void ExpectNone() const {
    sw_set_log_callback(nullptr, nullptr);  // No other thread writes the text after this.
    Expect(first_.empty(), first_);
  }

 private:
  std::string first_;
};

void RunInChild(const std::string& device_name, std::span<const Case> checks,
                const PrivateCache& cache, const CheckOptions& options, const Child::Send& send) {
  for (const Case& check : checks) {
    send(Attempt([&] {
      if (check.is_sparse) Check(sw_configure("validate", "0"));
      const bool keeps_kernels = check.name.starts_with("ops.") && !options.ops_cache.empty();
      Check(
          sw_configure("cache_dir", (keeps_kernels ? options.ops_cache : cache.folder()).c_str()));
      const client::Owned<sw_device> device = GetDevice(device_name);
      Findings findings;
      try {
        check.run(device);
      } catch (const Skipped&) {
        findings.ExpectNone();
        throw;
      }
      if (!check.ends_process) Synchronize(device);
      findings.ExpectNone();
      return std::string();
    }));
    if (check.ends_process) return;
  }
}

std::string WarmUp(const std::string& device, const Case& check, const PrivateCache& cache,
                   const CheckOptions& options) {
  cache.Clear();
  const Case step = {check.name, check.warm_up, true};
  Child child(
      [&](const Child::Send& send) { RunInChild(device, {&step, 1}, cache, options, send); },
      options.timeout);
  std::string outcome = child.Receive();
  if (outcome[0] != kPassed) return outcome;
  child.AwaitCleanExit();
  return cache.IsEmpty() ? Text(kSkipped, "the driver saves no binaries") : outcome;
}

class Report {
 public:
  explicit Report(std::ostream& out) : out_(out) {}

  void Add(const std::string& name, const std::string& outcome) {
    const char verdict = outcome[0];
    ++(verdict == kPassed ? passed_ : verdict == kSkipped ? skipped_ : failed_);
    out_ << (verdict == kPassed    ? "  ok    "
             : verdict == kSkipped ? "  skip  "
                                   : "  FAIL  ")
         << name;
    if (verdict != kPassed) out_ << ": " << outcome.substr(1);
    out_ << '\n' << std::flush;
    const char* word = verdict == kPassed ? "passed" : verdict == kSkipped ? "skipped" : "failed";
    JsonObject check;
    check.Add("name", Quoted(name)).Add("outcome", Quoted(word));
    if (verdict != kPassed) check.Add("reason", Quoted(outcome.substr(1)));
    checks_.push_back(check.text());
  }

  // Says whether all went well.
  bool Finish(const std::string& device, size_t total, JsonObject& json) {
    const size_t left = total - checks_.size();
    out_ << device << ": " << passed_ << " passed, " << failed_ << " failed, " << skipped_
         << " skipped";
    if (left > 0) out_ << ", " << left << " not run";
    out_ << '\n' << std::flush;
    json.Add("passed", Text(passed_))
        .Add("failed", Text(failed_))
        .Add("skipped", Text(skipped_))
        .Add("not_run", Text(left))
        .Add("checks", JsonArray(checks_));
    return failed_ == 0;
  }

 private:
  std::ostream& out_;
  std::vector<std::string> checks_;  // as JSON
  size_t passed_ = 0;
  size_t skipped_ = 0;
  size_t failed_ = 0;
};

bool CheckDevice(std::ostream& out, const std::string& device, std::span<const Case> checks,
                 const PrivateCache& cache, const CheckOptions& options, JsonObject& json) {
  Report report(out);
  std::optional<Child> child;
  for (size_t i = 0; i < checks.size(); ++i) {
    try {
      if (checks[i].warm_up) {
        const std::string outcome = WarmUp(device, checks[i], cache, options);
        if (outcome[0] != kPassed) {
          report.Add(checks[i].name, outcome);
          continue;
        }
      }
      if (!child) {
        child.emplace(
            [&](const Child::Send& send) {
              RunInChild(device, checks.subspan(i), cache, options, send);
            },
            options.timeout);
      }
      const std::string outcome = child->Receive();
      if (checks[i].ends_process) {
        if (outcome[0] != kFailed) child->AwaitCleanExit();
        child.reset();
      }
      report.Add(checks[i].name, outcome);
    } catch (const Child::Died& error) {
      report.Add(checks[i].name, Text(kFailed, error.what()));
      child.reset();
    } catch (const Child::Hung& error) {
      // The rest would probably each take as long.
      report.Add(checks[i].name, Text(kFailed, error.what()));
      break;
    }
  }
  return report.Finish(device, checks.size(), json);
}

}  // namespace

bool CheckDriver(std::ostream& out, const CheckOptions& options, const Style& style) {
  const Suite checks = SelectChecks(options.only);
  const PrivateCache cache;
  std::istringstream devices(FindDevices(options));
  // The lines of text are the progress, so beside JSON they go to stderr.
  std::ostream nowhere(nullptr);
  std::ostream& progress = style.progress || HasTerminal() ? std::cerr : nowhere;
  std::ostream& text = style.json ? progress : out;
  std::vector<std::string> reports;
  bool passed = true;
  for (std::string line; std::getline(devices, line);) {
    text << line << '\n' << std::flush;
    const std::string name = line.substr(0, line.find(' '));
    JsonObject json;
    json.Add("name", Quoted(name)).Add("description", Quoted(line.substr(name.size() + 1)));
    passed = CheckDevice(text, name, checks, cache, options, json) && passed;
    reports.push_back(json.text());
  }
  if (style.json) out << JsonObject().Add("devices", JsonArray(reports)).text() << '\n';
  return passed;
}

}  // namespace sw::cli
