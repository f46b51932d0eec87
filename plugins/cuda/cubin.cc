#include "cuda/cubin.h"

#include <elf.h>

#include <cstring>

namespace sw::cuda {
namespace {

// Of CUjit_option and CUjitInputType.
constexpr int kErrorLog = 5;
constexpr int kErrorLogBytes = 6;
constexpr int kPtxInput = 1;

void CheckHolds(std::string_view cubin, uint64_t offset, uint64_t size) {
  if (offset > cubin.size() || size > cubin.size() - offset) {
    throw Error(SW_INVALID_ARGUMENT, "the cubin is cut short");
  }
}

template <typename Header>
Header ReadHeader(std::string_view cubin, uint64_t offset) {
  Header header{};
  CheckHolds(cubin, offset, sizeof header);
  std::memcpy(&header, cubin.data() + offset, sizeof header);
  return header;
}

}  // namespace

// Loading the PTX as a module would compile it too, but only the linker gives out the cubin.
std::string CompilePtx(const ContextRef& context, std::string_view ptx) {
  const Api& api = context.api;
  std::array<char, 4096> log{};
  std::array options = {kErrorLog, kErrorLogBytes};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  Owned<Linker, &Api::cuLinkDestroy> linker(context);
  SW_CUDA_CALL(api, cuLinkCreate, options.size(), options.data(), values.data(), linker.out());
  std::string text(ptx);
  void* cubin = nullptr;
  size_t size = 0;
  try {
    SW_CUDA_CALL(api, cuLinkAddData, linker.get(), kPtxInput, text.data(), text.size() + 1,
                 "kernel.ptx", 0, nullptr, nullptr);
    SW_CUDA_CALL(api, cuLinkComplete, linker.get(), &cubin, &size);
  } catch (const Error& error) {
    if (log.front() == '\0') throw;
    throw Error(error.code(), error.what() + (". Build log:\n" + std::string(log.data())));
  }
  return {static_cast<const char*>(cubin), size};
}

// CuPy drops the last byte of what NVRTC gives it. That is a zero at the end of the last table of
// headers, and the string's terminator takes its place.
std::string CheckedCubin(std::string_view given) {
  if (!given.starts_with(ELFMAG)) throw Error(SW_INVALID_ARGUMENT, "the cubin is no ELF file");
  std::string cubin(given);
  const std::string_view terminated(cubin.c_str(), cubin.size() + 1);
  const auto file = ReadHeader<Elf64_Ehdr>(given, 0);
  CheckHolds(terminated, file.e_phoff, uint64_t{file.e_phnum} * file.e_phentsize);
  CheckHolds(terminated, file.e_shoff, uint64_t{file.e_shnum} * file.e_shentsize);
  for (uint64_t i = 0; i < file.e_shnum; ++i) {
    const auto section = ReadHeader<Elf64_Shdr>(terminated, file.e_shoff + (i * file.e_shentsize));
    // Some of NVIDIA's own types of section, such as shared memory, take no room in the file.
    const bool has_contents =
        section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOOS;
    if (has_contents) CheckHolds(given, section.sh_offset, section.sh_size);
  }
  return cubin;
}

}  // namespace sw::cuda
