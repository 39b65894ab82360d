import torch

from digits import make_model, score, train_step

torch.manual_seed(0)
model = make_model()
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

for step in range(1, 10_001):
    loss = train_step(model, optimizer)
    if step % 25 == 0:
        print(step, loss.item(), score(model, "valid"))
