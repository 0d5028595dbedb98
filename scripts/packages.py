"""The system packages for the demo or the tests: from policies/packages.toml and tests/**/packages.txt."""

import argparse
import platform
import subprocess
import sys
import tomllib
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
LEFT_OUT = {"demo": ("headed_browser", "user_manager"), "tests": ("user_manager",)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("purpose", nargs="?", choices=LEFT_OUT, default="demo")
    parser.add_argument("--advice", action="store_true", help="print the step for a person to take")
    parser.add_argument("--download-browser", metavar="FILE", help="fetch Ubuntu's browser package")
    args = parser.parse_args()

    tables = tomllib.loads((CHECKOUT / "policies/packages.toml").read_text())
    release = platform.freedesktop_os_release()
    known = [name for name in (release["ID"], *release.get("ID_LIKE", "").split()) if name in tables]
    table = tables[known[0] if known else "debian"]
    if args.download_browser:
        download(table["browser_deb"], args.download_browser)
        return
    needs = (names for need, names in table["packages"].items() if need not in LEFT_OUT[args.purpose])
    packages = sorted({name for names in needs for name in names})
    for_tests = test_packages() if args.purpose == "tests" else []
    if not args.advice:
        print(*dict.fromkeys([*packages, *for_tests]), sep="\n")
        return
    print(table["install"] if known else "Install what Debian calls:", *packages)
    if for_tests:
        print("  The tests also need what Debian calls:", *for_tests)


def test_packages() -> list[str]:
    lists = (file for file in CHECKOUT.glob("tests/**/packages.txt") if "node_modules" not in file.parts)
    lines = (line for file in lists for line in file.read_text().splitlines())
    return sorted({name for line in lines for name in line.partition("#")[0].split()})


def download(pattern: str, file: str) -> None:
    url = pattern.format(architecture=subprocess.getoutput("dpkg --print-architecture"))
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            Path(file).write_bytes(response.read())
    except OSError as error:
        sys.exit(f"{url} could not be fetched: {error}. Install Chrome, Brave or Edge from its .deb file.")


if __name__ == "__main__":
    main()
