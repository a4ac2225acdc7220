"""What docs/tour.md shows is what the tools print."""

import re
import shlex

import pytest
from driver import ROOT, TOOLS, succeed

EXAMPLES = re.findall(r"```console\n\$ (.*?)\n(.*?)```", (ROOT / "docs/tour.md").read_text(), re.S)


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[words for words, _ in EXAMPLES])
def test_tour(command, shown):
    tool, step, *flags = shlex.split(command)
    rest = " ".join(succeed(TOOLS / tool, ROOT / step, *flags).split())
    for part in shown.split("..."):
        text = " ".join(part.split())
        assert text in rest
        rest = rest[rest.index(text) + len(text) :]
