import runctl
import torch

from digits import loader, make_model, score, train_step

run = runctl.init("digits-attached", params={"lr": 0.005}, spec={"early_stopping": {"patience": 5}})
torch.manual_seed(0)
model = make_model()
optimizer = torch.optim.Adam(model.parameters(), lr=run.params["lr"])
run.track(model=model, optimizer=optimizer)

for _ in run.epochs(400):
    for x, y in run.batches(loader):
        loss = train_step(model, optimizer, x, y)
        run.log({"loss": loss})
    run.report(score(model, "valid"))

runctl.load(run.best, model=model)
run.report(score(model, "test"), split="test")
