"""Each example gives the losses of its one-device script."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import safetensors.torch
import tokenizers
import torch
import transformers

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def losses(tmp_path, monkeypatch, capsys):
    def losses(name, decorator, *arguments):
        lines = (EXAMPLES / name / "train.py").read_text().splitlines()
        imported, decorated = [at for at, line in enumerate(lines) if "shoal" in line]
        lines[decorated] = decorator
        if "shoal" not in decorator:
            del lines[imported]
        script = tmp_path / "examples" / name / "train.py"
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text("\n".join(lines))
        (tmp_path / "README.md").write_text("A small text about nothing, to learn by heart. " * 20)
        monkeypatch.setattr(sys, "argv", ["train.py", "--steps=10", *map(str, arguments)])
        runpy.run_path(str(script), run_name="__main__")
        found = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
        assert len(found) == 10
        return found

    return losses


def on(ranks, strategy):
    return f"@shoal.parallelize(ranks={ranks}, strategy={strategy!r})"


@pytest.fixture
def small_gpt2(tmp_path):
    words = ["A", "small", "text", "about", "nothing", ",", "to", "learn", "by", "heart", "."]
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: i for i, w in enumerate(words)})
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    folder = tmp_path / "model"
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=".")
    wrapped.save_pretrained(folder)
    config = transformers.GPT2Config(vocab_size=len(words), n_embd=16, n_layer=2, n_head=2)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


def test_distilgpt2(losses, small_gpt2, tmp_path):
    flags = "--model", small_gpt2
    want = losses("distilgpt2", "", *flags, "--no-dropout")
    for strategy in ("ddp", "fsdp"):
        got = losses(
            "distilgpt2", on(2, strategy), *flags, "--no-dropout", "--output", tmp_path / "out"
        )
        assert got == pytest.approx(want, abs=3e-5)
    tuned = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    assert all(parameter.isfinite().all() for parameter in tuned.parameters())

    dropped = losses("distilgpt2", on(1, "ddp"), *flags)
    assert dropped != pytest.approx(want, abs=3e-4)
    assert losses("distilgpt2", on(3, "fsdp"), *flags) == pytest.approx(dropped, abs=3e-5)


def test_a_job_that_loses_ranks_ends_on_the_same_bits(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train.py", "--steps=12"])
    assert runpy.run_path(str(EXAMPLES / "elastic/train.py"))["main"]() == 0
    assert len(set(re.findall(r", (\w{16})$", capsys.readouterr().out, re.MULTILINE))) == 3


def test_resnet(losses):
    # In f32, one ReLU that rounds to the other side soon sends two runs apart, even in PyTorch.
    double = "torch.set_default_dtype(torch.float64)\n"
    try:
        want = losses("resnet", double, "--size=16")
        got = losses("resnet", double + on(2, "fsdp"), "--size=16")
    finally:
        torch.set_default_dtype(torch.float32)
    assert got == pytest.approx(want, abs=3e-5)


def test_flax(losses):
    want = losses("flax", "@jax.jit")
    for strategy in ("ddp", "fsdp"):
        assert losses("flax", on(2, strategy)) == pytest.approx(want, abs=1e-4)


def test_lora_stops_and_resumes_on_other_ranks(small_gpt2, tmp_path, monkeypatch):
    text = tmp_path / "text"
    text.write_text(
        "\n\n".join("A small text " + "about nothing , " * count for count in range(1, 20))
    )

    def run(folder, *flags):
        given = "--model", small_gpt2, "--text", text, "--output", tmp_path / folder, "--steps=5"
        monkeypatch.setattr(sys, "argv", ["train.py", *map(str, given), *flags])
        runpy.run_path(str(EXAMPLES / "lora/train.py"), run_name="__main__")
        return safetensors.torch.load_file(tmp_path / folder / "adapter_model.safetensors")

    stopped = run("stopped", "--ranks=2", "--stop-after=2")
    resumed, undisturbed = run("stopped", "--ranks=3"), run("undisturbed", "--ranks=1")
    torch.testing.assert_close(resumed, undisturbed, rtol=1e-3, atol=1e-5)
    assert not any(torch.allclose(stopped[name], resumed[name], atol=1e-4) for name in stopped)


@pytest.mark.filterwarnings("ignore")
def test_lightning(tmp_path, monkeypatch, capsys):
    def run():
        monkeypatch.setattr(sys, "argv", ["train.py", "--epochs=1", f"--output={tmp_path}"])
        runpy.run_path(str(EXAMPLES / "lightning/train.py"), run_name="__main__")
        return [
            float(each)
            for each in re.findall(r"(?:loss|accuracy) (\d\.\d{5})", capsys.readouterr().out)
        ]

    got = run()
    monkeypatch.setattr("shoal.integrations.lightning.ShoalStrategy", lambda: "auto")
    assert len(got) == 2
    assert got == pytest.approx(run(), abs=1e-4)
