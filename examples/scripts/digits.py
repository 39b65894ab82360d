"""The data and the model that the examples share: scikit-learn's handwritten digits."""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

_images, _labels = load_digits(return_X_y=True)
_x, _y = torch.tensor(_images / 16, dtype=torch.float32), torch.tensor(_labels)
SPLITS = {
    "train": (_x[:1200], _y[:1200]),
    "valid": (_x[1200:1500], _y[1200:1500]),
    "test": (_x[1500:], _y[1500:]),
}
# An epoch has 25 batches.
loader = DataLoader(TensorDataset(*SPLITS["train"]), batch_size=48, shuffle=True)


def make_model() -> nn.Module:
    return nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Dropout(0.2), nn.Linear(64, 10))


def train_step(
    model: nn.Module, optimizer: torch.optim.Optimizer, x: torch.Tensor, y: torch.Tensor
) -> torch.Tensor:
    """One update. Returns the loss."""
    loss = nn.functional.cross_entropy(model.train()(x), y)
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    return loss


@torch.no_grad()
def score(model: nn.Module, split: str) -> dict[str, float]:
    x, y = SPLITS[split]
    logits = model.eval()(x)
    return {
        "loss": nn.functional.cross_entropy(logits, y).item(),
        "accuracy": (logits.argmax(1) == y).float().mean().item(),
    }
