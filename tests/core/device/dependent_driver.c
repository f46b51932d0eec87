/* A plugin that is whole only together with a library which the loader has to find. */

#include "example_table.h"

const sw_driver_table* SW_CALL sw_plugin_entry(void) { return ExampleTable(); }
