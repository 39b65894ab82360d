from pathlib import Path

import runctl

from digits import make_model, score

model = make_model()


def evaluate(checkpoint: Path, split: str) -> dict[str, float]:
    runctl.load(checkpoint, model=model)
    return score(model, split)


runctl.serve(evaluate)
