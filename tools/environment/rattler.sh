# shellcheck shell=bash
# Stands in for a conda client on a machine that has none: py-rattler, in a venv of its own.
#
#   set_up_rattler FOLDER
#   run_rattler FOLDER --prefix PREFIX --file LIST [--download-only]
#
# FOLDER holds the venv and the downloaded packages.

rattler_requirement=py-rattler==0.28.0
rattler_script=$(dirname "${BASH_SOURCE[0]}")/rattler_install.py

# pip_install VENV ARGUMENT...: Debian and Ubuntu leave ensurepip out of python3. There pip runs
# straight from the wheel in their package, which is fetched without root.
pip_install() {
  local venv=$1 pip=(-m pip) wheels
  shift
  if ! "$venv/bin/python" -I -m ensurepip &>/dev/null; then
    command -v apt-get >/dev/null ||
      fail "python3 lacks its module ensurepip. Install that, or micromamba, mamba or conda."
    download_packages "$venv/apt" python3-pip-whl || return
    dpkg-deb --extract "$venv"/apt/archives/python3-pip-whl_*.deb "$venv/apt/root" || return
    wheels=("$venv"/apt/root/usr/share/python-wheels/pip-*.whl)
    pip=("${wheels[0]}/pip")
  fi
  "$venv/bin/python" -I "${pip[@]}" install --quiet --only-binary :all: "$@" || return
  rm -rf "$venv/apt"
}

set_up_rattler() {
  local venv=$1/venv stamp=$1/venv/$rattler_requirement
  # An upgrade of the system's Python may have broken the venv.
  if [[ -f $stamp ]] && "$venv/bin/python" -I -c 'import rattler' 2>/dev/null; then return; fi
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "the compilers and libraries come from conda-forge, which needs python3 (3.10 or later),
micromamba, mamba or conda. None was found."
  say "No conda client was found: installing $rattler_requirement into $venv"
  if ! python3 -I -m venv --clear --without-pip "$venv" >&2 ||
    ! pip_install "$venv" "$rattler_requirement" >&2; then
    fail "could not install $rattler_requirement; the reason is above."
  fi
  touch "$stamp"
}

run_rattler() {
  local folder=$1
  shift
  "$folder/venv/bin/python" -I "$rattler_script" --cache "$folder/cache" "$@"
}
