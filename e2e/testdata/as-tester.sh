#!/bin/sh
# Usage: unshare --mount sh as-tester.sh SUDOERS-RULE PROGRAM [ARG...] 3<<<"tester:PASSWORD"
# Runs the program as a throwaway user. In a mount namespace, the user and the rule exist for no other process.
set -e
rule=$1 agent=$2 scratch=/run/tester
shift 2
for dir in /run /var/log /var/lib/sudo; do mount -t tmpfs none "$dir"; done
mkdir -p "$scratch/upper" "$scratch/work"
cp "$agent" "$scratch/archimedes"
# The user may be unable to reach the checkout.
for dir in .tools bin pi; do
  mkdir "$scratch/$dir"
  mount --bind "$(dirname "$0")/../../$dir" "$scratch/$dir"
done
mount -t overlay none -o "lowerdir=/etc,upperdir=$scratch/upper,workdir=$scratch/work" /etc
useradd --no-create-home --no-log-init tester
chpasswd <&3
exec 3<&-
printf '%s\nDefaults !fqdn\n' "$rule" >/etc/sudoers
chown -R tester "$HOME" "$TMPDIR"
exec setpriv --reuid tester --regid tester --init-groups "$scratch/archimedes" "$@"
