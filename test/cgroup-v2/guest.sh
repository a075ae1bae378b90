#!/bin/sh
# Process 1 of the guest. It runs the cases without systemd, and then has systemd run the others.
# Results go to the second serial port, and all else to the console.
export PATH=/usr/sbin:/usr/bin
HERE=/opt/kiln/test/cgroup-v2
# Fails if Kiln leaves a group behind. That shows only from inside, as systemd clears a unit's away.
TIDY=$HERE/tidy.sh
PROBE="$TIDY node $HERE/probe.js"
VERDICTS="node node_modules/vitest/vitest.mjs run test/judge/verdicts.test.ts"
VERDICTS="$VERDICTS --reporter=verbose --no-cache --configLoader=runner"
CGROUPS=/sys/fs/cgroup
V2="cgroup v2"
chosen=$(cat /opt/kiln/chosen)

try() {
  name=$1 result=ok
  shift
  case " ${chosen:-$name} " in *" $name "*) ;; *) return ;; esac
  echo "=== $name"
  timeout 1200 "$@" </dev/null || result=FAIL
  printf '%-5s %s\n' $result "$name" | tee -a /results >/dev/ttyS1
}

without_systemd() {
  try root-group $PROBE "$V2"
  echo +memory >$CGROUPS/cgroup.subtree_control
  mkdir $CGROUPS/container
  try container sh -c "echo 0 >$CGROUPS/container/cgroup.procs && exec unshare --cgroup --mount \
    sh -c 'umount $CGROUPS && mount -t cgroup2 none $CGROUPS && $PROBE \"$V2\"'"
  find $CGROUPS/container -depth -type d -delete
}

with_systemd() {
  service="systemd-run --quiet --wait --pipe --collect --setenv NO_COLOR=1 --setenv CI=1"
  try root-login su -l root -c "$PROBE '$V2'"
  try user-login su -l student -c "$PROBE '$V2'"
  # systemd collects an empty scope a moment later.
  try scopes-collected timeout 10 sh -c "while find $CGROUPS -name 'kiln-*.scope' | grep .; do sleep 1; done"
  try root-service $service -p Delegate=yes $PROBE "$V2"
  try starved $service -p Delegate=yes -p MemoryMax=200M --setenv STARVED=1 $PROBE "$V2"
  try undelegated $service --unit plain --slice other \
    $PROBE polling "the service plain.service needs Delegate=yes"
  try read-only $service -p Delegate=yes -p ProtectControlGroups=yes $PROBE polling EROFS
  # The probe comes first, so that no test floods memory under a limit that does not hold.
  try verdicts $service -p Delegate=yes -p User=student -p WorkingDirectory=/opt/kiln \
    --setenv KILN_TEST_ACCOUNTING="$V2" sh -c "$PROBE '$V2' && $TIDY $VERDICTS -t '^(?!with polling)'"
  try units node $HERE/units.js
  try docker node $HERE/container.js
}

if [ $$ != 1 ]; then
  with_systemd
  for name in $chosen; do
    grep -q " $name$" /results || echo "FAIL  $name is no case" | tee -a /results >/dev/ttyS1
  done
  if grep -q ^ok /results && ! grep -q ^FAIL /results; then echo "all passed" >/dev/ttyS1; fi
  exec systemctl reboot --force --force
fi

mount -t cgroup2 -o nsdelegate none $CGROUPS
useradd --create-home student
echo "127.0.0.1 localhost" >/etc/hosts
mkdir -p /etc/docker && echo '{ "bridge": "none", "iptables": false }' >/etc/docker/daemon.json
# With swap, a program that is over its limit could go on.
fallocate -l 256M /swap && chmod 600 /swap && mkswap -q /swap && swapon /swap
without_systemd
umount $CGROUPS

cat >/etc/systemd/system/cases.service <<EOF
[Unit]
Wants=dbus.service systemd-logind.service systemd-user-sessions.service
After=dbus.service systemd-logind.service systemd-user-sessions.service
[Service]
ExecStart=$0
StandardOutput=tty
EOF
exec /sbin/init --unit=cases.service
