// Finds NVIDIA's libraries. One that the process has loaded comes first, then those in the folders
// of the setting "library_path", and last the system's. That order keeps an older copy from taking
// the place of the one that PyTorch or JAX would load later.
#pragma once

#include "cuda/api.h"

namespace sw::cuda {

struct LibraryName {
  const char* stem;     // "cublasLt" for libcublasLt.so.12
  const char* package;  // its folder among PyPI's packages for CUDA 12
  int version_lag;      // CUDA's major version less the library's
};

// Takes the libraries of CUDA 12 and 13 that the driver can run. Throws if there is none.
plugin::Library OpenLibrary(const Api& api, const LibraryName& name);

}  // namespace sw::cuda
