#!/usr/bin/env bash
# Prints NOTICE, and then the licences of all that is built into the program and its pages: notices.sh [GOOS]
set -euo pipefail
cd "$(dirname "$0")/.."

# section TITLE DIR
section() {
  local files
  files="$(find "$2/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort)"
  printf '\n%s\n%s\n\n' ------------------------------------------------------------------------ "$1"
  if [ -n "$files" ]; then
    while read -r file; do cat "$file"; done <<<"$files"
  elif [ -f "$2/package.json" ]; then
    node -p 'const { license } = require(process.argv[1]); `It has no licence file. Its package.json names the licence ${license.trim()}.`' "$2/package.json"
  else
    echo "$1 has no licence file" >&2
    return 1
  fi
}

cat NOTICE
goroot="$(go env GOROOT)"
[ -f "$goroot/LICENSE" ] || goroot="$goroot/.." # as in Homebrew's
section "Go $(go env GOVERSION)" "$goroot"
GOOS="${1:-$(go env GOOS)}" go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' \
  ./cmd/archimedes | sort -u | while read -r module version dir; do section "$module $version" "$dir"; done
node -e 'for (const [dir, { dev, optional, version }] of Object.entries(require("./package-lock.json").packages))
  if (dir && !dev && !optional && !dir.includes("@types/")) console.log(dir, version)' |
  while read -r dir version; do section "${dir##*node_modules/} $version" "$PWD/$dir"; done
