#!/usr/bin/env bash
# Packs the Pi package round a binary: pi-package.sh BINARY OUT [GOOS]
set -euo pipefail
cd "$(dirname "$0")/.."
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/package/bin"
cp -R pi/{package.json,extensions,src} "$stage/package"
scripts/notices.sh "${3:-}" >"$stage/package/NOTICE"
cp "$1" "$stage/package/bin"
tar -czf "$2" -C "$stage" package
