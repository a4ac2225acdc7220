"""Input that is nested past the stated limits is refused, and exhausts no stack."""

import pytest
from driver import TOOLS, Shoal, launch

STEP = """func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %a, %a : tensor<4xf32> loc(#l0)
  return %0 : tensor<4xf32>
}
#l0 = loc("a":1:1)
"""
CHAIN = "".join(f'#l{at + 1} = loc("n"(#l{at}))\n' for at in range(20_000))
SIGNS = "#m = affine_map<(d0) -> (" + "- " * 200_000 + "d0)>\n"


@pytest.mark.parametrize(
    ("more", "words"),
    [(CHAIN, "aliases are chained more than 10000"), (SIGNS, "signs are nested more than 200")],
    ids=["aliases", "signs"],
)
def test_a_step(shoal: Shoal, more: str, words: str) -> None:
    done = launch(TOOLS / "shoal-run", shoal.text_file(STEP + more), "--compile-only")
    assert (done.returncode, words in done.stderr) == (1, True)


def test_a_machine_profile(shoal: Shoal) -> None:
    profile = shoal.path("json")
    profile.write_text('{"name":' + "[" * 10**6 + "]" * 10**6 + "}")
    done = launch(
        TOOLS / "shoal-run", shoal.text_file(STEP), "--compile-only", "--machine", profile
    )
    assert (done.returncode, "not a machine profile" in done.stderr) == (1, True)
