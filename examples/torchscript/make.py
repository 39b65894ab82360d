"""Scripts a module for scripted.yaml, and saves it next to this file."""

from pathlib import Path

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(1, 16, 3), nn.BatchNorm2d(16), nn.GELU())
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.3), nn.Linear(16 * 6 * 6, 10))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.features(images))
        return logits


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.jit.save(torch.jit.script(Net()), Path(__file__).with_name("net.pt"))
