// A driver's optional entries, as far as they can be checked without knowing what lies beneath.

#include <array>
#include <filesystem>
#include <numeric>
#include <random>

#include "arrays.h"
#include "stridewise/interop.h"

namespace sw::cli {
namespace {

constexpr sw_native_handle kUnknown = {"no such kind", 1};

// A driver that lacks the entry gives SW_UNSUPPORTED.
void ExpectRefusal(sw_status* status, const std::string& what) {
  const bool lacks_entry = status != nullptr && sw_status_code(status) == SW_UNSUPPORTED;
  ExpectCode(status, lacks_entry ? SW_UNSUPPORTED : SW_INVALID_ARGUMENT, what);
}

void UnknownHandles(sw_device* device) {
  uint64_t value = 0;
  ExpectCode(sw_device_native_handle(device, kUnknown.kind, &value), SW_NOT_FOUND,
             "asking a device for an unknown kind of handle");
  ExpectCode(sw_queue_native_handle(NewQueue(device), kUnknown.kind, &value), SW_NOT_FOUND,
             "asking a queue for an unknown kind of handle");
  ExpectCode(sw_buffer_native_handle(Allocate(device, 16), kUnknown.kind, &value), SW_NOT_FOUND,
             "asking a buffer for an unknown kind of handle");
  Buffer buffer;
  ExpectRefusal(sw_buffer_wrap_native(device, &kUnknown, 1, 16, 0, nullptr, nullptr, buffer.out()),
                "wrapping an unknown kind of handle");
  const sw_adoption adoption{
      .struct_size = sizeof adoption, .handle_count = 1, .handles = &kUnknown};
  const char* name = nullptr;
  Check(sw_device_name(device, &name));
  const std::string driver(name, std::string_view(name).find(':'));
  client::Owned<sw_device> adopted;
  ExpectRefusal(sw_device_adopt(driver.c_str(), &adoption, adopted.out()),
                "adopting an unknown kind of handle");
}

// Writes a timeline that nobody reads, and keeps what the core logs meanwhile.
class Timeline {
 public:
  Timeline() {
    Check(sw_configure("trace", path_.string().c_str()));
    sw_set_log_callback(
        [](void* log, sw_log_level /*level*/, const char* message) {
          static_cast<std::string*>(log)->append(message);
        },
        &log_);
  }
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline() {
    sw_set_log_callback(nullptr, nullptr);
    sw_status_release(sw_configure("trace", nullptr));
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }

  const std::string& log() const { return log_; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                Text("stridewise-check-", std::random_device()(), ".json");
  std::string log_;
};

// A driver may well take another path for timed batches, which must keep their order with the rest.
void TimedBatches(sw_device* device) {
  const Queue queue = NewQueue(device);
  const View x = ToDevice(device, SW_FLOAT32, {1, 2, 3});
  const auto add_one = [&] {
    Call("add", {x, 1.0}, x, queue);
    Check(sw_queue_signal(queue, NewSemaphore(), 1));  // which submits the work
  };
  add_one();
  std::string log;
  {
    const Timeline timeline;
    for (int step = 0; step < 4; ++step) add_one();
    ExpectValues(x, SW_FLOAT32, {6, 7, 8}, "sums in timed batches");
    Synchronize(device);
    log = timeline.log();
  }
  if (log.find("its driver gives none") != std::string::npos)
    throw Skipped("the driver gives no times");
  Expect(log.empty(), log);
}

// A chain of dependent dispatches through temporaries. Its numbers stay whole and small.
constexpr int kLinks = 4;
constexpr int64_t kChainLength = 4;

View Chain(const sw_list* arguments) {
  std::vector<View> links = {ViewAt(arguments, 0)};
  for (int link = 0; link < kLinks; ++link) {
    links.push_back(
        Call("cumulative_sum", {Call("multiply", {links.back(), ViewAt(arguments, 1)})}));
  }
  // The early links live to the end, so temporaries lie side by side in one block.
  return Call("add", {Call("add", {links[1], links[2]}), links.back()});
}

Values ChainOnHost(const Values& x, double factor) {
  std::vector<Values> links = {x};
  for (int link = 0; link < kLinks; ++link) {
    Values next = Tabulate(kChainLength, [&](int64_t i) { return links.back()[i] * factor; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    links.push_back(next);
  }
  return Tabulate(kChainLength,
                  [&](int64_t i) { return links[1][i] + links[2][i] + links.back()[i]; });
}

// Calls the chain on parts of one buffer, with all the calls in flight at once on two queues.
void ReplayTogether(sw_device* device, sw_function* chain, sw_dtype dtype) {
  constexpr int64_t kCalls = 12;
  const Values all = RandomIntegers(kCalls * kChainLength, 1, 9, 7);
  const Bytes bytes = Encode(dtype, all);
  const Buffer buffer = Upload(device, bytes);
  const std::array queues = {NewQueue(device), NewQueue(device)};
  const auto factor = [](int64_t call) { return static_cast<double>(1 + (call % 3)); };
  std::vector<List> results;
  {
    const Gate first(queues[0]);
    const Gate second(queues[1]);
    for (int64_t call = 0; call < kCalls; ++call) {
      const View x = ViewOf(buffer, dtype, {kChainLength}, {}, call * bytes.size() / kCalls);
      Check(sw_function_call(chain, queues[call % 2], ListOf({x, factor(call)}), nullptr,
                             results.emplace_back(ListOf({}))));
    }
  }
  for (int64_t call = 0; call < kCalls; ++call) {
    const auto x = all.begin() + (call * kChainLength);
    ExpectValues(ViewAt(results[call], 0), dtype, ChainOnHost({x, x + kChainLength}, factor(call)),
                 Text("call ", call, " of a chain in ", NameOf(dtype)));
  }
}

// A driver may keep what it made for one table and its values, so those come back here, in turn
// with others and with new contents.
void ReplayInPlace(sw_device* device, sw_function* chain, sw_dtype dtype) {
  constexpr int kCalls = 12;
  const View x = ToDevice(device, dtype, Values(kChainLength));
  const View out = ToDevice(device, dtype, Values(kChainLength));
  for (int call = 0; call < kCalls; ++call) {
    const Values values = RandomIntegers(kChainLength, 1, 9, call);
    const double factor = 2 + (call % 2);
    Call("add", {ToDevice(device, dtype, values), 0.0}, x);
    Check(sw_function_call(chain, nullptr, ListOf({x, factor}), ListOf({out}), ListOf({})));
    ExpectValues(out, dtype, ChainOnHost(values, factor),
                 Text("call ", call, " of a chain on the same arrays in ", NameOf(dtype)));
  }
}

void Replays(sw_device* device) {
  const int64_t recordings = Query(device, "recordings");
  const stridewise::Function chain = stridewise::Fuse("chain", Chain);
  for (const sw_dtype dtype : {SW_FLOAT32, SW_FLOAT64}) {
    if (!Supports(device, dtype)) continue;
    ReplayTogether(device, chain, dtype);
    ReplayInPlace(device, chain, dtype);
  }
  if (Query(device, "recordings") <= recordings) throw Skipped("the driver makes no recordings");
}

}  // namespace

void AddOptionalChecks(Suite& suite) {
  suite.insert(suite.end(), {{"optional.unknown_handles", UnknownHandles},
                             {"optional.times", TimedBatches},
                             {"optional.replay", Replays}});
}

}  // namespace sw::cli
