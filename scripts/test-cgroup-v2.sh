#!/bin/sh
# Tests cgroup v2 accounting, with systemd and without, in an emulated Debian that has no network.
# Needs root on x86-64 Debian, with debootstrap and qemu-system-x86. Arguments choose among the
# cases in test/cgroup-v2/guest.sh.
set -eu
cd "$(dirname "$0")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/kiln-cgroup-v2
ROOT=$CACHE/root
PACKAGES=linux-image-amd64,systemd-sysv,dbus,dbus-user-session,libpam-systemd
PACKAGES=$PACKAGES,bubblewrap,time,redis-server,clang-19,llvm-19,libclang-rt-19-dev

fail() { echo "$*" >&2; exit 1; }

[ "$(id -u)" = 0 ] || fail "building the guest needs root"
for tool in debootstrap qemu-system-x86_64 mke2fs; do
  command -v $tool >/dev/null || fail "run: apt-get install debootstrap qemu-system-x86 e2fsprogs"
done

if [ ! -e "$CACHE/built" ]; then
  echo "building the guest in $CACHE; see build.log there" >&2
  suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $suite" | head -n 1)
  [ -n "$mirror" ] || fail "apt knows no Debian mirror; run: apt-get update"
  rm -rf --one-file-system "$ROOT"
  mkdir -p "$ROOT"
  # In a namespace, so that an interrupted build leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include=$PACKAGES "$suite" "$ROOT" "$mirror" \
    >"$CACHE/build.log" 2>&1
  rm "$ROOT"/var/cache/apt/archives/*.deb
  touch "$CACHE/built"
fi

node scripts/build.js
rm -rf "$ROOT/opt/kiln"
mkdir "$ROOT/opt/kiln"
cp -r package.json dist runtime node_modules test/cgroup-v2 "$ROOT/opt/kiln"
cp "$(node -p process.execPath)" "$ROOT/usr/bin/node"
chmod -R a+rX "$ROOT/opt/kiln"
echo "$*" >"$ROOT/opt/kiln/chosen"
rm -f "$CACHE/disk" "$CACHE/results"
mke2fs -q -t ext4 -d "$ROOT" "$CACHE/disk" 4G >/dev/null

timeout --foreground 3600 qemu-system-x86_64 -accel tcg -smp 1 -m 2048 \
  -nodefaults -nic none -display none -no-reboot \
  -kernel "$ROOT/vmlinuz" -initrd "$ROOT/initrd.img" -drive "file=$CACHE/disk,format=raw,if=virtio,cache=unsafe" \
  -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off init=/opt/kiln/cgroup-v2/guest.sh" \
  -serial "file:$CACHE/console.log" -serial stdio </dev/null | tee "$CACHE/results"
grep -q '^all passed' "$CACHE/results" || fail "failed; see $CACHE/console.log"
