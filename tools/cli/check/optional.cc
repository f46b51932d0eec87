// A driver's optional entries, as far as they can be checked without knowing what lies beneath.

#include <filesystem>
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

}  // namespace

void AddOptionalChecks(Suite& suite) {
  suite.insert(suite.end(),
               {{"optional.unknown_handles", UnknownHandles}, {"optional.times", TimedBatches}});
}

}  // namespace sw::cli
