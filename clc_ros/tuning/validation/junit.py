"""A campaign as JUnit XML, for a CI server."""

import re
from xml.etree import ElementTree

from clc_ros.tuning.validation.campaign import Campaign

_ELEMENTS = {"failed": "failure", "inconclusive": "failure", "error": "error", "skipped": "skipped"}


def junit(campaign: Campaign, name: str) -> str:
    kinds = [_ELEMENTS.get(each.verdict) for each in campaign.outcomes]
    totals = {
        "name": name,
        "tests": str(len(kinds)),
        "failures": str(kinds.count("failure")),
        "errors": str(kinds.count("error")),
        "time": f"{sum(each.seconds for each in campaign.outcomes):.2f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals, skipped=str(kinds.count("skipped")))
    for outcome, kind in zip(campaign.outcomes, kinds, strict=True):
        title = f"{outcome.scenario}[seed {outcome.seed}]"
        case = ElementTree.SubElement(
            suite, "testcase", classname=name, name=title, time=f"{outcome.seconds:.2f}"
        )
        if kind:
            ElementTree.SubElement(case, kind, message=f"{outcome.verdict}: {outcome.reason}")
        ElementTree.SubElement(case, "system-out").text = "\n".join(
            f"{'holds' if each.holds else 'BROKEN'}: {each.kind} {each}" for each in outcome.checks
        )
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    # A file's name may hold characters that XML cannot.
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", "?", text)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
