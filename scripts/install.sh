#!/usr/bin/env bash
# Installs the linter and the end-to-end tests' counterparts into .tools. What is there already is left alone.
set -euo pipefail
tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"

pi_version=1.10.0

conda() {
  local dir="$tools/$1" spec="$2"
  [ "$(cat "$dir/.spec" 2>/dev/null)" = "$spec" ] && return
  command -v micromamba >/dev/null || {
    echo "installing $spec needs micromamba: https://mamba.readthedocs.io" >&2
    exit 1
  }
  rm -rf "$dir"
  micromamba create --quiet --yes --prefix "$dir" --channel conda-forge "$spec"
  echo "$spec" >"$dir/.spec"
}

for name in "$@"; do
  case "$name" in
  lint) conda lint 'golangci-lint=2.12' ;;
  llama) conda llama 'llama.cpp=*=cpu*' ;;
  pi)
    conda node 'nodejs=22'
    [ "$(cat "$tools/pi/.spec" 2>/dev/null)" = "$pi_version" ] && continue
    PATH="$tools/node/bin:$PATH" npm install --silent --prefix "$tools/pi" --ignore-scripts \
      "@earendil-works/pi-coding-agent@$pi_version"
    echo "$pi_version" >"$tools/pi/.spec"
    ;;
  *) echo "usage: $0 [lint] [pi] [llama]" >&2 && exit 2 ;;
  esac
done
