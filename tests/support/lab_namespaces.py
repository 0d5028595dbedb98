"""The lab's two network namespaces, joined by a veth pair and by nothing else.

hold FOLDER          make them, then hand out sockets in them on standard input, until it closes
enter PID COMMAND…   run a command on the inside of the lab that PID holds
"""

import ctypes
import json
import os
import socket
import subprocess
import sys

MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
libc = ctypes.CDLL(None, use_errno=True)


def mount(source, target, flags, kind=None):
    if libc.mount(source.encode(), target.encode(), kind, flags, None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), target)


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def new_network():
    os.unshare(os.CLONE_NEWNET)
    write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
    write("/proc/sys/net/ipv6/conf/default/accept_dad", "0")
    return os.open("/proc/self/ns/net", os.O_RDONLY)


def ip(*commands, pass_fds=()):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True, pass_fds=pass_fds)


def bring_up(addresses):
    # Without nodad, an IPv6 address cannot be bound until the kernel has come round to it.
    added = (f"address add {each} dev lab{' nodad' if ':' in each else ''}" for each in addresses)
    ip("link set lo up", "link set lab up", *added)


def hold(folder):
    with open(f"{folder}/addresses.json") as file:
        addresses = json.load(file)
    outside = new_network()
    inside = new_network()
    ip(f"link add lab type veth peer name lab netns /proc/self/fd/{outside}", pass_fds=[outside])
    bring_up(addresses["inside"])
    os.setns(outside, os.CLONE_NEWNET)
    bring_up(addresses["outside"])
    os.setns(inside, os.CLONE_NEWNET)

    os.unshare(os.CLONE_NEWNS)
    mount("none", "/", MS_REC | MS_PRIVATE)
    for name in ("resolv.conf", "hosts", "nsswitch.conf"):
        if os.path.exists(f"/etc/{name}"):
            mount(f"{folder}/{name}", f"/etc/{name}", MS_BIND)
    if os.path.isdir("/run/nscd"):  # it would look names up for us, outside the lab
        mount("tmpfs", "/run/nscd", 0, b"tmpfs")

    channel = socket.socket(fileno=0)
    while request := channel.recv(100):
        side, family, kind = json.loads(request)
        os.setns(inside if side == "inside" else outside, os.CLONE_NEWNET)
        with socket.socket(family, kind) as made:
            os.setns(inside, os.CLONE_NEWNET)
            socket.send_fds(channel, [b"."], [made.fileno()])


def enter(pid, *command):
    folder = os.getcwd()
    kinds = ("net", "mnt") if os.geteuid() == 0 else ("user", "net", "mnt")
    for namespace in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in kinds]:
        os.setns(namespace)
    os.chdir(folder)
    os.execvp(command[0], command)


if __name__ == "__main__":
    {"hold": hold, "enter": enter}[sys.argv[1]](*sys.argv[2:])
