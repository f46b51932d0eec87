/* A complete Stridewise driver, named "example". docs/plugins.md is the guide to it.
 *
 * It behaves like a discrete accelerator: the host cannot address the device's memory, and work
 * runs later, on a thread for each queue. It runs every op without knowing any, but takes
 * large products for the system's BLAS. To drive real hardware, state another format and replace
 * malloc, memcpy and the thread with the vendor's calls.
 */

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <stridewise/offload.h>
#include <stridewise/plugin.h>
#include <string.h>
#include <time.h>

/* What the core passes is valid only during queue_submit, so a task holds copies. */
struct Task {
  struct Task* next;
  uint64_t value; /* for the counter if the task ends a batch, and 0 if not */
  uint32_t type;
  uint64_t amount; /* bytes to copy, or workgroups to run */
  sw_host_function function;
  sw_host_dispatch dispatch;
  void* addresses[]; /* a copy's target and source; or the bindings, followed by the constants */
};

struct sw_driver_memory {
  unsigned char* bytes;
};

struct sw_driver_executable {
  sw_host_function function;
  uint32_t binding_count;
  uint32_t constant_bytes;
};

struct sw_driver_queue {
  pthread_t thread;
  pthread_mutex_t mutex; /* guards all that follows */
  pthread_cond_t changed;
  struct Task* first;
  struct Task** end; /* where the next task is linked in */
  uint64_t counter;
  int lost;
  int stopping;
};

static const sw_plugin_host* host;

static sw_status* OutOfMemory(void) {
  return host->status_create(SW_OUT_OF_MEMORY, "the system has no memory left");
}

/* ---- The device ---- */

static sw_status* SW_CALL Initialize(void* self, const sw_plugin_host* given_host,
                                     uint32_t* out_device_count) {
  (void)self;
  host = given_host;
  *out_device_count = 1;
  return NULL;
}

static int32_t SW_CALL Query(void* self, uint32_t index, const char* key, int64_t* out_value) {
  static const struct {
    const char* key;
    int64_t value;
  } kAnswers[] = {
      {"memory_bytes", INT64_C(1) << 30},
      {"max_allocation_bytes", INT64_C(1) << 28},
      {"int8", 1},
      {"int16", 1},
      {"int64", 1},
      {"float64", 1},
  };
  (void)self, (void)index;
  for (size_t i = 0; i < sizeof kAnswers / sizeof kAnswers[0]; ++i) {
    if (strcmp(key, kAnswers[i].key) == 0) {
      *out_value = kAnswers[i].value;
      return 1;
    }
  }
  return 0;
}

static const char* SW_CALL QueryString(void* self, uint32_t index, const char* key) {
  (void)self, (void)index;
  if (strcmp(key, "description") == 0) return "An example device, made of threads";
  if (strcmp(key, "format") == 0) return SW_FORMAT_HOST;
  return NULL;
}

static sw_status* SW_CALL CreateDevice(void* self, uint32_t index, sw_driver_device** out_device) {
  (void)self, (void)index;
  *out_device = NULL; /* The core never looks inside a handle, and this device has no state. */
  return NULL;
}

/* ---- Memory ---- */

static sw_status* SW_CALL Allocate(sw_driver_device* device, uint32_t kind, uint64_t size,
                                   sw_driver_memory** out_memory, void** out_host_address) {
  (void)device;
  void* bytes = NULL;
  sw_driver_memory* memory = malloc(sizeof *memory);
  if (memory == NULL || posix_memalign(&bytes, 64, size) != 0) {
    free(memory);
    return OutOfMemory();
  }
  memory->bytes = bytes;
  *out_memory = memory;
  /* Without an address, the core reaches device memory by copies from and to staging memory. */
  *out_host_address = kind == SW_MEMORY_STAGING ? bytes : NULL;
  return NULL;
}

static void SW_CALL Free(sw_driver_device* device, sw_driver_memory* memory) {
  (void)device;
  free(memory->bytes);
  free(memory);
}

/* ---- Executables ---- */

static sw_status* SW_CALL CreateExecutable(sw_driver_device* device,
                                           const sw_executable_source* source,
                                           sw_driver_executable** out_executable) {
  (void)device;
  if (strcmp(source->format, SW_FORMAT_HOST) != 0) {
    return host->status_create(SW_UNSUPPORTED, "only " SW_FORMAT_HOST " can run here");
  }
  sw_driver_executable* executable = malloc(sizeof *executable);
  if (executable == NULL) return OutOfMemory();
  memcpy(&executable->function, source->code, sizeof executable->function);
  executable->binding_count = source->binding_count;
  executable->constant_bytes = source->constant_bytes;
  *out_executable = executable;
  return NULL;
}

static void SW_CALL DestroyExecutable(sw_driver_device* device, sw_driver_executable* executable) {
  (void)device;
  free(executable);
}

/* ---- Products by a BLAS: an optional entry ---- */

static void (*sgemm)(int order, int transposes_a, int transposes_b, int m, int n, int k,
                     float alpha, const void* a, int lda, const void* b, int ldb, float beta,
                     void* c, int ldc);

static void FindBlas(void) {
  void* library = dlopen("libblas.so.3", RTLD_NOW | RTLD_LOCAL);
  void* address = library != NULL ? dlsym(library, "cblas_sgemm") : NULL;
  memcpy((void*)&sgemm, (const void*)&address, sizeof sgemm);
}

struct Product {
  sw_driver_executable executable; /* comes first, so that DestroyExecutable frees the whole */
  int m, n, k;
  int transposes[3]; /* of a, b and c, as the BLAS says it */
  int leading[3];    /* their distances between lines */
};

static sw_code SW_CALL Multiply(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                                uint64_t count) {
  (void)first, (void)count;
  const struct Product* p = context;
  void* const* at = dispatch->bindings;
  sgemm(/* row-major */ 101, p->transposes[0], p->transposes[1], p->m, p->n, p->k, 1, at[0],
        p->leading[0], at[1], p->leading[1], 0, at[2], p->leading[2]);
  return SW_OK;
}

static sw_status* SW_CALL Offload(sw_driver_device* device, const sw_offload_request* request,
                                  sw_offload_answer* answer) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)device;
  if (strcmp(request->name, SW_OFFLOAD_MATMUL) != 0) return NULL;
  const sw_offload_tensor* const* x = request->tensors;
  if (x[0]->dtype != SW_FLOAT32 || x[0]->rank != 3 || x[0]->shape[0] != 1) return NULL;
  /* No allocation of this device has more elements than an int can count. */
  struct Product p = {.m = (int)x[2]->shape[1], .n = (int)x[2]->shape[2], .k = (int)x[0]->shape[2]};
  /* A real driver would measure where its library wins. */
  const int pays = (double)p.m * p.n * p.k > 1e6 + (100 * (double)request->extra_bytes);
  if (!pays && (request->flags & SW_OFFLOAD_FLAG_ALWAYS) == 0) return NULL;
  pthread_once(&once, FindBlas);
  if (sgemm == NULL) return NULL;
  for (int i = 0; i < 3; ++i) {
    const int is_row_major = x[i]->strides[2] == 1;
    p.transposes[i] = is_row_major ? 111 : 112;
    p.leading[i] = (int)x[i]->strides[is_row_major ? 1 : 2];
  }
  struct Product* product = malloc(sizeof *product);
  if (product == NULL) return OutOfMemory();
  p.executable = (sw_driver_executable){.function = {Multiply, product}, .binding_count = 3};
  *product = p;
  answer->executable = &product->executable;
  answer->library = "BLAS";
  return NULL;
}

/* ---- Tasks ---- */

static struct Task* NewCopy(const sw_copy_command* command) {
  struct Task* task = calloc(1, sizeof *task + (2 * sizeof(void*)));
  if (task == NULL) return NULL;
  task->type = SW_COMMAND_COPY;
  task->amount = command->length;
  task->addresses[0] = command->target->bytes + command->target_offset;
  task->addresses[1] = command->source->bytes + command->source_offset;
  return task;
}

static struct Task* NewDispatch(const sw_dispatch_command* command) {
  const sw_driver_executable* executable = command->executable;
  const uint32_t bindings = executable->binding_count;
  const uint32_t* count = command->workgroup_count;
  struct Task* task =
      calloc(1, sizeof *task + (bindings * sizeof(void*)) + executable->constant_bytes);
  if (task == NULL) return NULL;
  for (uint32_t i = 0; i < bindings; ++i) {
    task->addresses[i] = command->bindings[i].memory->bytes + command->bindings[i].offset;
  }
  void* constants = (void*)(task->addresses + bindings);
  if (executable->constant_bytes > 0) {
    memcpy(constants, command->constants, executable->constant_bytes);
  }
  task->type = SW_COMMAND_DISPATCH;
  task->amount = (uint64_t)count[0] * count[1] * count[2];
  task->function = executable->function;
  task->dispatch = (sw_host_dispatch){
      sizeof task->dispatch, {count[0], count[1], count[2]}, task->addresses, constants};
  return task;
}

static sw_status* NewTask(const sw_command* command, struct Task** out_task) {
  switch (command->type) {
    case SW_COMMAND_COPY: *out_task = NewCopy((const sw_copy_command*)command); break;
    case SW_COMMAND_DISPATCH: *out_task = NewDispatch((const sw_dispatch_command*)command); break;
    default: return host->status_create(SW_UNSUPPORTED, "the command's type is unknown");
  }
  return *out_task == NULL ? OutOfMemory() : NULL;
}

static void FreeTasks(struct Task* task) {
  while (task != NULL) {
    struct Task* next = task->next;
    free(task);
    task = next;
  }
}

static sw_code RunTask(const struct Task* task) {
  if (task->type == SW_COMMAND_DISPATCH) {
    return task->function.run(task->function.context, &task->dispatch, 0, task->amount);
  }
  memcpy(task->addresses[0], task->addresses[1], task->amount);
  return SW_OK;
}

/* ---- Queues ---- */

/* Tasks run one after another, which honours every SW_COMMAND_FLAG_AFTER_BARRIER without looking.
 */
static void* Work(void* argument) {
  sw_driver_queue* queue = argument;
  pthread_mutex_lock(&queue->mutex);
  while (!queue->stopping) {
    struct Task* task = queue->first;
    /* Once work is lost the core may free its memory, so nothing more may run. */
    if (task == NULL || queue->lost) {
      pthread_cond_wait(&queue->changed, &queue->mutex);
      continue;
    }
    queue->first = task->next;
    if (queue->first == NULL) queue->end = &queue->first;
    pthread_mutex_unlock(&queue->mutex);
    const sw_code code = RunTask(task);
    pthread_mutex_lock(&queue->mutex);
    if (code != SW_OK) {
      queue->lost = 1;
    } else if (task->value != 0) {
      queue->counter = task->value;
    }
    pthread_cond_broadcast(&queue->changed);
    free(task);
  }
  pthread_mutex_unlock(&queue->mutex);
  return NULL;
}

static void FreeQueue(sw_driver_queue* queue) {
  FreeTasks(queue->first);
  pthread_cond_destroy(&queue->changed);
  pthread_mutex_destroy(&queue->mutex);
  free(queue);
}

static sw_status* SW_CALL CreateQueue(sw_driver_device* device, sw_driver_queue** out_queue) {
  (void)device;
  sw_driver_queue* queue = calloc(1, sizeof *queue);
  if (queue == NULL) return OutOfMemory();
  queue->end = &queue->first;
  pthread_mutex_init(&queue->mutex, NULL);
  /* Setting the time of day must not stretch a timeout. */
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&queue->changed, &attributes);
  pthread_condattr_destroy(&attributes);
  if (pthread_create(&queue->thread, NULL, Work, queue) != 0) {
    FreeQueue(queue);
    return host->status_create(SW_OUT_OF_MEMORY, "the system refused to start a thread");
  }
  *out_queue = queue;
  return NULL;
}

static void SW_CALL DestroyQueue(sw_driver_device* device, sw_driver_queue* queue) {
  (void)device;
  pthread_mutex_lock(&queue->mutex);
  queue->stopping = 1;
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->mutex);
  pthread_join(queue->thread, NULL);
  FreeQueue(queue);
}

static sw_status* SW_CALL Submit(sw_driver_queue* queue, const sw_command* const* commands,
                                 uint32_t command_count, uint64_t value) {
  /* No part of a batch may run if the call fails, so the whole of it is prepared first. */
  struct Task* first = NULL;
  struct Task** end = &first;
  for (uint32_t i = 0; i < command_count; ++i) {
    sw_status* status = NewTask(commands[i], end);
    if (status != NULL) {
      FreeTasks(first);
      return status;
    }
    if (i + 1 == command_count) (*end)->value = value;
    end = &(*end)->next;
  }
  pthread_mutex_lock(&queue->mutex);
  *queue->end = first;
  queue->end = end;
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->mutex);
  return NULL;
}

/* Seconds are split off first, so that even SW_WAIT_FOREVER cannot overflow. */
static struct timespec DeadlineAfter(uint64_t timeout_ns) {
  const uint64_t second = 1000000000;
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const uint64_t nanoseconds = (uint64_t)deadline.tv_nsec + (timeout_ns % second);
  deadline.tv_sec += (time_t)((timeout_ns / second) + (nanoseconds / second));
  deadline.tv_nsec = (long)(nanoseconds % second);
  return deadline;
}

static sw_status* SW_CALL Wait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                               uint64_t* out_counter) {
  const struct timespec deadline = DeadlineAfter(timeout_ns);
  int timed_out = timeout_ns == 0;
  pthread_mutex_lock(&queue->mutex);
  while (queue->counter < value && !queue->lost && !timed_out) {
    timed_out = pthread_cond_timedwait(&queue->changed, &queue->mutex, &deadline) != 0;
  }
  *out_counter = queue->counter;
  const int lost = queue->lost;
  pthread_mutex_unlock(&queue->mutex);
  return lost ? host->status_create(SW_DEVICE_LOST, "a kernel failed to run") : NULL;
}

/* ---- The table ---- */

const sw_driver_table* SW_CALL sw_plugin_entry(void) {
  static const sw_driver_table kTable = {
      .struct_size = sizeof(sw_driver_table),
      .abi_version = SW_PLUGIN_ABI_VERSION,
      .name = "example",
      .initialize = Initialize,
      .device_query = Query,
      .device_query_string = QueryString,
      .device_create = CreateDevice,
      .memory_allocate = Allocate,
      .memory_free = Free,
      .executable_create = CreateExecutable,
      .executable_destroy = DestroyExecutable,
      .queue_create = CreateQueue,
      .queue_destroy = DestroyQueue,
      .queue_submit = Submit,
      .queue_wait = Wait,
      .offload_create = Offload,
  };
  return &kTable;
}
