#!/usr/bin/env bash
# Builds all that is handed out, round the pages that were built last: release.sh DIR [GOOS/GOARCH...]
set -euo pipefail
out="$(mkdir -p "$1" && cd "$1" && pwd)"
shift
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
version="$(node -p 'require("./pi/package.json").version')"
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT

deb() {
  local binary="$1" arch="$2" root="$stage/deb-$2"
  mkdir -p "$root"/{DEBIAN,usr/bin,usr/share/doc/archimedes}
  cp "$binary" "$root/usr/bin"
  cp -R README.md docs "$(dirname "$binary")/NOTICE" "$root/usr/share/doc/archimedes"
  cat >"$root/DEBIAN/control" <<CONTROL
Package: archimedes
Version: $version
Architecture: $arch
Maintainer: The Archimedes project
Section: devel
Priority: optional
Recommends: git, ca-certificates
Suggests: wl-clipboard | xclip
Description: coding agent that shares its files and protocols with Pi
CONTROL
  chmod -R u=rwX,go=rX "$root"
  dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/archimedes_${version}_$arch.deb" >/dev/null
}

for target in "$@"; do
  os="${target%/*}" arch="${target#*/}"
  name="archimedes-$version-$os-$arch"
  mkdir "$stage/$name"
  GOOS="$os" GOARCH="$arch" make --silent binary OUT="$stage/$name/"
  binary="$(echo "$stage/$name"/archimedes*)"
  cp -R README.md docs "$stage/$name"
  scripts/notices.sh "$os" >"$stage/$name/NOTICE"
  if [ "$os" = windows ]; then
    rm -f "$out/$name.zip"
    (cd "$stage" && zip -qr "$out/$name.zip" "$name")
  else
    tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
  fi
  [ "$os" != linux ] || deb "$binary" "$arch"
  scripts/vsix.sh "$binary" "$os" "$arch" "$out/$name.vsix"
  scripts/pi-package.sh "$binary" "$out/archimedes-pi-$version-$os-$arch.tgz" "$os"
done
cd "$out"
sha256sum archimedes* | tee SHA256SUMS
