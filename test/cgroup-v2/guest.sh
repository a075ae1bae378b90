#!/bin/sh
# Process 1 of the guest. It runs the cases without systemd, and then has systemd run the others.
# Results go to the second serial port, and all else to the console.
export PATH=/usr/sbin:/usr/bin
CHECK=/opt/kiln/cgroup-v2/check.sh
CGROUPS=/sys/fs/cgroup
chosen=$(cat /opt/kiln/chosen)

try() {
  name=$1 start=$(date +%s) result=ok
  shift
  case " ${chosen:-$name} " in *" $name "*) ;; *) return ;; esac
  echo "=== $name"
  timeout 900 "$@" </dev/null || result=FAIL
  # systemd collects an empty scope a moment later.
  sleep 2
  if find $CGROUPS -name 'kiln-*.scope' | grep .; then result=FAIL; fi
  printf '%-5s %s (%s s)\n' $result "$name" $(($(date +%s) - start)) | tee -a /results >/dev/ttyS1
}

without_systemd() {
  try root-group $CHECK cgroup
  echo +memory >$CGROUPS/cgroup.subtree_control
  mkdir $CGROUPS/container
  try container sh -c "echo 0 >$CGROUPS/container/cgroup.procs && exec unshare --cgroup --mount \
    sh -c 'umount $CGROUPS && mount -t cgroup2 none $CGROUPS && $CHECK cgroup'"
  find $CGROUPS/container -depth -type d -delete
}

with_systemd() {
  service="systemd-run --quiet --wait --pipe --collect"
  try root-login su -l root -c "$CHECK cgroup"
  try user-login su -l student -c "$CHECK cgroup"
  try root-service $service -p Delegate=yes $CHECK cgroup
  try user-service $service -p Delegate=yes -p User=student $CHECK cgroup
  try root-serve $service -p Delegate=yes $CHECK serve
  try user-serve $service -p Delegate=yes -p User=student $CHECK serve
  reason="the service plain.service needs Delegate=yes"
  try undelegated $service --unit plain $CHECK polling "$reason"
  try undelegated-in-slice $service --unit plain --slice other $CHECK polling "$reason"
  try read-only $service -p Delegate=yes -p ProtectControlGroups=yes $CHECK polling EROFS
}

if [ $$ != 1 ]; then
  with_systemd
  if grep -q ^ok /results && ! grep -q ^FAIL /results; then echo "all passed" >/dev/ttyS1; fi
  exec systemctl reboot --force --force
fi

mount -t cgroup2 -o nsdelegate none $CGROUPS
useradd --create-home student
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
