# What `run` and `kubernetes` share. They set $repo and $work.
# shellcheck shell=bash disable=SC2154
root=$work/root

in_root() {
  chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

bootstrap() {
  rm -rf "$root"
  debootstrap --variant=minbase trixie "$root"
  tar -C "$root" --exclude '*.deb' -cf "$work/minimal.tar" .
}

buildah() {
  command buildah --root "$work/images" --runroot "$work/images-run" --storage-driver vfs "$@"
}

# The Dockerfile's own image, as the archive $1. Its base is the minimal Debian of bootstrap, so no image registry is needed.
build_image() {
  local base authorities=/usr/local/share/ca-certificates/host.crt
  base=$(buildah from scratch)
  buildah add --quiet "$base" "$work/minimal.tar" /
  buildah copy --quiet "$base" /etc/ssl/certs/ca-certificates.crt "$authorities"
  buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env "PIP_CERT=$authorities" "$base"
  buildah commit --quiet --rm "$base" minimal
  buildah build --isolation chroot --build-arg BASE=localhost/minimal --tag pmcp-harness "$repo"
  rm -f "$1"
  buildah push --quiet pmcp-harness "docker-archive:$1:pmcp-harness:latest"
  rm -r "$work/images" "$work/images-run"
}

make_disk() {
  rm -f "$work/disk.img"
  mke2fs -q -t ext4 -d "$root" "$work/disk.img" 12G
}

# Becomes QEMU. $1 is added to the kernel's command line, and the rest to QEMU's.
emulate() {
  # The first serial port takes the kernel's messages. With -icount the guest's clock follows its
  # instructions, so that a slow or busy machine does not make the product miss its deadlines.
  exec timeout 3h qemu-system-x86_64 -accel tcg -icount shift=0 -rtc clock=vm \
    -cpu max -smp 1 -display none -no-reboot \
    -kernel "$root"/boot/vmlinuz-* -initrd "$root"/boot/initrd.img-* \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off $1" \
    -drive "file=$work/disk.img,format=raw,if=virtio,cache=unsafe" \
    -serial "file:$work/console.log" "${@:2}" < /dev/null
}
