# A driver that is built apart from Stridewise, against its installed package. See docs/plugins.md.
cmake_minimum_required(VERSION 3.25)
project(stridewise_example_driver LANGUAGES C)

find_package(stridewise CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The file must be called stridewise-driver-NAME.so, and needs the headers but not the library.
add_library(stridewise-driver-example MODULE driver.c)
target_link_libraries(stridewise-driver-example PRIVATE
  stridewise::headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(stridewise-driver-example PROPERTIES
  PREFIX ""
  C_STANDARD 99
  C_EXTENSIONS OFF
  C_VISIBILITY_PRESET hidden)
