#!/usr/bin/env bash
# Packs the VS Code extension round a binary and the pages that were built last: vsix.sh BINARY GOOS GOARCH OUT
set -euo pipefail
cd "$(dirname "$0")/.."
binary="$1" target="${2/windows/win32}-${3/amd64/x64}" out="$4"
[[ "$out" == /* ]] || out="$PWD/$out"

npx vite build vscode
cp -R vscode/{package*.json,README.md,icons} vscode/build
scripts/notices.sh "$2" >vscode/build/NOTICE
cp -R web/build vscode/build/pages
mkdir vscode/build/{bin,pi}
cp -R pi/{package.json,extensions,src} vscode/build/pi
cp "$binary" vscode/build/bin
cd vscode/build
echo .vscodeignore >.vscodeignore
../../node_modules/.bin/vsce package --no-dependencies --allow-missing-repository --skip-license --target "$target" --out "$out" | tail -n 1
