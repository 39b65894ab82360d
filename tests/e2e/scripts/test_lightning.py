"""The Lightning callback away from the ends of epochs. test_examples.py has the usual case."""

import pytest

# Each update moves the weight by the learning rate, and the validation loss never improves.
SCRIPT = """
    import lightning, runctl, torch
    from runctl.lightning import RunctlCallback, RunctlLogger

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.zeros(()))

        def training_step(self, batch):
            self.log("train_weight", self.weight.item())
            self.logger.experiment.log({"own": self.weight, "word": runctl.Text("a")})
            return -self.weight

        def validation_step(self, batch):
            self.log("val/loss", 1.0, batch_size=1)
            self.logger.experiment.log({"checked": batch})

        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), lr=2)
            schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 0.5)
            return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    run = runctl.init()
    lightning.Trainer(
        logger=RunctlLogger(run), callbacks=[RunctlCallback(run)], log_every_n_steps=1,
        enable_checkpointing=False, val_check_interval=5, max_steps=17,
    ).fit(Module(), torch.utils.data.DataLoader(range(100)), torch.utils.data.DataLoader([0, 1]))
    """


@pytest.mark.parametrize(("limit", "last"), [(15, 15), (None, 17)])
def test_cuts_hold_over_a_schedule_and_the_last_step_is_kept(cluster, limit, last):
    cluster.start_all()
    plateau = {"factor": 0.5, "patience": 1, "delay": 0}
    run = cluster.submit_script(SCRIPT, {"plateau": plateau, "train.max_steps": limit})
    assert cluster.wait(run)["stop_step"] == max(cluster.checkpoints(run)) == last
    assert cluster.steps(run, "valid/loss")[:3] == [5, 10, 15]
    # The sanity check's are dropped.
    assert cluster.steps(run, "train/checked")[:3] == [5, 10, 15]
    rates = [1] * 10 + [0.5] * 5 + [0.25] * 2
    weights = [float(value) for _, value in cluster.history(run)["train/weight"]]
    assert cluster.history(run)["train/own"] == cluster.history(run)["train/weight"]
    assert [file["step"] for file in cluster.json("files", run)] == list(range(1, last + 1))
    assert weights == [sum(rates[:step]) for step in range(last)]
