# shellcheck shell=bash
# What the other scripts need, installed where that is possible. Sourced, not run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# need PROGRAM PACKAGE...: installs Debian packages if the program is missing.
need() {
  command -v "$1" >/dev/null || install_packages "$@"
}

# install_packages WHAT PACKAGE...: installs Debian packages, or else asks for WHAT.
install_packages() {
  local what=$1 as_root=()
  shift
  command -v apt-get >/dev/null || fail "install $what, then run this again"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# Debian's packages are for its own Python, which need not be the first on the PATH.
need_kernels() {
  local python=python3
  [ ! -e /etc/debian_version ] || python=/usr/bin/python3
  "$python" -c 'import ipykernel, matplotlib, nbformat, pandas' 2>/dev/null ||
    install_packages "ipykernel, matplotlib, nbformat and pandas for Python" \
      python3-ipykernel python3-matplotlib python3-nbformat python3-pandas
  Rscript -e 'library(IRkernel)' >/dev/null 2>&1 || install_packages "IRkernel for R" r-cran-irkernel
}

need_rust() {
  command -v cargo >/dev/null || PATH=$HOME/.cargo/bin:$PATH
  command -v cargo >/dev/null || fail "install Rust 1.95 or later (https://rustup.rs), then run this again"
  need cc build-essential
}

# need_packages FOLDER: installs its npm packages if its lock file has changed since the last time.
need_packages() {
  command -v npm >/dev/null || fail "install Node.js 20.19 or later, with npm, then run this again"
  local installed=$1/node_modules/installed-lock.json
  cmp -s "$1/package-lock.json" "$installed" && return
  # Not `npm ci`, which refuses a lock file that lacks another platform's optional binary.
  (cd "$1" && npm install --no-save --include=dev --no-audit --no-fund)
  cp "$1/package-lock.json" "$installed"
}
