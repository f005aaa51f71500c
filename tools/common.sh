# Shared by the scripts in tools/ and .ci/. Leaves them in the root of the checkout.
set -euo pipefail
[[ -z ${MOONSTOW_CORPUS:-} ]] || export "MOONSTOW_CORPUS=$(realpath -m -- "$MOONSTOW_CORPUS")"
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

jobs=$(getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs

die() {
  echo "$*" >&2
  exit 1
}

# Prints what a command said only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "$output"
}

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Installs those of the named Debian packages that are missing, or says how to.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  local install=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes
    --no-install-recommends -o DPkg::Lock::Timeout=600 "${missing[@]}")
  "${install[@]}" &>/dev/null && return
  "${as_root[@]}" apt-get update -qq || true # the lists may be old, or absent
  "${install[@]}" >/dev/null || die "Install them, then run this again: sudo apt-get install ${missing[*]}"
}

# need_conda PACKAGE[=VERSION]: installs it from conda-forge, once. Sets `conda` to its folder.
need_conda() {
  conda=$PWD/build/conda/${1/=/-}
  [[ -f $conda/installed ]] && return
  command -v micromamba >/dev/null || die "This needs micromamba, to fetch $1 from conda-forge."
  echo "Installing $1"
  quietly micromamba create --yes --prefix "$conda" -c conda-forge "$1"
  touch "$conda/installed"
}

# Prints the packages that a build for the named VM needs.
build_packages() {
  echo gcc libc6-dev make cmake pkg-config libdeflate-dev libspng-dev libsodium-dev lua-argparse
  case $1 in
    luajit) echo luajit libluajit-5.1-dev ;;
    lua5.1) echo lua5.1 liblua5.1-0-dev ;;
    lua5.3 | lua5.4) echo "$1" "lib$1-dev" ;;
    *) die "unknown Lua '$1': choose lua5.4, lua5.3, lua5.1 or luajit" ;;
  esac
}

# need_build_packages VM [PACKAGE...]
need_build_packages() {
  local packages
  packages=$(build_packages "$1")
  need_packages $packages "${@:2}"
}

# Takes `--lua VM` out of the arguments. Sets `lua`, and `arguments` to the rest.
choose_lua() {
  lua=lua5.4
  arguments=()
  while (($#)); do
    if [[ $1 == --lua ]]; then
      lua=${2:?--lua needs the name of a VM, such as luajit}
      shift
    else
      arguments+=("$1")
    fi
    shift
  done
}

# build DIR TARGET [CMAKE_OPTION...]
build() {
  echo "Building in $1"
  quietly cmake -S . -B "$1" "${@:3}"
  quietly cmake --build "$1" --target "$2"
}
