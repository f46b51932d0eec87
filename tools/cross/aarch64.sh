#!/usr/bin/env bash
# Cross-builds the preset aarch64 and runs its tests under qemu. tools/dev starts it, with CMake,
# Ninja and ccache on the path.
#
#   aarch64.sh FOLDER [CTEST_OPTION...]
#
# FOLDER gets the cross compiler and qemu, and the libraries for aarch64 from conda-forge and Debian.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..
# shellcheck source=tools/environment/prefix.sh
source "$root/tools/environment/prefix.sh"
# shellcheck source=tools/environment/debian.sh
source "$root/tools/environment/debian.sh"

export STRIDEWISE_AARCH64_DIR=$1
shift

# Debian's CMake package insists on all of LLVM's programs, and names the solver Z3 by its path in
# an installed system. The companion needs neither.
trim_llvm_package() {
  sed -i -e '/^foreach(_cmake_target IN LISTS _cmake_import_check_targets)/,/^endforeach/d' \
    -e 's|[^;"]*/libz3[.]so;||' "$1"/usr/lib/llvm-*/lib/cmake/llvm/LLVMExports.cmake
}

unpack_arm64_packages() {
  local folder=$1 work=$1.download list packages archive
  local arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64)
  list=$(missing_lists "$folder" aarch64)
  [[ -n $list ]] || return 0
  mapfile -t packages < <(grep -v '^#' "$list")

  say "Unpacking into $folder: ${packages[*]}"
  rm -rf "$folder" "$work"
  private_apt "$work" "${arm64[@]}" update >&2 || true
  (cd "$work" && private_apt "$work" "${arm64[@]}" download "${packages[@]}" >&2) ||
    fail "the system's apt sources must have these for arm64, as Debian 12's do: ${packages[*]}"
  for archive in "$work"/*.deb; do dpkg-deb --extract "$archive" "$folder"; done
  trim_llvm_package "$folder"
  install -D "$list" "$folder/.tiers/${list##*/}"
  rm -rf "$work"
}

build_and_test() {
  cmake --preset aarch64 --log-level=WARNING >&2
  cmake --build --preset aarch64 >&2
  ctest --preset aarch64 --parallel "$(nproc)" "$@"
}

install_tiers "$STRIDEWISE_AARCH64_DIR/tools" aarch64-tools
CONDA_SUBDIR=linux-aarch64 install_tiers "$STRIDEWISE_AARCH64_DIR/libraries" aarch64-libraries
locked "$STRIDEWISE_AARCH64_DIR/debian.lock" unpack_arm64_packages "$STRIDEWISE_AARCH64_DIR/debian"
cd "$root"
locked build/aarch64.lock build_and_test "$@"
