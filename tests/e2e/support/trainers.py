"""Training functions for forked.py, written as users' scripts are."""

import random

import runctl
import torch
from torch.nn.functional import mse_loss

import loaders


def plain(script, kind, accumulate=1, wrap="ddp"):
    script.join_process_group()
    run = script.init(params={"lr": 0.01})
    loaders.seed(0)
    model = loaders.network()
    if wrap == "fsdp":
        from torch.distributed.fsdp import fully_shard

        fully_shard(model, mesh=torch.distributed.init_device_mesh("cpu", (script.ranks,)))
    elif script.ranks > 1:
        model = torch.nn.parallel.DistributedDataParallel(model)
    loaders.seed(script.rank + 1)
    optimizer = torch.optim.Adam(model.parameters(), run.params["lr"])
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    scaler = torch.amp.GradScaler("cpu", growth_interval=5, enabled=wrap != "fsdp")
    run.track(model=model, optimizer=optimizer, scheduler=scheduler, scaler=scaler)
    loader, validation = loaders.make(kind, script.rank, script.ranks), loaders.validation()

    for epoch in run.epochs(5):
        if kind == "distributed":
            loader.sampler.set_epoch(epoch)
        model.train()
        weight = 1 + random.random() + torch.rand(())
        run.state["sum"] = 0.0
        for x, y in run.batches(loader, accumulate):
            loss = mse_loss(model(x), y) * weight
            scaler.scale(loss).backward()
            if (run.batch + 1) % accumulate == 0:
                scaler.step(optimizer)
                scaler.update()
                optimizer.zero_grad()
            run.state["sum"] += loss.item()
            run.log({"loss": loss, "scale": scaler.get_scale(), "batch": run.batch})
            script.during(run.step)
        model.eval()
        with torch.no_grad():
            run.report({"loss": sum(mse_loss(model(x), y) for x, y in validation)})
        run.log({"sum": run.state["sum"], "rate": scheduler.get_last_lr()[0]})
        scheduler.step()

    best = loaders.network().eval()
    runctl.load(run.best, model=best)
    run.report({"loss": sum(mse_loss(best(x), y) for x, y in validation)}, split="test")


def accelerated(script, kind):
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True)
    run = script.init()
    loaders.seed(0)
    model = loaders.network()
    examples = loaders.Augmented(loaders.BATCH * loaders.BATCHES * script.ranks)
    workers = 2 if kind == "workers" else 0
    loader = torch.utils.data.DataLoader(examples, loaders.BATCH, shuffle=True, num_workers=workers)
    model, optimizer, loader = accelerator.prepare(
        model, torch.optim.Adam(model.parameters()), loader
    )
    run.track(model=model, optimizer=optimizer)
    for _ in run.epochs(5):
        for x, y in run.batches(loader):
            accelerator.backward(loss := mse_loss(model(x), y))
            optimizer.step()
            optimizer.zero_grad()
            run.log({"loss": loss, "first": x[0, 0]})
            script.during(run.step)
        run.report({"loss": loss})


def with_lightning(script, kind, options=None):
    import lightning
    import torchmetrics
    from lightning.pytorch.plugins import AsyncCheckpointIO
    from lightning.pytorch.plugins.environments import TorchElasticEnvironment
    from runctl.lightning import RunctlCallback, RunctlLogger

    class Module(lightning.LightningModule):
        def __init__(self, width):
            super().__init__()
            self.save_hyperparameters({"width": width})
            self.net = loaders.network()
            self.error = torchmetrics.MeanAbsoluteError()

        def on_train_epoch_start(self):
            self.weight = 1 + self.current_epoch
            assert self.trainer.train_dataloader is loader

        def training_step(self, batch):
            loss = mse_loss(guess := self.net(batch[0]), batch[1]) * self.weight
            self.error(guess, batch[1])
            self.log("train_loss", loss, on_step=True, on_epoch=True, batch_size=4)
            self.log("train_error", self.error, on_step=False, on_epoch=True)
            script.during(self.global_step + 1)
            return loss

        def validation_step(self, batch):
            self.log("val_loss", mse_loss(self.net(batch[0]), batch[1]), sync_dist=True)

        def test_step(self, batch):
            self.log("test_loss", mse_loss(self.net(batch[0]), batch[1]), sync_dist=True)

        def configure_optimizers(self):
            optimizer = torch.optim.Adam(self.parameters(), run.params["lr"])
            plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", patience=0)
            return [optimizer], [{"scheduler": plateau, "monitor": "val_loss"}]

    run = script.init(params={"lr": 0.01})
    callback = RunctlCallback(run)
    loaders.seed(0)
    options = dict(options or {})
    plugins = [AsyncCheckpointIO()] if options.pop("async", False) else []
    trainer = lightning.Trainer(
        max_epochs=5,
        accelerator="cpu",
        devices=script.ranks,
        plugins=plugins + [TorchElasticEnvironment()] * (script.ranks > 1),
        logger=RunctlLogger(run),
        callbacks=[callback],
        log_every_n_steps=1,
        enable_checkpointing=False,
        use_distributed_sampler=False,
        **options,
    )
    module, loader = Module(8), loaders.make(kind, script.rank, script.ranks)
    trainer.fit(module, loader, loaders.validation(), ckpt_path=callback.ckpt_path)
    assert trainer.train_dataloader is loader
    trainer.test(module, loaders.validation(), ckpt_path=callback.best_ckpt_path)


class Tokens(torch.utils.data.Dataset):
    def __init__(self, size, masks):
        self.tokens = torch.randint(1, 20, (size, 6), generator=torch.Generator().manual_seed(size))
        self.masks = masks

    def __len__(self):
        return len(self.tokens)

    def __getitem__(self, index):
        tokens = self.tokens[index]
        mask = torch.rand(6) < 0.2 * random.random() * self.masks
        return {"input_ids": tokens.masked_fill(mask, 0), "labels": tokens}


class TokenStream(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(Tokens(1000, masks=True))


def language_model():
    import transformers

    sizes = {"vocab_size": 20, "n_positions": 6, "n_embd": 8, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)
    return transformers.GPT2LMHeadModel(config)


def mixture_of_experts():
    """Its weights have other names and shapes in its files."""
    import transformers

    sizes = {"vocab_size": 20, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    counts = {"num_attention_heads": 2, "num_key_value_heads": 2, "num_local_experts": 2}
    return transformers.MixtralForCausalLM(transformers.MixtralConfig(**sizes, **counts))


def with_huggingface(script, options=None):
    import transformers
    from runctl.huggingface import RunctlCallback

    class Trouble(transformers.TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, **kwargs):
            script.during(state.global_step + 1)

    options = {
        "eval_strategy": "epoch",
        "learning_rate": 0.01,
        "logging_steps": 1,
        **(options or {}),
    }
    size = 24 * script.ranks * options.get("gradient_accumulation_steps", 1)
    examples = TokenStream() if options.pop("stream", False) else Tokens(size, masks=True)
    loads_best = options.pop("loads_best", False)
    test_size = options.pop("test_size", 4)
    make_model = mixture_of_experts if options.pop("experts", False) else language_model
    run = script.init()
    transformers.set_seed(0)
    arguments = transformers.TrainingArguments(
        "out", per_device_train_batch_size=4, num_train_epochs=5, use_cpu=True, **options
    )
    trainer = transformers.Trainer(
        make_model(),
        arguments,
        train_dataset=examples,
        eval_dataset=Tokens(8, masks=False),
        callbacks=[RunctlCallback(run), Trouble()],
    )
    trainer.train(resume_from_checkpoint=run.resume_from)
    best = trainer.model.from_pretrained(run.best)
    if loads_best:
        trainer.model.load_state_dict(best.state_dict())
    trainer.predict(Tokens(test_size, masks=False))
