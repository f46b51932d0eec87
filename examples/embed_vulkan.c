/* A Vulkan application that has Stridewise update one of its buffers.
 *
 * The application owns the instance, the device, the queue, the buffer and a timeline semaphore,
 * whose values order the steps on the device:
 *
 *   1  the host lets the work start      3  Stridewise has replaced each x by x * x + x
 *   2  the application has filled it     4  the application has copied it to the host
 *
 * All of that is submitted before the first signal, so no step can have waited on the host. */
#include <stdio.h>
#include <stdlib.h>
#include <stridewise/interop.h>
#include <stridewise/stridewise.h>
#include <vulkan/vulkan_core.h>

enum { kCount = 4096, kBytes = kCount * sizeof(float), kMostItems = 16 };
enum { kStarted = 1, kFilled, kUpdated, kCopied };

typedef struct {
  VkBuffer handle;
  VkDeviceMemory memory;
} Buffer;

typedef struct {
  VkInstance instance;
  VkPhysicalDevice physical;
  uint32_t family;
  VkDevice device;
  VkQueue queue;
  VkCommandPool pool;
  VkSemaphore timeline;
} Application;

static void Require(int condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "embed_vulkan: %s\n", complaint);
  exit(EXIT_FAILURE);
}

static void Check(sw_status* status) {
  if (status != NULL) Require(0, sw_status_message(status));
}

#define VK(call) Require((call) >= VK_SUCCESS, #call " failed")

/* ---- The application's own Vulkan ---- */

/* The first device that is no CPU, if there is one, and its first family that computes. */
static void ChooseDevice(Application* app) {
  const VkApplicationInfo about = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &about};
  VK(vkCreateInstance(&info, NULL, &app->instance));

  VkPhysicalDevice devices[kMostItems];
  uint32_t count = kMostItems;
  VK(vkEnumeratePhysicalDevices(app->instance, &count, devices));
  Require(count > 0, "there is no Vulkan device");
  for (uint32_t i = 0; i < count; ++i) {
    VkPhysicalDeviceProperties properties;
    app->physical = devices[i];
    vkGetPhysicalDeviceProperties(app->physical, &properties);
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) break;
  }

  VkQueueFamilyProperties families[kMostItems];
  count = kMostItems;
  vkGetPhysicalDeviceQueueFamilyProperties(app->physical, &count, families);
  while (app->family < count && (families[app->family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    ++app->family;
  }
  Require(app->family < count, "the device has no compute queue");
}

static void StartDevice(Application* app, const VkDeviceCreateInfo* info) {
  VK(vkCreateDevice(app->physical, info, NULL, &app->device));
  vkGetDeviceQueue(app->device, app->family, 0, &app->queue);
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = app->family};
  VK(vkCreateCommandPool(app->device, &pool, NULL, &app->pool));
  const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                           .pNext = &type};
  VK(vkCreateSemaphore(app->device, &semaphore, NULL, &app->timeline));
}

/* With the usage that Stridewise needs, and a device address. */
static Buffer MakeBuffer(const Application* app, VkMemoryPropertyFlags wanted) {
  Buffer buffer;
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = kBytes,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VK(vkCreateBuffer(app->device, &info, NULL, &buffer.handle));

  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetBufferMemoryRequirements(app->device, buffer.handle, &needs);
  vkGetPhysicalDeviceMemoryProperties(app->physical, &memory);
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1U) == 0 ||
         (memory.memoryTypes[type].propertyFlags & wanted) != wanted) {
    ++type; /* Vulkan promises that there is one. */
  }
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .pNext = &flags,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = type};
  VK(vkAllocateMemory(app->device, &allocation, NULL, &buffer.memory));
  VK(vkBindBufferMemory(app->device, buffer.handle, buffer.memory, 0));
  return buffer;
}

static void DestroyBuffer(const Application* app, Buffer buffer) {
  vkDestroyBuffer(app->device, buffer.handle, NULL);
  vkFreeMemory(app->device, buffer.memory, NULL);
}

/* Copies between the buffers once the timeline is one short of `signal`, and then signals. */
static void SubmitCopy(const Application* app, Buffer source, Buffer target, uint64_t signal) {
  const VkCommandBufferAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = app->pool,
      .commandBufferCount = 1};
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  const VkBufferCopy all = {.size = kBytes};
  const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  VK(vkAllocateCommandBuffers(app->device, &allocation, &commands));
  VK(vkBeginCommandBuffer(commands, &begin));
  vkCmdCopyBuffer(commands, source.handle, target.handle, 1, &all);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &to_host, 0, NULL, 0, NULL);
  VK(vkEndCommandBuffer(commands));

  const uint64_t wait = signal - 1;
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkTimelineSemaphoreSubmitInfo values = {
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = 1,
      .pWaitSemaphoreValues = &wait,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &signal};
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = &values,
                             .waitSemaphoreCount = 1,
                             .pWaitSemaphores = &app->timeline,
                             .pWaitDstStageMask = &stage,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands,
                             .signalSemaphoreCount = 1,
                             .pSignalSemaphores = &app->timeline};
  VK(vkQueueSubmit(app->queue, 1, &info, VK_NULL_HANDLE));
}

static void StartAndWait(const Application* app) {
  uint64_t value = 0;
  VK(vkGetSemaphoreCounterValue(app->device, app->timeline, &value));
  Require(value == 0, "the work has started too early");
  const VkSemaphoreSignalInfo start = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                       .semaphore = app->timeline,
                                       .value = kStarted};
  VK(vkSignalSemaphore(app->device, &start));
  value = kCopied;
  const VkSemaphoreWaitInfo end = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                   .semaphoreCount = 1,
                                   .pSemaphores = &app->timeline,
                                   .pValues = &value};
  VK(vkWaitSemaphores(app->device, &end, UINT64_MAX));
}

/* ---- Its use of Stridewise ---- */

/* A program that submits from several threads would also give its queue's lock. */
static sw_device* Adopt(const Application* app, const VkDeviceCreateInfo* info) {
  const sw_native_handle handles[] = {
      {"VkInstance", (uintptr_t)app->instance}, {"VkPhysicalDevice", (uintptr_t)app->physical},
      {"VkDevice", (uintptr_t)app->device},     {"VkQueue", (uintptr_t)app->queue},
      {"queueFamilyIndex", app->family},        {"VkDeviceCreateInfo", (uintptr_t)info}};
  const sw_adoption adoption = {.struct_size = sizeof adoption,
                                .handle_count = sizeof handles / sizeof handles[0],
                                .handles = handles};
  sw_device* device = NULL;
  Check(sw_device_adopt("vulkan", &adoption, &device));
  return device;
}

static sw_view* Wrap(sw_device* device, Buffer buffer) {
  const sw_native_handle handle = {"VkBuffer", (uint64_t)buffer.handle};
  const int64_t shape = kCount;
  sw_buffer* wrapped = NULL;
  sw_view* view = NULL;
  Check(sw_buffer_wrap_native(device, &handle, 1, kBytes, 0, NULL, NULL, &wrapped));
  Check(sw_view_create(wrapped, SW_FLOAT32, 1, &shape, NULL, 0, 0, &view));
  sw_release(wrapped);
  return view;
}

/* target = op(a, b) */
static void Call(const char* op, sw_queue* queue, sw_view* a, sw_view* b, sw_view* target) {
  sw_list* arguments = NULL;
  sw_list* destinations = NULL;
  Check(sw_list_create(&arguments));
  Check(sw_list_create(&destinations));
  Check(sw_list_set_object(arguments, SW_APPEND, a));
  Check(sw_list_set_object(arguments, SW_APPEND, b));
  Check(sw_list_set_object(destinations, SW_APPEND, target));
  Check(sw_op_call(op, queue, arguments, destinations, NULL));
  sw_release(destinations);
  sw_release(arguments);
}

static void SubmitUpdate(sw_device* device, sw_view* x, sw_view* squares, VkSemaphore timeline) {
  const sw_native_handle semaphore = {"VkSemaphore", (uint64_t)timeline};
  sw_queue* queue = NULL;
  Check(sw_queue_get_default(device, &queue));
  Check(sw_queue_wait_native(queue, &semaphore, kFilled));
  Call("multiply", queue, x, x, squares);
  Call("add", queue, squares, x, x);
  Check(sw_queue_signal_native(queue, &semaphore, kUpdated));
  sw_release(queue);
}

int main(void) {
  Application app = {0};
  ChooseDevice(&app);
  /* The two features that Stridewise needs. It uses others, such as shaderFloat64, if enabled. */
  const VkPhysicalDeviceVulkan12Features features = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .timelineSemaphore = VK_TRUE,
      .bufferDeviceAddress = VK_TRUE};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = app.family,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues};
  StartDevice(&app, &info);
  const Buffer field = MakeBuffer(&app, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const Buffer host =
      MakeBuffer(&app, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void* mapped = NULL;
  VK(vkMapMemory(app.device, host.memory, 0, kBytes, 0, &mapped));
  float* values = mapped;
  for (int i = 0; i < kCount; ++i) values[i] = (float)i;

  sw_device* device = Adopt(&app, &info);
  sw_view* x = Wrap(device, field);
  const int64_t shape = kCount;
  sw_view* squares = NULL;
  Check(sw_view_allocate(device, SW_FLOAT32, 1, &shape, &squares));
  SubmitCopy(&app, host, field, kFilled);
  SubmitUpdate(device, x, squares, app.timeline);
  SubmitCopy(&app, field, host, kCopied);
  StartAndWait(&app);

  int right = 0;
  for (int i = 0; i < kCount; ++i) right += values[i] == (float)((i * i) + i);
  printf("%d of %d values are right\n", right, kCount);

  sw_release(squares);
  sw_release(x);
  Check(sw_device_close(device));
  sw_release(device);
  VK(vkDeviceWaitIdle(app.device));
  DestroyBuffer(&app, host);
  DestroyBuffer(&app, field);
  vkDestroySemaphore(app.device, app.timeline, NULL);
  vkDestroyCommandPool(app.device, app.pool, NULL);
  vkDestroyDevice(app.device, NULL);
  vkDestroyInstance(app.instance, NULL);
  return right == kCount ? EXIT_SUCCESS : EXIT_FAILURE;
}
