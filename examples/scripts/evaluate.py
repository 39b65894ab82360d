from pathlib import Path

import runctl
import torch

from digits import make_model, score

model = make_model()


def evaluate(checkpoint: Path, split: str) -> dict[str, float]:
    model.load_state_dict(torch.load(checkpoint / "model.pt"))
    return score(model, split)


runctl.serve(evaluate)
