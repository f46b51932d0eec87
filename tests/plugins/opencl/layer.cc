// An OpenCL loader layer that makes a CPU device pass for other devices, and makes calls fail.
//
//   OPENCL_LAYERS=build/dev/tests/opencl_layer.so STRIDEWISE_TEST_OPENCL=discrete,no-float64 ...
//
// The words are read at each call, so a test may change them as it goes.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <regex>
#include <string>
#include <thread>
#include <utility>

// For tests to read.
[[gnu::visibility("default")]] size_t shadow_bytes_copied = 0;

namespace {

constexpr size_t kScarceBytes = size_t{32} << 20;

const cl_icd_dispatch* next = nullptr;
cl_icd_dispatch table;
// Seen by this thread to be complete, which makes no writes visible until it is waited for too.
thread_local cl_event only_polled = nullptr;
std::atomic<bool> has_noticed_hang = false;
using Shadow = std::pair<void*, size_t>;
std::map<cl_mem, Shadow> shadows;  // for tests with one thread

bool Has(const char* word) {
  const char* words = std::getenv("STRIDEWISE_TEST_OPENCL");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

template <typename T>
cl_int Answer(const T& answer, void* value, size_t* out_size) {
  if (value != nullptr) std::memcpy(value, &answer, sizeof answer);
  if (out_size != nullptr) *out_size = sizeof answer;
  return CL_SUCCESS;
}

cl_int GetDeviceInfo(cl_device_id device, cl_device_info key, size_t size, void* value,
                     size_t* out_size) {
  if (Has("discrete") || Has("integrated")) {
    switch (key) {
      case CL_DEVICE_TYPE: return Answer(cl_device_type{CL_DEVICE_TYPE_GPU}, value, out_size);
      case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return Answer(cl_bool{Has("integrated")}, value, out_size);
      case CL_DEVICE_SVM_CAPABILITIES: return Answer(cl_bitfield{0}, value, out_size);
      default: break;
    }
  }
  if (key == CL_DEVICE_DOUBLE_FP_CONFIG && Has("no-float64")) {
    return Answer(cl_bitfield{0}, value, out_size);
  }
  if (key == CL_DEVICE_SINGLE_FP_CONFIG && Has("round-to-zero")) {
    return Answer(cl_bitfield{CL_FP_ROUND_TO_ZERO}, value, out_size);
  }
  if (key == CL_DEVICE_SINGLE_FP_CONFIG && Has("rusticl-floats")) {
    return Answer(cl_bitfield{CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN}, value, out_size);
  }
  if (key == CL_DEVICE_MAX_PARAMETER_SIZE && Has("many-bytes")) {
    return Answer(size_t{4352}, value, out_size);
  }
  if (key == CL_DEVICE_VERSION && Has("version-1.1")) return Answer("OpenCL 1.1", value, out_size);
  return next->clGetDeviceInfo(device, key, size, value, out_size);
}

cl_program CreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** texts,
                                   const size_t* sizes, cl_int* result) {
  std::string source(texts[0], sizes[0]);
  const auto uses = [&](const char* word) { return source.find(word) != std::string::npos; };
  // Without cl_khr_fp16, OpenCL C has halves only behind pointers.
  if (std::regex_search(source, std::regex(R"(\bhalf(?!\*)|fp16)"))) source += "#error no half\n";
  if (Has("no-float64") && (uses("double") || uses("fp64"))) source += "#error no double\n";
  const auto parameters = source.begin() + static_cast<ptrdiff_t>(source.rfind("__kernel") + 1);
  if (Has("many-bytes") &&
      std::count(parameters, std::find(parameters, source.end(), '{'), ',') > 256) {
    source += "#error more than 255 arguments\n";  // Two of the commas are in the attribute.
  }
  if (Has("bad-source")) source += "void broken(void) { a_name_from_nowhere = 1; }\n";
  if (Has("rusticl-floats")) source.insert(0, "#undef mad\n#define mad(a, b, c) (a * b + c)\n");
  if (Has("no-barriers")) source.insert(0, "#define barrier(flags)\n");
  const char* text = source.c_str();
  return next->clCreateProgramWithSource(context, 1, &text, nullptr, result);
}

// As with a real GPU, making a buffer that does not fit succeeds, and using it fails.
cl_int EnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t length, const void* data, cl_uint wait_count,
                          const cl_event* waits, cl_event* event) {
  size_t size = 0;
  next->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  if (Has("scarce-memory") && size > kScarceBytes) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return next->clEnqueueWriteBuffer(queue, buffer, blocking, offset, length, data, wait_count,
                                    waits, event);
}

cl_int EnqueueKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                     const size_t* work_items, const size_t* workgroup, cl_uint wait_count,
                     const cl_event* waits, cl_event* event) {
  if (Has("no-launch")) return CL_OUT_OF_RESOURCES;
  return next->clEnqueueNDRangeKernel(queue, kernel, rank, offset, work_items, workgroup,
                                      wait_count, waits, event);
}

// With "shadowed", a buffer on host memory is a separate one, which each map and unmap copies
// whole. So it is with rusticl on Mali, Adreno, V3D and Asahi.
cl_mem CreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* data,
                    cl_int* result) {
  const bool is_shadowed = Has("shadowed") && (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (is_shadowed) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  cl_mem buffer = next->clCreateBuffer(context, flags, size, data, result);
  if (Has("shadowed")) shadows[buffer] = {is_shadowed ? data : nullptr, size};
  return buffer;
}

void* MapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                size_t offset, size_t length, cl_uint wait_count, const cl_event* waits,
                cl_event* event, cl_int* result) {
  const auto [data, size] = Has("shadowed") ? shadows[buffer] : Shadow();
  if (data == nullptr) {
    return next->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, length, wait_count,
                                    waits, event, result);
  }
  shadow_bytes_copied += size;
  *result =
      next->clEnqueueReadBuffer(queue, buffer, blocking, 0, size, data, wait_count, waits, event);
  return static_cast<char*>(data) + offset;
}

cl_int Unmap(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint wait_count,
             const cl_event* waits, cl_event* event) {
  const auto [data, size] = Has("shadowed") ? shadows[buffer] : Shadow();
  if (data == nullptr) {
    return next->clEnqueueUnmapMemObject(queue, buffer, mapped, wait_count, waits, event);
  }
  shadow_bytes_copied += size;
  return next->clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, data, wait_count, waits,
                                    event);
}

cl_int Finish(cl_command_queue queue) {
  const cl_int result = next->clFinish(queue);
  return Has("lost") ? CL_OUT_OF_RESOURCES : result;
}

cl_int GetEventInfo(cl_event event, cl_event_info key, size_t size, void* value, size_t* out_size) {
  if (key == CL_EVENT_COMMAND_EXECUTION_STATUS && Has("hung")) {
    return Answer(cl_int{has_noticed_hang ? CL_OUT_OF_RESOURCES : CL_SUBMITTED}, value, out_size);
  }
  if (key == CL_EVENT_COMMAND_EXECUTION_STATUS && Has("lost")) {
    next->clWaitForEvents(1, &event);
    return Answer(cl_int{CL_OUT_OF_RESOURCES}, value, out_size);
  }
  if (Has("no-host-memory")) return CL_OUT_OF_HOST_MEMORY;
  const cl_int result = next->clGetEventInfo(event, key, size, value, out_size);
  if (key == CL_EVENT_COMMAND_EXECUTION_STATUS && Has("watch-events") &&
      *static_cast<const cl_int*>(value) == CL_COMPLETE) {
    only_polled = event;
  }
  return result;
}

// Intel's GPU driver notices a hang only 500 ms into a wait, and never when it is polled.
cl_int WaitForEvents(cl_uint count, const cl_event* events) {
  if (Has("hung")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    next->clWaitForEvents(count, events);
    has_noticed_hang = true;
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  if (events[0] == only_polled) only_polled = nullptr;
  return next->clWaitForEvents(count, events);
}

cl_int ReleaseEvent(cl_event event) {
  if (std::exchange(only_polled, nullptr) == event) std::fputs("no wait for an event\n", stderr);
  return next->clReleaseEvent(event);
}

cl_int GetWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                        size_t size, void* value, size_t* out_size) {
  if (key == CL_KERNEL_WORK_GROUP_SIZE && Has("few-registers")) {
    return Answer(size_t{64}, value, out_size);
  }
  return next->clGetKernelWorkGroupInfo(kernel, device, key, size, value, out_size);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info key, size_t /*size*/,
                                                     void* value, size_t* out_size) {
  if (key != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return Answer(cl_layer_api_version{CL_LAYER_API_VERSION_100}, value, out_size);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target,
                                                  cl_uint* out_count,
                                                  const cl_icd_dispatch** out_table) {
  next = target;
  // The loader passes on the calls that are left null.
  table.clCreateBuffer = CreateBuffer;
  table.clCreateProgramWithSource = CreateProgramWithSource;
  table.clEnqueueMapBuffer = MapBuffer;
  table.clEnqueueNDRangeKernel = EnqueueKernel;
  table.clEnqueueUnmapMemObject = Unmap;
  table.clEnqueueWriteBuffer = EnqueueWriteBuffer;
  table.clFinish = Finish;
  table.clGetDeviceInfo = GetDeviceInfo;
  table.clGetEventInfo = GetEventInfo;
  table.clGetKernelWorkGroupInfo = GetWorkGroupInfo;
  table.clReleaseEvent = ReleaseEvent;
  table.clWaitForEvents = WaitForEvents;
  *out_count = std::min<cl_uint>(count, sizeof table / sizeof(void*));
  *out_table = &table;
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
