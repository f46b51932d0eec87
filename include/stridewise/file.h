/* Arrays in .npy, .npz and .safetensors files, and programs in .stridewise files. docs/files.md has
 * the details.
 *
 *   sw_file_load("weights.safetensors", NULL, 0, SW_DEFAULT_MAX_EXPANDED_BYTES, &arrays);
 *   sw_file_save("weights.npz", arrays, NULL, SW_SAVE_COMPRESSED);
 *
 * A list of arrays holds names and views in turn; see sw_list_find. The one array of a .npy file
 * has a null name. Where a file holds something else beside its arrays, such as strings or pickled
 * objects, the loaded list has a string in the place of that view, which says why there is none.
 * For a .stridewise file, a program (see program.h) may stand in the place of a view, and an only
 * member may have a null name. Loading a program runs nothing.
 * A list of metadata holds keys and values in turn, all strings.
 *
 * A damaged file gives SW_INVALID_ARGUMENT. One whose dtypes all cannot be held gives
 * SW_WRONG_TYPE. */
#ifndef STRIDEWISE_FILE_H_
#define STRIDEWISE_FILE_H_

#include "stridewise/base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SW_LOAD_NO_MMAP 1U    /* read everything now, as is the default */
#define SW_SAVE_COMPRESSED 2U /* for .npz only */
/* On a device with host memory, map a large file instead of reading it. Writing to the arrays never
 * changes the file, but nobody may truncate or overwrite it in place while they live. */
#define SW_LOAD_MMAP 4U
/* `max_expanded_bytes` is a number of bytes even if it equals SW_DEFAULT_MAX_EXPANDED_BYTES. */
#define SW_LOAD_EXACT_LIMIT 8U

/* Stands for 1,032 times the archive's size, which no data that deflate has compressed exceeds. */
#define SW_DEFAULT_MAX_EXPANDED_BYTES 2147483648U

/* Tells the format by the contents; the index of a sharded model gives the arrays of all its
 * shards. A NULL device is the default one. An archive is refused if its contents exceed both its
 * own size and `max_expanded_bytes`. */
SW_API sw_status* SW_CALL sw_file_load(const char* path, sw_device* device, uint32_t flags,
                                       uint64_t max_expanded_bytes, sw_list** out_arrays);
/* Reads no array. The list is empty for .npy and .npz, which have no metadata. */
SW_API sw_status* SW_CALL sw_file_load_metadata(const char* path, sw_list** out_metadata);

/* Tells the format by the end of `path`. A path without an extension gets one: .stridewise for
 * programs, .safetensors if `metadata` is not NULL, or else .npy for an array without a name and
 * .npz for named ones.
 *
 * Waits for the arrays, writes a new file, and only then puts that in the place of the old one. */
SW_API sw_status* SW_CALL sw_file_save(const char* path, const sw_list* arrays,
                                       const sw_list* metadata, uint32_t flags);

/* A file that the caller reads or writes for us: one in memory, say. Its callbacks run on the
 * calling thread, and transfer all `size` bytes or fail. */
typedef struct sw_file_stream {
  uint32_t struct_size;
  const char* name; /* optional; for messages, and its extension tells the format of a save */
  void* user_data;
  /* For loading. No read goes past `size`. The last one from a .npy file ends where its array
   * does, so that another may follow it. */
  uint64_t size;
  sw_status*(SW_CALL* read)(void* user_data, uint64_t offset, void* data, uint64_t size);
  /* For saving. It appends. */
  sw_status*(SW_CALL* write)(void* user_data, const void* data, uint64_t size);
} sw_file_stream;

/* As the three calls above. A stream is never mapped, and a save that fails may have written a
 * part. If the name tells no format, the arrays and `metadata` do, as for a path. */
SW_API sw_status* SW_CALL sw_file_load_stream(const sw_file_stream* stream, sw_device* device,
                                              uint32_t flags, uint64_t max_expanded_bytes,
                                              sw_list** out_arrays);
SW_API sw_status* SW_CALL sw_file_load_metadata_stream(const sw_file_stream* stream,
                                                       sw_list** out_metadata);
SW_API sw_status* SW_CALL sw_file_save_stream(const sw_file_stream* stream, const sw_list* arrays,
                                              const sw_list* metadata, uint32_t flags);

#ifdef __cplusplus
}
#endif

#endif /* STRIDEWISE_FILE_H_ */
