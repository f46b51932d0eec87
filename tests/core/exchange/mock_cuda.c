/* A stand-in for libcuda.so.1, whose second device is lavapipe and whose addresses are the host's.
 *
 * Work runs only in cuCtxSynchronize, so a missing wait leaves stale data. A call that breaks one
 * of CUDA's rules fails, and is counted. One thread at a time may use it. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { kDevices = 2, kMostWork = 64, kMostAxes = 33, kInvalid = 1, kCapturing = 900 };

/* What the tests read and set. */
struct {
  int64_t starts, waits, copies, imports, live_imports, live_mappings, misuses;
  int64_t import_result, push_result, wait_result;
  char uuid[16];
} mock;

/* The argument of the product's kernel, and also the form of all other work. */
typedef struct {
  char* source;
  char* target;
  uint64_t count;
  uint32_t width;
  uint32_t rank;
  struct {
    int64_t extent, stride;
  } axes[kMostAxes];
} Gather;

typedef struct Block {
  char* pages;
  size_t file_size, lead, size;
  int is_mapped;
  struct Block* next;
} Block;

static Gather pending[kMostWork];
static int pending_count;
static Block* blocks;
static char contexts[kDevices];
static __thread void* stack[8];
static __thread int depth;

static int Misuse(void) {
  ++mock.misuses;
  return kInvalid;
}

static int InContext(void) { return depth > 0 && stack[depth - 1] == &contexts[1]; }

static void Run(const Gather* work) {
  for (uint64_t i = 0; i < work->count; ++i) {
    const char* from = work->source;
    int64_t rest = (int64_t)i;
    for (uint32_t axis = 0; axis < work->rank; ++axis) {
      from += rest % work->axes[axis].extent * work->axes[axis].stride;
      rest /= work->axes[axis].extent;
    }
    char* to = work->target + (i * work->width);
    if (work->rank > 0 && ((uintptr_t)from | (uintptr_t)to) % work->width != 0) Misuse();
    memcpy(to, from, work->width);
  }
}

static int Defer(const Gather* work) {
  if (pending_count == kMostWork) return Misuse();
  pending[pending_count++] = *work;
  return 0;
}

/* NOLINTBEGIN(readability-identifier-naming): the names are CUDA's, or in the manner of C. */

/* ---- For the tests ---- */

/* Another library's copy, on a stream of its own. */
int mock_enqueue_copy(void* target, void* source, uint32_t size) {
  const Gather work = {.source = source, .target = target, .count = 1, .width = size};
  return Defer(&work);
}

void mock_run_pending(void) {
  for (int i = 0; i < pending_count; ++i) Run(&pending[i]);
  pending_count = 0;
}

int mock_context_depth(void) { return depth; }

/* ---- CUDA ---- */

int cuInit(unsigned flags) {
  ++mock.starts;
  return flags == 0 ? 0 : Misuse();
}

int cuGetErrorName(int result, const char** name) {
  *name = result == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
  return *name != NULL ? 0 : kInvalid;
}

int cuDeviceGetCount(int* count) {
  *count = kDevices;
  return 0;
}

/* A handle need not be the ordinal. */
int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal + 10;
  return ordinal >= 0 && ordinal < kDevices ? 0 : Misuse();
}

int cuDeviceGetUuid_v2(char* uuid, int device) {
  memcpy(uuid, device == 11 ? mock.uuid : "another GPU's id", sizeof mock.uuid);
  return 0;
}

/* The other library works on the second device alone. */
int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  *flags = 0;
  *is_active = device == 11;
  return 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = &contexts[1];
  return device == 11 ? 0 : Misuse();
}

int cuCtxPushCurrent_v2(void* context) {
  if (mock.push_result != 0) return (int)mock.push_result;
  if (depth == 8) return Misuse();
  stack[depth++] = context;
  return 0;
}

int cuCtxPopCurrent_v2(void** context) {
  if (depth == 0) return Misuse();
  *context = stack[--depth];
  return 0;
}

/* A capture leaves the work still to run, and any other failure ends it. */
int cuCtxSynchronize(void) {
  if (!InContext()) return Misuse();
  ++mock.waits;
  if (mock.wait_result == 0) mock_run_pending();
  if (mock.wait_result != kCapturing) pending_count = 0;
  return (int)mock.wait_result;
}

typedef struct {
  int type;
  union {
    int descriptor;
    void* pointers[2];
  } handle;
  unsigned long long size;
  unsigned flags;
} HandleDescription;

/* Mesa's opaque fd is a file that begins with its size and the offset of the memory. */
int cuImportExternalMemory(Block** memory, const HandleDescription* given) {
  if (mock.import_result != 0) return (int)mock.import_result;
  const int file = given->handle.descriptor;
  size_t header[2];
  struct stat status;
  if (!InContext() || given->type != 1 || fstat(file, &status) != 0 ||
      pread(file, header, sizeof header, 0) != sizeof header ||
      header[1] + given->size > (size_t)status.st_size) {
    return Misuse();
  }
  char* pages = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (pages == MAP_FAILED) return Misuse();
  close(file);
  *memory = malloc(sizeof(Block));
  **memory = (Block){pages, status.st_size, header[1], given->size, 0, blocks};
  blocks = *memory;
  ++mock.imports;
  ++mock.live_imports;
  return 0;
}

int cuExternalMemoryGetMappedBuffer(char** address, Block* memory, const uint64_t range[2]) {
  if (!InContext() || memory->is_mapped || range[0] != 0 || range[1] > memory->size) {
    return Misuse();
  }
  memory->is_mapped = 1;
  *address = memory->pages + memory->lead;
  ++mock.live_mappings;
  return 0;
}

static int Holds(const Block* block, const char* address) {
  return (uintptr_t)address - (uintptr_t)block->pages < block->file_size;
}

int cuMemFree_v2(const char* address) {
  Block* block = blocks;
  while (block != NULL && block->pages + block->lead != address) block = block->next;
  if (!InContext() || block == NULL || !block->is_mapped) return Misuse();
  for (int i = 0; i < pending_count; ++i) {
    if (Holds(block, pending[i].source) || Holds(block, pending[i].target)) return Misuse();
  }
  block->is_mapped = 0;
  --mock.live_mappings;
  return 0;
}

int cuDestroyExternalMemory(Block* memory) {
  if (!InContext() || memory->is_mapped) return Misuse();
  Block** link = &blocks;
  while (*link != memory) link = &(*link)->next;
  *link = memory->next;
  munmap(memory->pages, memory->file_size);
  free(memory);
  --mock.live_imports;
  return 0;
}

/* The default stream does not wait for other libraries' streams, so its work goes first. */
static int CopyOnDefaultStream(const Gather* work) {
  if (!InContext() || Defer(work) != 0) return Misuse();
  memmove(pending + 1, pending, (pending_count - 1) * sizeof(Gather));
  pending[0] = *work;
  ++mock.copies;
  return 0;
}

int cuMemcpyDtoDAsync_v2(void* target, void* source, size_t size, void* stream) {
  const Gather work = {.source = source, .target = target, .count = 1, .width = (uint32_t)size};
  return stream == NULL ? CopyOnDefaultStream(&work) : Misuse();
}

int cuModuleLoadData(const void** module, const void* code) {
  *module = code;
  return InContext() ? 0 : Misuse();
}

int cuModuleGetFunction(const void** kernel, const void* module, const char* name) {
  *kernel = module;
  return strstr(module, name) != NULL ? 0 : Misuse();
}

int cuLaunchKernel(void* kernel, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads_x, unsigned threads_y, unsigned threads_z,
                   unsigned shared_bytes, void* stream, void** arguments, void** extra) {
  const Gather* work = arguments[0];
  const int is_plain = kernel != NULL && blocks_y * blocks_z * threads_y * threads_z == 1 &&
                       shared_bytes == 0 && stream == NULL && extra == NULL;
  return is_plain && (uint64_t)blocks_x * threads_x >= work->count ? CopyOnDefaultStream(work)
                                                                   : Misuse();
}

/* NOLINTEND(readability-identifier-naming) */
