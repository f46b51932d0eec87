/* Arrays in .npy, .npz and .safetensors files. docs/files.md has the details.
 *
 *   sw_file_load("weights.safetensors", NULL, 0, SW_DEFAULT_MAX_EXPANDED_BYTES, &arrays);
 *   sw_file_save("weights.npz", arrays, NULL, SW_SAVE_COMPRESSED);
 *
 * A list of arrays holds names and views in turn. The one array of a .npy file has a null name.
 * A list of metadata holds keys and values in turn, all strings.
 *
 * A damaged file gives SW_INVALID_ARGUMENT, and a dtype that cannot be held SW_WRONG_TYPE. */
#ifndef STRIDEWISE_FILE_H_
#define STRIDEWISE_FILE_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SW_LOAD_NO_MMAP 1U    /* read everything now, so that the arrays are free of the file */
#define SW_SAVE_COMPRESSED 2U /* for .npz only */

#define SW_DEFAULT_MAX_EXPANDED_BYTES 2147483648U

/* Tells the format by the contents. A NULL device is the default one. An archive is refused if its
 * contents exceed both its own size and `max_expanded_bytes`.
 *
 * On a device with host memory a large file is mapped. Writing to the arrays never changes the
 * file, but nobody may truncate or overwrite it in place while they live. */
SW_API sw_status* SW_CALL sw_file_load(const char* path, sw_device* device, uint32_t flags,
                                       uint64_t max_expanded_bytes, sw_list** out_arrays);
/* Reads no array. Only .safetensors has metadata: the list is empty for the other formats. */
SW_API sw_status* SW_CALL sw_file_load_metadata(const char* path, sw_list** out_metadata);

/* Tells the format by the end of `path`. Waits for the arrays, writes a new file, and only then
 * puts that in the place of the old one. `metadata` may be NULL. */
SW_API sw_status* SW_CALL sw_file_save(const char* path, const sw_list* arrays,
                                       const sw_list* metadata, uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_FILE_H_ */
