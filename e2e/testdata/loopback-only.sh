#!/bin/sh
# Runs a program where the only network is loopback.
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$@"
