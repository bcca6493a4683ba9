#!/bin/sh
# Runs a program where the only network is loopback. Root stays out of a user namespace, in which sshd cannot start.
[ "$(id -u)" = 0 ] || user=--map-root-user
exec unshare --net $user sh -c 'ip link set lo up && exec "$@"' sh "$@"
