"""Trains a Lightning module to tell the direction of stripes. Only the strategy is Shoal's."""

import argparse
import math

import lightning
import torch
from shoal.integrations.lightning import ShoalStrategy
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

CLASSES, SIZE = 4, 24


def make_images(count: int) -> TensorDataset:
    labels, places = torch.randint(CLASSES, (count,)), torch.arange(SIZE)
    angles = (labels * math.pi / CLASSES).view(-1, 1, 1, 1)
    stripes = (places * angles.cos() + places[:, None] * angles.sin()).sin()
    return TensorDataset(stripes + 2 * torch.randn(count, 3, SIZE, SIZE), labels)


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 16, 5, bias=False), nn.BatchNorm2d(16), nn.GELU()),
            *(nn.Conv2d(16, 32, 3, stride=2, bias=False), nn.BatchNorm2d(32), nn.GELU()),
            *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, CLASSES)),
        )

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.05, momentum=0.9)

    def training_step(self, batch: list[Tensor]) -> Tensor:
        loss = nn.functional.cross_entropy(self.layers(batch[0]), batch[1])
        self.log("loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: list[Tensor]) -> None:
        is_right = self.layers(batch[0]).argmax(1) == batch[1]
        self.log("accuracy", is_right.float().mean(), prog_bar=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--output", default="lightning-run", help="for logs and checkpoints")
    options = parser.parse_args()

    lightning.seed_everything(0)
    trainer = lightning.Trainer(
        strategy=ShoalStrategy(), max_epochs=options.epochs, default_root_dir=options.output
    )
    trainer.fit(Classifier(), DataLoader(make_images(500), 32), DataLoader(make_images(128), 64))
    print(", ".join(f"{name} {value:.5f}" for name, value in trainer.callback_metrics.items()))


if __name__ == "__main__":
    main()
