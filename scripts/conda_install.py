"""Install packages from conda-forge, with what they need: conda_install.py FOLDER SPEC...

This runs on the distribution's own Python, which may be older than 3.12.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, *specs: str) -> None:
    records = await solve(["conda-forge"], list(specs), virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except Exception as error:
        sys.exit(f"{', '.join(sys.argv[2:])} could not be installed from conda-forge: {error}")
