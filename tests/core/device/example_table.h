/* The table of examples/plugin/driver.c, which is compiled here with its entry renamed. */
#ifndef TESTS_LOADER_EXAMPLE_TABLE_H_
#define TESTS_LOADER_EXAMPLE_TABLE_H_

#include "stridewise/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

const sw_driver_table* SW_CALL ExampleTable(void);

#ifdef __cplusplus
}
#endif

#endif /* TESTS_LOADER_EXAMPLE_TABLE_H_ */
