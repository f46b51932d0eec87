# The toolchain for aarch64 Linux, in the folder that tools/cross/aarch64.sh fills.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

set(cross $ENV{STRIDEWISE_AARCH64_DIR})
set(CMAKE_C_COMPILER ${cross}/tools/bin/aarch64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${cross}/tools/bin/aarch64-conda-linux-gnu-g++)

# This processor has only Armv8.0, so an instruction beyond the baseline fails the tests.
set(CMAKE_CROSSCOMPILING_EMULATOR ${cross}/tools/bin/qemu-execve-aarch64 -cpu cortex-a72
  -L ${cross}/debian -E LD_LIBRARY_PATH=${cross}/libraries/lib)

# The tools come last, since only their headers are of use.
set(CMAKE_FIND_ROOT_PATH
  ${cross}/libraries ${cross}/debian ${cross}/debian/usr/lib/llvm-22 ${cross}/tools)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
