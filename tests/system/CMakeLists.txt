# Tests of the whole product, which belong to no one folder of it.
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(stress)
