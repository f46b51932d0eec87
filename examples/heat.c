/* The steady temperature of a square plate whose top edge is held at 100 degrees and whose other
 * edges are held at 0, by Jacobi iteration.
 *
 *   heat [DEVICE]      for example: heat vulkan
 *
 * Four such plates, each turned by a quarter, add up to one that is at 100 degrees all over. So
 * the centre and the mean must both come out at 25. */
#include <stdio.h>
#include <stdlib.h>
#include <stridewise/stridewise.h>

enum { kSide = 17, kInner = kSide - 2, kSteps = 1000 };

/* Every call returns a status, which is NULL on success. */
static void Check(sw_status* status) {
  if (status == NULL) return;
  fprintf(stderr, "heat: %s\n", sw_status_message(status));
  sw_status_release(status);
  exit(EXIT_FAILURE);
}

/* A new list of one or two views. */
static sw_list* ListOf(sw_view* first, sw_view* second) {
  sw_list* list = NULL;
  Check(sw_list_create(&list));
  Check(sw_list_set_object(list, SW_APPEND, first));
  if (second != NULL) Check(sw_list_set_object(list, SW_APPEND, second));
  return list;
}

/* Calls an op by name and releases its arguments. */
static sw_view* Call(const char* op, sw_list* arguments) {
  sw_list* results = NULL;
  sw_view* result = NULL;
  Check(sw_list_create(&results));
  Check(sw_op_call(op, NULL, arguments, NULL, results));
  Check(sw_list_get_object(results, 0, SW_KIND_VIEW, &result));
  sw_release(results);
  sw_release(arguments);
  return result;
}

/* plate[row:row + size, column:column + size], which shares the plate's memory. */
static sw_view* Window(sw_view* plate, int64_t row, int64_t column, int64_t size) {
  sw_view* rows = NULL;
  sw_view* window = NULL;
  Check(sw_view_slice(plate, 0, row, row + size, 1, &rows));
  Check(sw_view_slice(rows, 1, column, column + size, 1, &window));
  sw_release(rows);
  return window;
}

/* The mean of each inner point's four neighbours. This runs once, to be traced into one kernel. */
static sw_status* SW_CALL Relax(void* user_data, const sw_list* arguments, sw_list* results) {
  static const int64_t kCorners[4][2] = {{0, 1}, {2, 1}, {1, 0}, {1, 2}};
  (void)user_data;
  sw_view* plate = NULL;
  Check(sw_list_get_object(arguments, 0, SW_KIND_VIEW, &plate));

  sw_view* sum = Window(plate, kCorners[0][0], kCorners[0][1], kInner);
  for (int i = 1; i < 4; ++i) {
    sw_view* neighbours = Window(plate, kCorners[i][0], kCorners[i][1], kInner);
    sw_list* terms = ListOf(sum, neighbours);
    sw_release(neighbours);
    sw_release(sum);
    sum = Call("add", terms);
  }
  sw_list* factors = ListOf(sum, NULL);
  Check(sw_list_set_float64(factors, SW_APPEND, 0.25));
  sw_view* mean = Call("multiply", factors);
  Check(sw_list_set_object(results, SW_APPEND, mean));

  sw_release(mean);
  sw_release(sum);
  sw_release(plate);
  return NULL;
}

/* Waits for a view of one element, and releases it. */
static float TakeValue(sw_view* view) {
  float value = 0;
  Check(sw_view_read(view, &value, sizeof value));
  sw_release(view);
  return value;
}

int main(int argc, char** argv) {
  sw_device* device = NULL;
  const char* name = NULL;
  Check(sw_device_get(argc > 1 ? argv[1] : NULL, &device));
  Check(sw_device_name(device, &name));

  float start[kSide][kSide] = {{0}};
  for (int column = 0; column < kSide; ++column) start[0][column] = 100;
  const int64_t shape[2] = {kSide, kSide};
  sw_view* plate = NULL;
  Check(sw_view_from_host(device, SW_FLOAT32, 2, shape, start, sizeof start, &plate));
  sw_view* inside = Window(plate, 1, 1, kInner);

  /* The destination may overlap the argument: the result is as if all reading came first. */
  sw_function* relax = NULL;
  Check(sw_function_fuse("relax", Relax, NULL, NULL, &relax));
  sw_list* arguments = ListOf(plate, NULL);
  sw_list* destinations = ListOf(inside, NULL);
  for (int step = 0; step < kSteps; ++step) {
    Check(sw_function_call(relax, NULL, arguments, destinations, NULL));
  }

  const float centre = TakeValue(Window(plate, kSide / 2, kSide / 2, 1));
  const float mean = TakeValue(Call("mean", ListOf(inside, NULL)));
  printf("%s: centre %.2f, mean %.2f\n", name, centre, mean);

  sw_release(destinations);
  sw_release(arguments);
  sw_release(relax);
  sw_release(inside);
  sw_release(plate);
  sw_release(device);
  return EXIT_SUCCESS;
}
