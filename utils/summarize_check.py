"""The closing lines of utils/check.

Arguments: the folder of JUnit reports, then stage:status:seconds for each stage.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(test: ElementTree.Element) -> str:
    if test.find("failure") is not None or test.find("error") is not None:
        return "failed"
    return "passed" if test.find("skipped") is None else "skipped"


def count(report: Path, succeeded: bool) -> Counter[str]:
    """A stage without a report counts as one test. One that failed always shows a failure."""
    if not report.exists():
        return Counter(["passed" if succeeded else "failed"])
    counts = Counter(outcome(test) for test in ElementTree.parse(report).iter("testcase"))
    if not succeeded and not counts["failed"]:
        counts["failed"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{skipped}"


def main() -> int:
    total: Counter[str] = Counter()
    print("== summary")
    for stage, status, seconds in (argument.split(":") for argument in sys.argv[2:]):
        counts = count(Path(sys.argv[1], f"{stage}.xml"), status == "0")
        print(f"{stage:<9}{seconds:>5} s   {describe(counts)}")
        total += counts
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
