#!/usr/bin/env bash
# Packs the Pi package round a binary: pi-package.sh BINARY OUT
set -euo pipefail
cd "$(dirname "$0")/.."
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/package/bin"
cp -R pi/{package.json,extensions,src} NOTICE "$stage/package"
cp "$1" "$stage/package/bin"
tar -czf "$2" -C "$stage" package
