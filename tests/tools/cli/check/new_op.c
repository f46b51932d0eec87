/* Preloaded into the command, this makes the library seem to have an op that the suite lacks. */

#include <stddef.h>

#include "stridewise/stridewise.h"

sw_status* SW_CALL sw_op_names(sw_list** out_names) {
  sw_status* status = sw_list_create(out_names);
  return status != NULL ? status : sw_list_set_string(*out_names, SW_APPEND, "brand_new");
}
