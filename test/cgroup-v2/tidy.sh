#!/bin/sh
# Runs a command, and fails if that leaves one of Kiln's cgroups behind.
set -eu
"$@"
! find /sys/fs/cgroup -type d -name 'kiln-[0-9]*-*' | grep .
