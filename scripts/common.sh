# What ./dev and its scripts share. Messages go to standard error, which leaves standard output to the command.
# shellcheck shell=bash disable=SC2034  # The scripts that source this file use its variables.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$root/build
# Peers and fetched suites stay outside the checkout.
dev_cache=${XDG_CACHE_HOME:-$HOME/.cache}/teracl-dev

# libclc-22 is not here: it conflicts with the libclc that Mesa needs, so CMake only unpacks it.
build_packages=(
  ccache clang-22 cmake libclang-22-dev libcli11-dev libdrm-dev libfmt-dev libgmock-dev libgtest-dev libmpfr-dev
  libpng-dev libzstd-dev lld-22 llvm-22-dev ninja-build ocl-icd-opencl-dev opencl-headers pkgconf python3
  spirv-headers spirv-tools zlib1g-dev
)
test_packages=(clang-15 clinfo gdb groff-base llvm-spirv-15 locales)
sanitizer_packages=(libclang-rt-22-dev)
lint_packages=(clang-format-22 clang-tidy-22 git mypy python3-numpy shellcheck)

say() { echo "dev: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

is_debian_12() { grep -qsx ID=debian /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: on another system it names what Debian would need, and lets the caller try anyway.
install_packages() {
  local package missing=() installed
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! is_debian_12; then
    say "this is not Debian 12, so nothing is installed. Provide what these Debian packages hold: ${missing[*]}"
    return 0
  fi
  ((EUID == 0)) || command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
  say "installing with apt-get: ${missing[*]}"
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    fail "apt-get failed. If it found no LLVM 22, add Debian's bookworm-security suite to APT's sources"
}

# unpack_packages FOLDER PACKAGE...: puts Debian packages' files under FOLDER, once, without installing them.
unpack_packages() {
  local folder=$1 work archive
  shift
  [[ ! -d $folder ]] || return 0
  command -v apt-get >/dev/null || fail "unpack these Debian 12 packages into $folder: $*"
  say "unpacking into $folder: $*"
  mkdir -p "$(dirname "$folder")"
  work=$(mktemp -d "$folder.XXXXXX")
  (cd "$work" && apt-get download -qq "$@" >&2)
  for archive in "$work"/*.deb; do dpkg -x "$archive" "$work/files"; done
  mv -T "$work/files" "$folder"
  rm -r "$work"
}

# install_conda_package PREFIX PACKAGE PATTERN: from conda-forge, unless PATTERN already matches a file under PREFIX.
install_conda_package() {
  ! compgen -G "$1/$3" >/dev/null || return 0
  command -v micromamba >/dev/null || fail "install micromamba, which fetches conda-forge's $2"
  say "installing conda-forge's $2 into $1"
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "$2" >&2
}

# run_with_conda_driver NAME PACKAGE COMMAND...
run_with_conda_driver() {
  local prefix=$dev_cache/$1
  install_conda_package "$prefix" "$2" 'etc/OpenCL/vendors/*.icd'
  shift 2
  # The driver needs a newer C++ library than the one that a C++ host would load first.
  OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors LD_PRELOAD=$prefix/lib/libstdc++.so.6${LD_PRELOAD:+:$LD_PRELOAD} exec "$@"
}

build_targets() {
  [[ -f $build/build.ninja ]] || cmake -S "$root" -B "$build" -G Ninja >&2
  ninja -C "$build" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@" >&2
}

# build_sanitized SANITIZER TARGET...: takes whatever it does not instrument from the plain build, which must be ready.
build_sanitized() {
  local folder=$build-$1
  install_packages "${sanitizer_packages[@]}"
  [[ -f $folder/build.ninja ]] ||
    cmake -S "$root" -B "$folder" -G Ninja "-DTERACL_SANITIZE=$1" "-DTERACL_PLAIN_BUILD=$build" >&2
  build=$folder build_targets "${@:2}"
}

# LLVM's archives are not instrumented, so they would trip over what its headers mark in our code. The virtual card is
# preloaded ahead of the sanitizer's library. The driver's contract covers fork, exit with threads running and failed
# allocations.
export_sanitizer_options() {
  export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0:verify_asan_link_order=0
  ASAN_OPTIONS+=:allocator_may_return_null=1
  export UBSAN_OPTIONS=print_stacktrace=1
  export TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:report_thread_leaks=0:allocator_may_return_null=1
}

# Everything but the tests.
build_product() {
  install_packages "${build_packages[@]}"
  build_targets {icd,kmd_shim,tools,samples,bench}/all
}

# build_tests TARGET...
build_tests() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  build_targets "$@"
}
