#!/bin/sh
# Boots Debian's kernel under QEMU, with cgroup v2 alone and no network, and runs the verdict tests
# there, and Kiln under its systemd units and its Docker options.
# Needs root on x86-64 Debian. Arguments choose among the cases in test/cgroup-v2/guest.sh.
# QEMU_ACCEL=tcg spares the look for KVM.
set -eu
cd "$(dirname "$0")/.."

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/kiln-cgroup-v2
ROOT=$CACHE/root
PACKAGES=linux-image-amd64,systemd-sysv,dbus,dbus-user-session,libpam-systemd,docker.io,apparmor
PACKAGES=$PACKAGES,bubblewrap,time,redis-server,clang-19,llvm-19,libclang-rt-19-dev
QEMU="qemu-system-x86_64 -smp 1 -nodefaults -nic none -display none -no-reboot"

say() { echo "$*" >&2; }
fail() { say "$*"; exit 1; }

install_tools() {
  [ "$(command -v debootstrap)" ] && [ "$(command -v qemu-system-x86_64)" ] && [ "$(command -v mke2fs)" ] && return
  say "installing with apt-get: debootstrap qemu-system-x86 e2fsprogs"
  apt-get update -qq >&2
  apt-get install -y -qq --no-install-recommends debootstrap qemu-system-x86 e2fsprogs >&2
}

build_guest() {
  [ "$(cat "$CACHE/built" 2>&1)" != $PACKAGES ] || return 0
  say "building the guest in $CACHE; see build.log there"
  suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $suite" | head -n 1)
  [ -n "$mirror" ] || fail "apt knows no Debian mirror; this needs Debian, and: apt-get update"
  rm -rf --one-file-system "$ROOT" "$CACHE/built"
  mkdir -p "$ROOT"
  # In a namespace, so that an interrupted build leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include=$PACKAGES "$suite" "$ROOT" "$mirror" \
    >"$CACHE/build.log" 2>&1 || fail "debootstrap failed; see $CACHE/build.log"
  rm "$ROOT"/var/cache/apt/archives/*.deb
  echo $PACKAGES >"$CACHE/built"
}

write_disk() {
  kiln=$ROOT/opt/kiln
  rm -rf "$kiln" "$CACHE/disk"
  mkdir "$kiln"
  cp -r package.json tsconfig.json vitest.config.ts docker-compose.yml "$kiln"
  cp -r deploy dist runtime node_modules src test "$kiln"
  cp "$(node -p process.execPath)" "$ROOT/usr/bin/node"
  node_modules/.bin/esbuild test/cgroup-v2/*.ts --bundle --packages=external --platform=node --format=esm \
    --log-level=warning --outdir="$kiln/test/cgroup-v2"
  echo "$*" >"$kiln/chosen"
  chmod -R a+rX "$kiln"
  mke2fs -q -t ext4 -d "$ROOT" "$CACHE/disk" 4G >/dev/null
}

# Inside another virtual machine, /dev/kvm may open and yet get nowhere. A kernel without a disk
# panics within a second or two, which ends QEMU.
kvm_works() {
  [ "${QEMU_ACCEL:-kvm}" = kvm ] &&
    timeout 5 $QEMU -accel kvm -cpu host -kernel "$ROOT/vmlinuz" -append panic=-1 2>/dev/null
}

[ "$(id -u) $(uname -m)" = "0 x86_64" ] || fail "this needs root, on x86-64"
sh scripts/setup.sh
install_tools
build_guest
write_disk "$@"

# The emulator's clock counts instructions, so neither its slowness nor a busy host is charged to
# a program as CPU time.
if kvm_works; then accel="kvm -cpu host"; else accel="tcg -icount shift=0"; fi
say "booting with ${accel%% *}; the console is $CACHE/console.log"
timeout --foreground 3600 nice -n 5 $QEMU -accel $accel -m 3072 \
  -kernel "$ROOT/vmlinuz" -initrd "$ROOT/initrd.img" -drive "file=$CACHE/disk,format=raw,if=virtio,cache=unsafe" \
  -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off init=/opt/kiln/test/cgroup-v2/guest.sh" \
  -serial "file:$CACHE/console.log" -serial stdio </dev/null | tee "$CACHE/results"
rm "$CACHE/disk"
grep -q '^all passed' "$CACHE/results" || fail "failed; see $CACHE/console.log"
