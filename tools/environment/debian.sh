# shellcheck shell=bash
# What conda-forge lacks comes from the system's apt sources, by the lists in debian/. It is unpacked
# into a folder of its own, without root, beside the dependencies that the system does not have.
#
#   unpack_tiers FOLDER build test
#
# A tier may have no list. FOLDER/.tiers holds a copy of each list once it is unpacked.

debian_lists=$(dirname "${BASH_SOURCE[0]}")/debian

# missing_lists FOLDER TIER...
missing_lists() {
  local folder=$1 tier
  shift
  for tier; do
    if [[ -f $debian_lists/$tier.txt ]] && ! cmp -s "$debian_lists/$tier.txt" "$folder/.tiers/$tier.txt"; then
      printf '%s\n' "$debian_lists/$tier.txt"
    fi
  done
}

# private_apt FOLDER ARGUMENT...: apt-get with an index of its own, since the system's may be stale.
private_apt() {
  local work=$1
  shift
  mkdir -p "$work/lists/partial" "$work/archives/partial"
  apt-get -qq -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)" \
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" \
    -o "Dir::Cache::Archives=$work/archives" "$@"
}

# download_packages FOLDER PACKAGE...
download_packages() {
  local work=$1
  shift
  # An unrelated source may be out of reach. If one that matters is, the next command says so.
  private_apt "$work" update || true
  private_apt "$work" install --yes --download-only --reinstall --no-install-recommends "$@"
}

# Lets the programs and libraries under $1 find the libraries that will be in $2.
relocate() {
  local file
  while IFS= read -r -d '' file; do
    if patchelf --print-rpath "$file" &>/dev/null; then
      patchelf --add-rpath "$2/usr/lib/x86_64-linux-gnu" "$file" || return
    fi
  done < <(find "$1/usr" -type f \( -name '*.so*' -o -path '*/bin/*' \) -print0)
}

add_packages() {
  local folder=$1 work=$1.download files packages archive
  shift
  # Another run may have done the work while this one waited for the lock.
  mapfile -t files < <(missing_lists "$folder" "$@")
  ((${#files[@]})) || return 0
  mapfile -t packages < <(grep -hv '^#' "${files[@]}")

  say "Unpacking into $folder: ${packages[*]}"
  rm -rf "$work"
  download_packages "$work" "${packages[@]}" >&2 || return
  for archive in "$work"/archives/*.deb; do dpkg-deb --extract "$archive" "$work/root" || return; done
  # The loaders of OpenCL and Level Zero are those of the conda prefix.
  rm -f "$work"/root/usr/lib/*/{libOpenCL,libze_loader,libze_*_layer}.so*
  relocate "$work/root" "$folder" || return
  mkdir -p "$folder/.tiers"
  cp --archive --link --remove-destination "$work/root/." "$folder" || return
  cp "${files[@]}" "$folder/.tiers"
  rm -rf "$work"
}

# unpack_tiers FOLDER TIER...: a failure is left to whatever needs the packages.
unpack_tiers() {
  local files
  mapfile -t files < <(missing_lists "$@")
  ((${#files[@]})) || return 0
  if command -v apt-get >/dev/null && locked "$1.lock" add_packages "$@"; then return; fi
  say "Going on without these Debian packages, which apt-get is not here for or could not fetch.
Unless the system has them, install its equivalents:
$(sed 's/^/  /' "${files[@]}")"
}

# debian_library FOLDER PATH: the unpacked library, or else the system's.
debian_library() {
  if [[ -e $1/usr/lib/$2 ]]; then printf '%s\n' "$1/usr/lib/$2"; else printf '%s\n' "/usr/lib/$2"; fi
}
