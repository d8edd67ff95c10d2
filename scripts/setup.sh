# shellcheck shell=bash
# What the other scripts need, installed where that is possible. Sourced, not run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# need PROGRAM PACKAGE...: installs Debian packages if the program is missing.
need() {
  local program=$1 as_root=()
  shift
  command -v "$program" >/dev/null && return
  command -v apt-get >/dev/null || fail "install $program, then run this again"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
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
