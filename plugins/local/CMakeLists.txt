find_package(Threads REQUIRED)

add_library(stridewise_local STATIC
  driver.cc
  machine.cc
  memory.cc
  thread_pool.cc)
target_include_directories(stridewise_local PUBLIC ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR})
target_link_libraries(stridewise_local PUBLIC stridewise_headers Threads::Threads)

stridewise_add_plugin(local-sync SOURCES sync.cc LIBRARIES stridewise_local)
stridewise_add_plugin(local-task SOURCES task.cc LIBRARIES stridewise_local)
