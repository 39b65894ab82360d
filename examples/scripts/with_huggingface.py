import runctl
import torch
import transformers
from runctl.huggingface import RunctlCallback

from digits import SPLITS


def examples(split: str) -> list[dict[str, torch.Tensor]]:
    pairs = zip(*SPLITS[split], strict=True)
    return [{"pixel_values": image.reshape(1, 8, 8), "labels": label} for image, label in pairs]


run = runctl.init(params={"lr": 0.003})
transformers.set_seed(run.seed)
config = transformers.ViTConfig.from_dict(
    {
        "image_size": 8,
        "patch_size": 4,
        "num_channels": 1,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_labels": 10,
    }
)
arguments = transformers.TrainingArguments(
    learning_rate=run.params["lr"],
    per_device_train_batch_size=48,
    num_train_epochs=100,
    eval_strategy="epoch",
    logging_steps=5,
    save_strategy="no",
)
trainer = transformers.Trainer(
    transformers.ViTForImageClassification(config),
    arguments,
    train_dataset=examples("train"),
    eval_dataset=examples("valid"),
    callbacks=[RunctlCallback(run)],
)
trainer.train(resume_from_checkpoint=str(run.resume_from) if run.resume_from else None)
