#!/bin/sh
# Installs fx and fx-fleet in ~/.local/bin, or in $PREFIX/bin. It takes the archive from the
# folder or URL that it is given, else from the release's address, else from beside itself.
set -eu

fail() {
  echo "fx install: $*" >&2
  exit 1
}

fetch() {
  case $from in
  https://* | http://127.0.0.1:*) curl -fsSL --proto-redir =https -o "$work/$1" "$from/$1" ;;
  *://*) fail "$from is not an https address" ;;
  *) cp "$from/$1" "$work/$1" ;;
  esac || fail "cannot fetch $from/$1; name the folder or URL that has it"
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# All is in a function, so that half a download of this script does nothing.
main() {
  from=${1:-'@FOLDER@'}
  from=${from:-$(dirname "$0")}
  bin=${PREFIX:-$HOME/.local}/bin
  system=$(uname -s | tr '[:upper:]' '[:lower:]')
  processor=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  work=$(mktemp -d)
  trap 'rm -rf "$work" "$bin/.fx-install-$$" "$bin/.fx-fleet-install-$$"' EXIT

  for program in fx fx-fleet; do
    [ ! -d "$bin/$program" ] || fail "$bin/$program is a folder; move it away, or set PREFIX"
  done
  fetch SHA256SUMS
  line=$(grep "^[0-9a-f]*  fx-[0-9A-Za-z.-]*-$system-$processor\.tar\.gz\$" "$work/SHA256SUMS") ||
    fail "there is no release for $system on $processor; build fx from source"
  archive=${line##* }
  fetch "$archive"
  [ "$(checksum <"$work/$archive")" = "${line%% *}" ] || fail "$archive does not have the checksum that is listed for it; nothing was installed"

  tar -xzf "$work/$archive" -C "$work"
  for program in fx fx-fleet; do
    { mkdir -p "$bin" && cp "$work/$program" "$bin/.$program-install-$$"; } ||
      fail "cannot write in $bin; set PREFIX to a folder of yours"
  done
  version=$("$bin/.fx-install-$$" --version) || fail "$archive does not start on this machine"
  mv -f "$bin/.fx-fleet-install-$$" "$bin/fx-fleet"
  mv -f "$bin/.fx-install-$$" "$bin/fx"
  mkdir -p "$bin/../share/doc/fx" && cp "$work/LICENSE" "$work/THIRD-PARTY-NOTICES" "$bin/../share/doc/fx/"
  echo "Installed fx $version as $bin/fx."
  case :$PATH: in
  *:"$bin":*) ;;
  *) echo "Add $bin to your PATH." ;;
  esac
}

main "$@"
