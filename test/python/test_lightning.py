"""An unchanged Lightning module trains under `ShoalStrategy` as on one device."""

import pytest
import shoal
import torch
from lightning_modules import DATA, Classifier, Manual, run
from shoal.integrations.lightning import ShoalStrategy
from torch_steps import assert_same

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    "options",
    [{}, {"accumulate_grad_batches": 3, "gradient_clip_val": 0.3}, {"kind": Manual}],
    ids=["plain", "accumulating", "manual"],
)
def test_logs_and_weights_are_those_of_one_device(options, tmp_path):
    strategy = ShoalStrategy(ranks=3, strategy="fsdp")
    assert_same(
        run(strategy, tmp_path / "ours", **options)[1],
        run("auto", tmp_path / "stock", **options)[1],
    )
    plan = strategy.step.plan()
    assert (plan.ranks, "programs" in str(plan)) == (3, False)


def test_checkpoints_resume_here_and_without_shoal(tmp_path, in_shards):
    trainer, (_, *want) = run(ShoalStrategy(ranks=2, strategy="fsdp"), tmp_path)
    for strategy in (ShoalStrategy(ranks=3), "auto"):
        _, (_, *got) = run(strategy, tmp_path / "again", resume=tmp_path / "epoch=0.ckpt")
        assert_same(got, want)
    opened = Classifier.load_from_checkpoint(tmp_path / "epoch=1.ckpt").eval()
    predicted = trainer.predict(
        dataloaders=torch.utils.data.DataLoader(DATA, 11), ckpt_path=tmp_path / "epoch=1.ckpt"
    )
    assert_same(torch.cat(predicted), opened.layers(DATA.tensors[0]))


def test_a_decorated_training_step_is_sent_to_the_strategy(tmp_path):
    class Decorated(Classifier):
        training_step = shoal.parallelize(Classifier.training_step)

    with pytest.raises(shoal.TraceError, match="ShoalStrategy"):
        run("auto", tmp_path, Decorated)
