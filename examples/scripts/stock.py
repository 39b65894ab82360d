import torch

from digits import loader, make_model, score, train_step

torch.manual_seed(0)
model = make_model()
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)

for epoch in range(400):
    for x, y in loader:
        loss = train_step(model, optimizer, x, y)
    print(epoch, loss.item(), score(model, "valid"))
