/* The example driver with a table that is altered in the way that its file's name says: a copy of
 * this library named stridewise-driver-older.so has an older table, and so on. */

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "example_table.h"

static char name[64];
static char path[4096];
static struct {
  sw_driver_table table;
  void (*future_entries[4])(void);
} longer;

static int Is(const char* variant) { return strcmp(name, variant) == 0; }

static sw_status* SW_CALL Initialize(void* self, const sw_plugin_host* host, uint32_t* out_count) {
  if (Is("refusing")) return host->status_create(SW_UNAVAILABLE, "the card is unplugged");
  sw_status* status = ExampleTable()->initialize(self, host, out_count);
  if (Is("deviceless")) *out_count = 0;
  return status;
}

static int32_t SW_CALL Query(void* self, uint32_t index, const char* key, int64_t* out_value) {
  if (Is("no-memory-size") && strcmp(key, "memory_bytes") == 0) return 0;
  if (Is("no-import") && strcmp(key, "host_memory") == 0) {
    *out_value = 1;
    return 1;
  }
  return ExampleTable()->device_query(self, index, key, out_value);
}

/* The description tells which file was loaded. */
static const char* SW_CALL QueryString(void* self, uint32_t index, const char* key) {
  if (strcmp(key, "description") == 0) return path;
  return ExampleTable()->device_query_string(self, index, key);
}

/* Makes each entry from `offset` on end the process if it is called. */
static void PoisonFrom(size_t offset) {
  void (*const poison)(void) = abort;
  for (; offset < sizeof longer; offset += sizeof poison) {
    memcpy((char*)&longer + offset, (const void*)&poison, sizeof poison);
  }
}

const sw_driver_table* SW_CALL sw_plugin_entry(void) {
  Dl_info info;
  if (dladdr(name, &info) == 0) return NULL;
  snprintf(path, sizeof path, "%s", info.dli_fname);
  if (sscanf(strrchr(path, '/'), "/stridewise-driver-%63[^.]", name) != 1) return NULL;

  sw_driver_table* table = &longer.table;
  *table = *ExampleTable();
  table->name = Is("misnamed") ? "other" : Is("nameless") ? NULL : name;
  table->initialize = Initialize;
  table->device_query = Query;
  table->device_query_string = QueryString;
  if (Is("older")) table->struct_size = offsetof(sw_driver_table, memory_import_host);
  if (Is("first-release")) table->struct_size = offsetof(sw_driver_table, recording_create);
  if (Is("too-short")) table->struct_size = offsetof(sw_driver_table, queue_wait);
  PoisonFrom(table->struct_size);
  if (Is("newer")) table->struct_size = sizeof longer;
  if (Is("next-version")) ++table->abi_version;
  if (Is("no-submit")) table->queue_submit = NULL;
  return Is("tableless") ? NULL : table;
}
