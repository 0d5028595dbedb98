"""A script that listens in a sandbox's network namespace, and sends the socket back on descriptor 3.

It is a process of its own because one with threads cannot enter a user namespace. Importing `socket`
would treble its time.
"""

import _socket as socket
import fcntl
import os
import sys

NS_GET_USERNS = 0xB701


def main(pid: int, namespace_id: int, port: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    if os.fstat(network).st_ino != namespace_id:
        sys.exit("The sandbox has gone.")
    os.setns(fcntl.ioctl(network, NS_GET_USERNS), os.CLONE_NEWUSER)
    os.setns(network, os.CLONE_NEWNET)
    # The wildcard, as the loopback may not be up yet. The namespace has no other interface.
    listener = socket.socket()
    listener.bind(("", port))
    listener.listen(1024)
    descriptor = listener.fileno().to_bytes(4, sys.byteorder)
    socket.socket(fileno=3).sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptor)])


if __name__ == "__main__":
    try:
        main(*map(int, sys.argv[1:]))
    except OSError as error:
        sys.exit(f"Could not listen in the sandbox: {error}")
