#include "tests/system/faults/host_memory.h"

#include <link.h>
#include <unwind.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <string_view>
#include <unordered_set>

#include "stridewise/base.h"

namespace stridewise::test {
namespace {

enum class Owner : uint8_t { kOther, kProduct, kItsCaller };

struct Code {
  uintptr_t begin;
  uintptr_t end;
  Owner owner;
};

// All of these work before any constructor has run, and after all destructors.
constinit std::array<Code, 128> known_code{};
constinit std::atomic<size_t> known_count = 0;
constinit Trigger host_trigger;
constinit std::mutex blocks_mutex;
constinit std::unordered_set<void*>* live_blocks = nullptr;
constinit thread_local bool is_bookkeeping = false;

Owner OwnerOf(uintptr_t address) {
  const Code* end = known_code.data() + known_count;
  for (const Code* code = known_code.data(); code != end; ++code) {
    if (address >= code->begin && address < code->end) return code->owner;
  }
  return Owner::kOther;
}

bool IsProduct(void* caller) {
  struct Search {
    uintptr_t caller;
    Owner owner;
    bool has_begun = false;
  };
  const auto address = reinterpret_cast<uintptr_t>(caller);
  Search search{address, OwnerOf(address)};
  const auto look = [](_Unwind_Context* frame, void* data) {
    Search& search = *static_cast<Search*>(data);
    search.has_begun = search.has_begun || _Unwind_GetIP(frame) == search.caller;
    if (search.has_begun) search.owner = OwnerOf(_Unwind_GetIP(frame));
    return search.owner == Owner::kItsCaller ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  if (search.owner == Owner::kItsCaller) _Unwind_Backtrace(look, &search);
  return search.owner == Owner::kProduct;
}

int NoteLibrary(dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
  const std::string_view path = library->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const bool is_ours = name.starts_with("libstridewise") || name.starts_with("stridewise-");
  if (name.starts_with("stridewise-llvm")) return 0;  // LLVM cannot recover, and is then given up.
  if (!is_ours && !name.starts_with("libstdc++") && !name.starts_with("libabsl_")) return 0;
  for (int i = 0; i < library->dlpi_phnum; ++i) {
    const auto& segment = library->dlpi_phdr[i];
    const uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
    if ((segment.p_flags & PF_X) == 0 || OwnerOf(begin) != Owner::kOther) continue;
    known_code.at(known_count) = {begin, begin + segment.p_memsz,
                                  is_ours ? Owner::kProduct : Owner::kItsCaller};
    ++known_count;
  }
  return 0;
}

template <typename Change>
void ChangeBlocks(const Change& change) {
  if (live_blocks == nullptr || is_bookkeeping) return;
  const std::scoped_lock lock(blocks_mutex);
  is_bookkeeping = true;
  change(*live_blocks);
  is_bookkeeping = false;
}

void* TryNew(void* caller, size_t size, std::align_val_t alignment = {}) {
  const bool is_product = !is_bookkeeping && IsProduct(caller);
  if (is_product && host_trigger.Fires()) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, std::max(static_cast<size_t>(alignment), alignof(std::max_align_t)),
                     size) != 0) {
    return nullptr;
  }
  if (is_product) ChangeBlocks([&](auto& blocks) { blocks.insert(block); });
  return block;
}

// Only a thread's frame for kernels is allocated this way. The thread keeps it, and on a busy
// machine a worker may first need it in any trial, so it does not count as a live block.
void* AsFrame(void* block) {
  ChangeBlocks([&](auto& blocks) { blocks.erase(block); });
  return block;
}

void* OrThrow(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void DeleteBlock(void* block) {
  ChangeBlocks([&](auto& blocks) { blocks.erase(block); });
  std::free(block);
}

}  // namespace

void WatchHostMemory() {
  if (live_blocks == nullptr) live_blocks = new std::unordered_set<void*>();
  dl_iterate_phdr(NoteLibrary, nullptr);
}

Trigger& HostTrigger() { return host_trigger; }

int64_t LiveHostBlocks() {
  const std::scoped_lock lock(blocks_mutex);
  return std::ssize(*live_blocks);
}

// A sanitizer needs malloc for itself.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): glibc's names
extern "C" void* __libc_malloc(size_t size);

extern "C" SW_EXPORT void* malloc(size_t size) noexcept {
  const Owner owner = OwnerOf(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
  return owner == Owner::kProduct && host_trigger.Fires() ? nullptr : __libc_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif

}  // namespace stridewise::test

// Every form, since a sanitizer's own would not lead to the plain ones.
#define SW_NEW(...) stridewise::test::TryNew(__builtin_return_address(0), __VA_ARGS__)
#define SW_REPLACE(new_form, delete_form)                                                   \
  void* operator new_form(size_t n) { return stridewise::test::OrThrow(SW_NEW(n)); }        \
  void* operator new_form(size_t n, std::align_val_t a) {                                   \
    return stridewise::test::OrThrow(SW_NEW(n, a));                                         \
  }                                                                                         \
  void* operator new_form(size_t n, const std::nothrow_t&) noexcept { return SW_NEW(n); }   \
  void* operator new_form(size_t n, std::align_val_t a, const std::nothrow_t&) noexcept {   \
    return stridewise::test::AsFrame(SW_NEW(n, a));                                         \
  }                                                                                         \
  void operator delete_form(void* p) noexcept { stridewise::test::DeleteBlock(p); }         \
  void operator delete_form(void* p, size_t) noexcept { stridewise::test::DeleteBlock(p); } \
  void operator delete_form(void* p, std::align_val_t) noexcept {                           \
    stridewise::test::DeleteBlock(p);                                                       \
  }                                                                                         \
  void operator delete_form(void* p, size_t, std::align_val_t) noexcept {                   \
    stridewise::test::DeleteBlock(p);                                                       \
  }

SW_REPLACE(new, delete)
SW_REPLACE(new[], delete[])
