// Threads that share a device, the end of a process, and the start of the next.

#include <exception>
#include <thread>

#include "arrays.h"

namespace sw::cli {
namespace {

constexpr int kThreads = 4;
constexpr int64_t kCount = 5003;

// Throws the first failure once all have ended.
void OnThreads(const std::function<void(int)>& body) {
  std::vector<std::exception_ptr> failures(kThreads);
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int index = 0; index < kThreads; ++index) {
      threads.emplace_back([&, index] {
        try {
          body(index);
        } catch (...) {
          failures[index] = std::current_exception();
        }
      });
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

// All threads run one executable, each with arguments of its own.
void Compute(sw_device* device, sw_queue* queue, int thread) {
  for (int round = 0; round < 20; ++round) {
    const Values x = RandomIntegers(kCount, -999, 999, (round * kThreads) + thread);
    const View sum = Call("add", {ToDevice(device, SW_FLOAT32, x), thread + 0.5}, {}, queue);
    ExpectValues(sum, SW_FLOAT32, Tabulate(kCount, [&](int64_t i) { return x[i] + thread + 0.5; }),
                 Text("a sum on thread ", thread));
  }
}

void SharedQueue(sw_device* device) {
  OnThreads([&](int thread) { Compute(device, nullptr, thread); });
}

void OwnQueues(sw_device* device) {
  OnThreads([&](int thread) { Compute(device, NewQueue(device), thread); });
}

// Trimming makes the pool pass each allocation and release on to the driver.
void Allocation(sw_device* device) {
  OnThreads([&](int thread) {
    for (int round = 0; round < 20; ++round) {
      const Bytes bytes = RandomBytes(1000 + (round * 333), thread);
      ExpectBytes(Read(Upload(device, bytes)), bytes, Text("a buffer of thread ", thread));
      Check(sw_device_trim(device));
    }
  });
}

// An integer operand is part of the code, so each thread needs a kernel of its own.
void Compilation(sw_device* device) {
  OnThreads([&](int thread) {
    const Values x = RandomIntegers(kCount, -999, 999, thread);
    const int64_t factor = 101 + thread;
    const auto product = [&](int64_t i) { return x[i] * static_cast<double>(factor); };
    ExpectValues(Call("multiply", {ToDevice(device, SW_INT32, x), factor}), SW_INT32,
                 Tabulate(kCount, product), Text("a new kernel on thread ", thread));
  });
}

void ExitWithWorkInFlight(sw_device* device) {
  const auto count = static_cast<int64_t>(AffordableBytes(device, 4 << 20) / sizeof(float));
  const View x = ToDevice(device, SW_FLOAT32, Values(count));
  const Queue queue = NewQueue(device);
  for (int step = 0; step < 8; ++step) Call("add", {x, 1.0}, x, queue);
  Check(sw_queue_signal(queue, NewSemaphore(), 1));  // which submits the work
}

// The core keeps the CPU's machine code in the same folder, where it would pass for the driver's.
void UseOneKernel(sw_device* device) {
  Check(sw_configure("jit", "off"));
  Compute(device, nullptr, 0);
}

// The core compiles again if the driver refuses a binary, so right values alone prove nothing.
void SavedKernels(sw_device* device) {
  UseOneKernel(device);
  const int64_t loaded = Query(device, "loaded_kernels");
  const int64_t compiled = Query(device, "compiled_kernels");
  Expect(loaded > 0 && compiled == 0,
         Text("the driver saved its kernels, but a new process loaded ", loaded, " and compiled ",
              compiled));
}

}  // namespace

void AddProcessChecks(Suite& suite) {
  suite.insert(suite.end(), {{"threads.shared_queue", SharedQueue},
                             {"threads.own_queues", OwnQueues},
                             {"threads.allocation", Allocation},
                             {"threads.compilation", Compilation},
                             {"process.exit_with_work_in_flight", ExitWithWorkInFlight, true},
                             {"process.saved_kernels", SavedKernels, true, UseOneKernel}});
}

}  // namespace sw::cli
