#!/bin/sh
# The guest's first process. Each line that it reads from the console is a job for it to run: see guest.js.
set -eu
export PATH=/opt/test:/usr/bin:/usr/sbin:/opt/busybox HOME=/tmp
/bin/busybox mkdir -p /opt/busybox /opt/test
/bin/busybox --install -s /opt/busybox
ln -s busybox /bin/sh
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts
mount -t devpts pts /dev/pts
mount -t tmpfs tmp /tmp
ip link set lo up
stty -echo
# Emulated interrupts are slow, and the kernel would answer by lowering its limit on the sampling rate.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

echo "ready"
while read -r job paranoia; do
	echo "$paranoia" >/proc/sys/kernel/perf_event_paranoid
	# The shared folder is slow, and looks unlike a disk to programs that map or lock files.
	cp -a /host/inbox/. /opt/test
	rm -rf /host/inbox/*
	chmod -R a+rX /opt/test
	cp -r "/host/$job" /tmp
	chown -R nobody "/tmp/$job"
	cd "/tmp/$job"
	status=0
	/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups sh -e script </dev/null >stdout 2>stderr || status=$?
	find . -maxdepth 1 -type f -exec cp -t "/host/$job" {} +
	cd /
	rm -rf "/tmp/$job"
	echo "finished $job with $status"
done
