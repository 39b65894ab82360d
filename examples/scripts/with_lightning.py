import lightning
import runctl
import torch
from runctl.lightning import RunctlCallback, RunctlLogger
from torch.utils.data import DataLoader, TensorDataset

from digits import SPLITS, make_model


class Classifier(lightning.LightningModule):
    def __init__(self, lr: float) -> None:
        super().__init__()
        self.lr = lr
        self.model = make_model()

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        loss = torch.nn.functional.cross_entropy(self.model(batch[0]), batch[1])
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        self.log("val_loss", torch.nn.functional.cross_entropy(self.model(batch[0]), batch[1]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=self.lr)


run = runctl.init(params={"lr": 0.005})
callback = RunctlCallback(run)
lightning.seed_everything(run.seed)
trainer = lightning.Trainer(
    max_epochs=1000,
    logger=RunctlLogger(run),
    callbacks=[callback],
    log_every_n_steps=1,
    enable_checkpointing=False,
)
trainer.fit(
    Classifier(run.params["lr"]),
    DataLoader(TensorDataset(*SPLITS["train"]), batch_size=64, shuffle=True),
    DataLoader(TensorDataset(*SPLITS["valid"]), batch_size=300),
    ckpt_path=callback.ckpt_path,
)
