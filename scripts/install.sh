#!/usr/bin/env bash
# Installs the linter and the end-to-end tests' counterparts into .tools, those that belong to the system with
# apt-get, and the packages of Studio's pages. What is there already is left alone.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
tools="$root/.tools"

need() {
  echo "This needs $1. Install it from $2, and try again." >&2
  exit 1
}

conda() {
  local dir="$tools/$1" spec="$2"
  [ "$(cat "$dir/.spec" 2>/dev/null)" = "$spec" ] && return
  command -v micromamba >/dev/null || need "micromamba, which installs $spec" https://mamba.readthedocs.io
  rm -rf "$dir"
  micromamba create --quiet --yes --prefix "$dir" --channel conda-forge "$spec"
  echo "$spec" >"$dir/.spec"
}

node_packages() {
  local dir="$tools/$1"
  shift
  conda node 'nodejs=22'
  [ "$(cat "$dir/.spec" 2>/dev/null)" = "$*" ] && return
  PATH="$tools/node/bin:$PATH" npm install --silent --prefix "$dir" --ignore-scripts "$@"
  echo "$*" >"$dir/.spec"
}

# Any Node from 22 on will do for these.
web_packages() {
  local PATH="$tools/node/bin:$PATH" installed="$root/node_modules/.lock"
  node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null || {
    command -v micromamba >/dev/null || need "Node 22 or later" https://nodejs.org
    conda node 'nodejs=22'
  }
  cmp -s "$root/package-lock.json" "$installed" && return
  hash -r
  npm ci --silent --prefix "$root"
  cp "$root/package-lock.json" "$installed"
}

# Each argument is a Debian package and a program or file of it, as PACKAGE:PROOF.
debian() {
  local missing=() need proof
  for need in "$@"; do
    proof="${need#*:}"
    [[ "$proof" == /* && -e "$proof" ]] || command -v "$proof" >/dev/null || missing+=("${need%%:*}")
  done
  [ "${#missing[@]}" = 0 ] && return
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "the end-to-end tests run on Linux, and need these packages (Debian's names): ${missing[*]}" >&2
    echo "on Debian or Ubuntu: sudo apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

command -v go >/dev/null || need Go https://go.dev/dl
for name in "$@"; do
  case "$name" in
  lint) conda lint 'golangci-lint=2.12' ;;
  vscode) conda vscode 'code-server=4.114' ;;
  llama) conda llama 'llama.cpp=*=cpu*' ;;
  kubernetes)
    conda kubernetes 'kubernetes-server=1.34'
    conda kubectl 'kubernetes-client=1.34'
    conda etcd etcd
    ;;
  system)
    debian python3:/usr/bin/python3 curl:curl jq:jq redis-server:redis-server \
      zip:zip lsof:lsof procps:pgrep xvfb:Xvfb xclip:xclip tmux:tmux git:git dash:dash sudo:sudo iproute2:ip \
      dbus:dbus-daemon gnome-keyring:gnome-keyring-daemon libsecret-tools:secret-tool \
      util-linux:unshare openssh-server:/usr/sbin/sshd openssh-client:ssh gcc:gcc chromium-headless-shell:chromium-headless-shell \
      fonts-inter:/usr/share/fonts/opentype/inter fonts-noto-cjk:/usr/share/fonts/opentype/noto \
      fonts-dejavu:/usr/share/fonts/truetype/dejavu/DejaVuSansMono-Oblique.ttf
    ;;
  toolchains)
    conda rust rust
    debian make:make python3-venv:/usr/share/python-wheels python3-pytest:/usr/lib/python3/dist-packages/pytest \
      python3-wheel:/usr/lib/python3/dist-packages/wheel
    ;;
  lsp)
    conda gopls 'gopls=0.20.0'
    node_packages lsp pyright@1.1.414 typescript-language-server@6.1.0 typescript@6.0.3
    ;;
  web) web_packages ;;
  pi) node_packages pi @earendil-works/pi-coding-agent@1.10.0 ;;
  extensions)
    node_packages extensions --legacy-peer-deps pi-subagents@0.88.1 pi-mcp-adapter@2.36.0 pi-web-access@0.48.0 \
      @juicesharp/rpiv-todo@2.11.0 @juicesharp/rpiv-ask-user-question@2.11.0 pi-btw@0.8.1 pi-simplify@0.2.2 \
      @tintinweb/pi-subagents@0.19.0 pi-prompt-template-model@0.12.2 @gotgenes/pi-permission-system@20.7.3
    ;;
  peers)
    node_packages peers @openai/codex@0.177.3 opencode-ai@1.19.5
    conda crush 'crush=0.46'
    ;;
  mcp)
    node_packages mcp @modelcontextprotocol/server-{everything,filesystem}@2026.8.31 @modelcontextprotocol/conformance@0.1.16
    ;;
  *) echo "usage: $0 [lint] [web] [pi] [mcp] [lsp] [llama] [vscode] [peers] [extensions] [system] [toolchains] [kubernetes]" >&2 && exit 2 ;;
  esac
done
