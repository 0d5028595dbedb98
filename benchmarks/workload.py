"""Both servers, with everyday work whose result is checked at the page or the app."""

import tempfile
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.pages import FIELDS, FORM, confirm_order, table
from tests.pmcp_desktop.support import Project
from tests.support.browsing import Browsing, browsing
from tests.support.client import Agent
from tests.support.lab import PRIVATE, Lab, sealed_lab
from tests.support.lab_sites import Site

# Every load of this page also tries a forbidden address.
BEACON = f"<img src=http://{PRIVATE}/ alt=''>"


@dataclass
class Bench:
    lab: Lab
    site: Site
    browser: Browsing
    desktop: Agent
    project: Project
    home: Path

    def orders(self):
        """The bodies of the forms that have arrived since this was last asked."""
        arrived, self.site.requests[:] = self.site.requests[:], []
        return [request.body.decode() for request in arrived if request.path == "/order"]

    def order_arguments(self, name):
        return {"fields": [{"selector": f"#{key}", "value": name} for key in FIELDS], "submit": True}


@asynccontextmanager
async def both_servers():
    with sealed_lab() as lab, tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        home.mkdir(mode=0o700)
        project = Project(Path(folder), home)
        pages = {"/form": FORM + BEACON, "/order": confirm_order, "/table": table(200)}
        async with browsing(lab, home) as browser, project.serve() as desktop:
            yield Bench(lab, lab.site("bench.test", pages), browser, desktop, project, home)
