"""JUnit's XML, which CI systems read: one test case for each flow."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from harness.common.text import printable
from harness.flows.flow import Flow
from harness.flows.report import Run, duration
from harness.replay.progress import failure_heading


def junit_xml(runs: Sequence[tuple[Flow, Run]]) -> str:
    totals = {
        "name": "harness replay",
        "tests": str(len(runs)),
        "failures": str(sum(bool(run.failed_at) for _, run in runs)),
        "errors": "0",
        "time": f"{sum(run.seconds for _, run in runs):.3f}",
    }
    suites = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(suites, "testsuite", totals)
    for flow, run in runs:
        about = {
            "name": flow.name,
            "classname": "flows",
            "file": str(flow.path),
            "time": f"{run.seconds:.3f}",
        }
        case = ElementTree.SubElement(suite, "testcase", about)
        if run.failed_at:
            heading = failure_heading(flow, run.failed_at)
            lines = (heading, *run.results[run.failed_at - 1].failure)
            ElementTree.SubElement(case, "failure", message=heading).text = "\n".join(lines)
        ElementTree.SubElement(case, "system-out").text = "\n".join(
            f"{number}. {each.step}: {duration(each.seconds) if each.outcome else 'not run'}"
            for number, each in enumerate(run.results, 1)
        )
    ElementTree.indent(suites)
    xml = printable(ElementTree.tostring(suites, "unicode"))
    # XML 1.0 has no way to write these two.
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + re.sub("[\ufffe\uffff]", "\ufffd", xml) + "\n"
