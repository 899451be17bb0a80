#!/usr/bin/env bash
# Build a guest as build-guest.sh does, with Debian 13's dockerd, Compose and podman. It starts none of them.
#
#   build-container-guest.sh OUT_DIR
#
# Leaves OUT_DIR/modules too, with the kernel modules that publish a port and that name a socket's client.
# A job loads them with busybox.
set -euo pipefail

out=${1:?usage: build-container-guest.sh OUT_DIR}
GUEST_PACKAGES=docker.io,docker-cli,docker-compose,podman,uidmap,busybox-static "${0%/*}/build-guest.sh" "$out" trixie

# The guest's kernel has AppArmor on, and dockerd then refuses to start a container without AppArmor's tools.
echo apparmor=0 >"$out/kernel-arguments"

kernel=$(grep -om 1 '[a-z]*://[^ ]*/linux-image-[^ ]*\.deb' "$out/build.log")
/usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file "$kernel" "$out/kernel.deb" >>"$out/build.log"
mkdir -p "$out/modules"
dpkg-deb --fsys-tarfile "$out/kernel.deb" |
  tar -x -C "$out/modules" --transform 's,.*/,,' --wildcards '*/'{llc,stp,bridge,veth,unix_diag}.ko.xz
rm "$out/kernel.deb"
