import runctl
import torch

from digits import make_model, score, train_step

run = runctl.init(params={"lr": 0.005})
torch.manual_seed(0)
model = make_model()
optimizer = torch.optim.Adam(model.parameters(), lr=run.params["lr"])
if run.resume_from:
    model.load_state_dict(torch.load(run.resume_from / "model.pt"))
    optimizer.load_state_dict(torch.load(run.resume_from / "optimizer.pt"))
    torch.set_rng_state(torch.load(run.resume_from / "rng.pt"))

for step in range(run.step + 1, 10_001):
    loss = train_step(model, optimizer)
    run.log(step, {"loss": loss})
    if step % 25 == 0:
        run.report(step, score(model, "valid"))
    if run.should_checkpoint(final=step == 10_000):
        with run.checkpoint(step) as folder:
            torch.save(model.state_dict(), folder / "model.pt")
            torch.save(optimizer.state_dict(), folder / "optimizer.pt")
            torch.save(torch.get_rng_state(), folder / "rng.pt")
    if run.should_stop():
        break
