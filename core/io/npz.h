// NumPy's .npz format: a ZIP archive of .npy files.
#pragma once

#include "core/io/contents.h"
#include "core/io/file.h"

namespace sw::io {

Arrays LoadNpz(const InputFile& file, const LoadOptions& options);
void SaveNpz(OutputFile& file, const Arrays& arrays, bool compress);

}  // namespace sw::io
