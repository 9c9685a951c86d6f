#!/bin/sh
# two_hosts.sh MPIRUN ARGUMENT...: runs it over two hosts, which are network namespaces joined by a virtual cable.
# Start it in a new namespace of its own, as with `unshare --user --map-root-user --net`.
set -eu

if [ -n "${OTHER_HOST:-}" ]; then # called by mpirun in place of ssh
  shift
  exec nsenter --target "$OTHER_HOST" --net --uts sh -c "$*"
fi

unshare --net --uts sh -c 'hostname other && exec sleep 600' &
export OTHER_HOST=$!
trap 'kill $OTHER_HOST' EXIT
until [ "$(nsenter --target $OTHER_HOST --uts hostname)" = other ]; do sleep 0.01; done
ip link add here type veth peer name there netns $OTHER_HOST
bring_up='ip link set lo up && ip address add $2/24 dev $1 && ip link set $1 up'
sh -c "$bring_up" sh here 198.51.100.1
nsenter --target $OTHER_HOST --net sh -c "$bring_up" sh there 198.51.100.2

mpirun=$1
shift
"$mpirun" --host 198.51.100.1,198.51.100.2 --mca plm_rsh_agent "$0" --mca btl self,tcp "$@"
awk '$1 == "here:" { print "bytes over the cable:", $2 + $10 }' /proc/net/dev >&2
