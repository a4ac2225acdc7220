"""An ordinary Lightning module, and a run of it."""

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

_SOURCE = torch.Generator().manual_seed(0)
DATA = TensorDataset(
    torch.randn(22, 5, generator=_SOURCE), torch.randint(3, (22,), generator=_SOURCE)
)


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(
            nn.Linear(5, 8, bias=False), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 3)
        )

    def configure_optimizers(self):
        optimizer = torch.optim.AdamW(self.parameters(), 1e-2, eps=1e-5)
        schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.7)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    def training_step(self, batch, batch_idx):
        loss = nn.functional.cross_entropy(self.layers(batch[0]), batch[1])
        self.log("loss", loss, on_epoch=True, prog_bar=True)
        return loss

    def validation_step(self, batch, batch_idx):
        scores = self.layers(batch[0])
        self.log("val_loss", nn.functional.cross_entropy(scores, batch[1]), sync_dist=True)
        self.log("accuracy", (scores.argmax(1) == batch[1]).float().mean())

    def predict_step(self, batch):
        return self.layers(batch[0])


class Manual(Classifier):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch, batch_idx):
        optimizer = self.optimizers()
        self.manual_backward(super().training_step(batch, batch_idx))
        optimizer.step()
        optimizer.zero_grad()
        self.lr_schedulers().step()


class Log(lightning.pytorch.loggers.logger.DummyLogger):
    def __init__(self):
        super().__init__()
        self.rows = []

    def log_metrics(self, metrics, step):
        self.rows.append((step, metrics))


def run(strategy, folder, kind=Classifier, rows=6, resume=None, **options):
    module, log = kind(), Log()
    keeper = lightning.pytorch.callbacks.ModelCheckpoint(
        folder, "{epoch}", "val_loss", save_top_k=-1
    )
    quiet = dict.fromkeys(["enable_progress_bar", "enable_model_summary"], False)
    trainer = lightning.Trainer(
        accelerator="cpu",
        strategy=strategy,
        max_epochs=2,
        logger=log,
        callbacks=[keeper],
        log_every_n_steps=1,
        **quiet | options,
    )
    trainer.fit(module, DataLoader(DATA, rows), DataLoader(DATA, rows), ckpt_path=resume)
    return trainer, (log.rows, trainer.global_step, module.state_dict())
