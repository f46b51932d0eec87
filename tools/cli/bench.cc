// `stridewise bench`: what a device moves in a second, and how long its smallest work or a
// saved program takes.

#include <algorithm>
#include <functional>
#include <iomanip>
#include <sstream>

#include "calls.h"
#include "commands.h"
#include "output.h"
#include "saved_program.h"

namespace sw::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;

constexpr uint64_t kUsualBytes = 256 << 20;  // past the caches of most devices
constexpr size_t kFewestRounds = 3;
constexpr double kShortestRound = 0.005;  // in seconds: hides the wait that ends a round

struct Measurement {
  const char* name;
  const char* meaning;
  uint64_t bytes;  // read and written by one call; 0 for a latency
  Work work;
};

// The median time of one call, in seconds.
double Time(sw_device* device, const Work& work, double seconds) {
  const auto round = [&](int calls) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < calls; ++i) work();
    Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  round(1);  // Compiles, and touches the memory.
  int calls = 1;
  while (round(calls) < kShortestRound) calls *= 2;
  std::vector<double> rounds;
  double spent = 0;
  while (rounds.size() < kFewestRounds || spent < seconds)
    spent += rounds.emplace_back(round(calls));
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2] / calls;
}

// Some GPUs compress constant data, and then seem faster than their memory.
Owned<sw_view> Random(sw_device* device, int64_t count, int64_t seed) {
  const Owned<sw_list> arguments =
      ListOf(count, seed, nullptr, nullptr, nullptr, sw_dtype{SW_FLOAT32}, device);
  return ViewAt(CallOp("random_uniform", arguments), 0);
}

Work OpCall(const char* name, const Owned<sw_list>& arguments, const Owned<sw_view>& destination) {
  Owned<sw_function> op;
  Check(sw_op_find(name, op.out()));
  return [op, arguments, destinations = ListOf(destination)] {
    Check(sw_function_call(op, nullptr, arguments, destinations, nullptr));
  };
}

sw_buffer* BufferOf(const sw_view* view) {
  sw_view_info info = {sizeof info};
  Check(sw_view_describe(view, &info));
  return info.buffer;
}

Work Transfer(const Owned<sw_view>& source, const Owned<sw_view>& target, uint64_t bytes) {
  return [=] { Check(sw_buffer_copy(nullptr, BufferOf(source), 0, BufferOf(target), 0, bytes)); };
}

std::vector<Measurement> Plan(sw_device* device, uint64_t bytes) {
  const auto count = static_cast<int64_t>(bytes / sizeof(float));
  // Like NumPy's, and unlike a vector, a large array of ours lies in huge pages.
  const Owned<sw_view> host = Random(DeviceNamed("local-sync"), count, 5);
  const Owned<sw_view> x = Random(device, count, 1);
  const Owned<sw_view> y = Random(device, count, 2);
  const Owned<sw_view> z = Random(device, count, 3);
  const Owned<sw_view> one = Random(device, 1, 4);
  const Work tiny = OpCall("negative", ListOf(one), one);
  return {
      {"copy", "z = x", 2 * bytes, OpCall("copy", ListOf(x), z)},
      {"add", "z = x + y", 3 * bytes, OpCall("add", ListOf(x, y), z)},
      {"sum", "sum(x)", bytes, OpCall("sum", ListOf(x), {})},
      {"upload", "host to device", bytes, Transfer(host, z, bytes)},
      {"download", "device to host", bytes, Transfer(x, host, bytes)},
      {"dispatch", "one of many dependent tiny ops", 0, tiny},
      {"round_trip", "a tiny op, and reading its result", 0,
       [=] {
         tiny();
         float value = 0;
         Check(sw_view_read(one, &value, sizeof value));
       }},
  };
}

uint64_t ArrayBytes(sw_device* device, uint64_t asked) {
  const auto limit = [&](const char* name) -> uint64_t { return client::Query(device, name); };
  const uint64_t most = std::min(limit("max_allocation_bytes"), limit("memory_bytes") / 4);
  if (asked > most) {
    throw std::runtime_error(NameOf(device) + " has room for a --size of " + std::to_string(most) +
                             " at most");
  }
  return (asked > 0 ? asked : std::min(kUsualBytes, most / 2)) / sizeof(float) * sizeof(float);
}

}  // namespace

void BenchDevice(std::ostream& out, const BenchOptions& options, const Style& style) {
  Progress progress(style.progress);
  const Owned<sw_device> device = DeviceNamed(options.device);
  progress.Step("Making random arrays on " + NameOf(device));
  const uint64_t bytes = ArrayBytes(device, options.bytes);
  const std::vector<Measurement> plan = Plan(device, bytes);

  std::map<std::string, std::string> properties = TextProperties(device);
  std::ostringstream text;
  text << NameOf(device) << ' ' << properties["description"] << " (" << properties["type"]
       << "), random float32 arrays of " << static_cast<double>(bytes) / (1 << 20) << " MiB\n"
       << std::fixed << std::setprecision(2);
  JsonObject bandwidths;
  JsonObject latencies;
  for (size_t i = 0; i < plan.size(); ++i) {
    const Measurement& item = plan[i];
    progress.Step("Measuring " + std::string(item.name) + " (" + std::to_string(i + 1) + " of " +
                  std::to_string(plan.size()) + ")");
    const double seconds = Time(device, item.work, options.seconds);
    const bool is_rate = item.bytes > 0;
    const double value = is_rate ? static_cast<double>(item.bytes) / seconds : seconds;
    (is_rate ? bandwidths : latencies).Add(item.name, Digits(value));
    text << "  " << std::left << std::setw(11) << item.name << std::right << std::setw(9)
         << value * (is_rate ? 1e-9 : 1e6) << (is_rate ? " GB/s  " : " us    ") << item.meaning
         << '\n';
  }
  progress.Finish();
  JsonObject report;
  report.Add("device", Quoted(NameOf(device)))
      .Add("description", Quoted(properties["description"]))
      .Add("type", Quoted(properties["type"]))
      .Add("array_bytes", std::to_string(bytes))
      .Add("bytes_per_second", bandwidths.text())
      .Add("seconds", latencies.text());
  out << (style.json ? report.text() + "\n" : text.str());
}

void BenchProgram(std::ostream& out, const BenchOptions& options, const Style& style) {
  Progress progress(style.progress);
  const Owned<sw_device> device = DeviceNamed(options.device);
  const SavedCall call(options.program, options.arguments, {device, std::nullopt, progress});
  progress.Step("Measuring " + options.program + " on " + NameOf(device));
  const double seconds = Time(device, [&] { call.Run(); }, options.seconds);
  progress.Finish();
  JsonObject report;
  report.Add("device", Quoted(NameOf(device)))
      .Add("signature", Quoted(call.signature()))
      .Add("seconds", Digits(seconds));
  std::ostringstream text;
  text << call.signature() << "\n  " << std::fixed << std::setprecision(2) << seconds * 1e6
       << " us a call on " << NameOf(device);
  out << (style.json ? report.text() : text.str()) << '\n';
}

}  // namespace sw::cli
