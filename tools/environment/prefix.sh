# shellcheck shell=bash
# The conda prefix behind tools/dev. It grows by tiers: one for each list of packages in this folder.
#
#   install_tiers PREFIX build test
#
# PREFIX/.tiers holds a copy of each list once it is installed, so a later call only compares files.

lists=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tools/environment/rattler.sh
source "$lists/rattler.sh"

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'tools/dev: %s\n' "$*" >&2
  exit 1
}

# locked FILE COMMAND...: runs the command while no other holder of the lock file runs.
locked() {
  local file=$1
  shift
  mkdir -p "$(dirname "$file")"
  (
    if ! flock --nonblock 9; then
      say "Waiting for another tools/dev, which holds $file"
      flock 9
    fi
    "$@"
  ) 9>"$file"
}

find_conda_client() {
  local candidate
  # A client that is set up as a shell function leaves its path in one of these variables.
  for candidate in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" ~/.local/bin/micromamba; do
    command -v "$candidate" && return
  done
}

has_tiers() {
  local prefix=$1 tier
  shift
  [[ ! -e $prefix.unfinished ]] || return 1
  for tier; do
    [[ -f $prefix/.tiers/$tier.txt && $(<"$prefix/.tiers/$tier.txt") == "$(<"$lists/$tier.txt")" ]] ||
      return 1
  done
}

add_tiers() {
  local prefix=$1 client list verb=install installer=() quiet=() tiers=() files=() options=()
  shift
  # Another run may have done the work while this one waited for the lock.
  if has_tiers "$prefix" "$@"; then return; fi

  if [[ -e $prefix.unfinished ]]; then
    say "The last installation did not finish: making $prefix afresh"
    rm -rf "$prefix"
  elif [[ -e $prefix && ! -d $prefix/.tiers ]]; then
    fail "$prefix was not made by tools/dev. Set STRIDEWISE_DEV_DIR to another folder."
  fi
  if [[ ! -d $prefix ]]; then
    verb=create
    touch "$prefix.unfinished"
  fi

  # The tiers that are there already are named again, so that the solver keeps their versions.
  for list in "$lists"/*.txt; do
    if [[ " $* " == *" $(basename "$list" .txt) "* || -f $prefix/.tiers/${list##*/} ]]; then
      tiers+=("$(basename "$list" .txt)")
      files+=("$list")
      options+=(--file "$list")
    fi
  done
  options+=(--prefix "$prefix")

  if client=$(find_conda_client); then
    installer=("$client" "$verb" --yes --override-channels --channel conda-forge)
    quiet=(--quiet)
  else
    client=py-rattler
    installer=(run_rattler "${prefix%/*}/rattler")
    set_up_rattler "${prefix%/*}/rattler"
  fi

  # Solving and downloading come first, so that losing the network leaves the prefix as it was.
  say "Downloading packages for: ${tiers[*]}"
  "${installer[@]}" "${options[@]}" --download-only >&2 ||
    fail "$client could not get the packages; its reason is above."
  say "Installing into $prefix"
  touch "$prefix.unfinished"
  "${installer[@]}" "${options[@]}" "${quiet[@]}" >&2 ||
    fail "$client could not install the packages; its reason is above."
  mkdir -p "$prefix/.tiers"
  cp "${files[@]}" "$prefix/.tiers"
  rm "$prefix.unfinished"
}

# install_tiers PREFIX TIER...
install_tiers() {
  if has_tiers "$@"; then return; fi
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    fail "the pinned packages are for Linux x86_64, not $(uname -sm). See docs/development.md."
  [[ $1 != *[[:space:]]* ]] ||
    fail "conda-forge's GCC cannot link from a path with a space, as in '$1'.
Set STRIDEWISE_DEV_DIR to a folder without one. The checkout itself may be anywhere."
  locked "$1.lock" add_tiers "$@"
}
