/* Continues a text with the model that export_gpt2.py has saved: generate FILE DEVICE COUNT
 * TOKEN... For example: generate gpt2.stridewise vulkan 20 464 3139 286 4881 318 */
#include <stdio.h>
#include <stdlib.h>
#include <stridewise/stridewise.h>

static void Check(sw_status* status) {
  if (status == NULL) return;
  fprintf(stderr, "generate: %s\n", sw_status_message(status));
  exit(EXIT_FAILURE);
}

static void GetMember(const sw_list* file, const char* name, sw_kind kind, void* out_handle) {
  int64_t index;
  Check(sw_list_find(file, name, &index));
  Check(sw_list_get_object(file, index, kind, out_handle));
}

int main(int argc, char** argv) {
  int32_t ids[1024];
  const int64_t length = argc - 4;
  if (length < 1 || length > 1024)
    Check(sw_status_create(SW_INVALID_ARGUMENT, "give FILE DEVICE COUNT and 1 to 1,024 tokens"));
  for (int i = 0; i < length; ++i) ids[i] = (int32_t)strtol(argv[4 + i], NULL, 10);

  sw_device* device;
  sw_list *file, *tokens;
  sw_function *prefill, *decode;
  sw_view *vocabulary, *prompt;
  Check(sw_device_get(argv[2], &device));
  Check(sw_file_load(argv[1], device, 0, 0, &file));
  GetMember(file, "prefill", SW_KIND_FUNCTION, &prefill);
  GetMember(file, "decode", SW_KIND_FUNCTION, &decode);
  GetMember(file, "vocabulary", SW_KIND_VIEW, &vocabulary);
  Check(sw_view_from_host(device, SW_INT32, 1, &length, ids, length * sizeof *ids, &prompt));
  Check(sw_list_create(&tokens));
  Check(sw_list_set_object(tokens, SW_APPEND, prompt));

  for (long i = 0; i < strtol(argv[3], NULL, 10); ++i) {
    sw_view *next, *row;
    int32_t id;
    char text[128];
    /* The result replaces the argument, and so is that of the next call. */
    Check(sw_function_call(i == 0 ? prefill : decode, NULL, tokens, NULL, tokens));
    Check(sw_list_get_object(tokens, 0, SW_KIND_VIEW, &next));
    Check(sw_view_read(next, &id, sizeof id));
    Check(sw_view_slice(vocabulary, 0, id, id + 1, 1, &row));
    Check(sw_view_read(row, text, sizeof text));
    printf("%.128s", text);
    fflush(stdout);
    sw_release(row);
    sw_release(next);
  }
  putchar('\n');

  void* handles[] = {tokens, prompt, vocabulary, decode, prefill, file, device};
  for (size_t i = 0; i < sizeof handles / sizeof *handles; ++i) sw_release(handles[i]);
  return EXIT_SUCCESS;
}
