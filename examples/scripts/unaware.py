"""A trainer that knows nothing of runctl. It fills a folder, and stops when a file tells it to."""

import sys
from pathlib import Path

import torch

from digits import SPLITS, make_model, train_step

output = Path(sys.argv[1])
torch.manual_seed(0)
model = make_model()
optimizer = torch.optim.Adam(model.parameters(), lr=0.001)

x, y = SPLITS["train"]
step = 0
while not (output / "STOP").exists():
    step += 1
    batch = torch.randint(len(y), (64,))
    train_step(model, optimizer, x[batch], y[batch])
    if step % 500 == 0:
        folder = output / f"checkpoint-{step}"
        folder.mkdir(parents=True)
        torch.save(model.state_dict(), folder / "model.pt")
print("stopped at step", step)
