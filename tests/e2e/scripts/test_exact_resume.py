"""Each loader and framework against kills, pauses and preemptions, in an epoch and at its edge."""

import pytest
import torch

import trainers
from forked import Forked, check_exact

LOADERS = [
    "shuffled",
    "own generator",
    "workers",
    "persistent",
    "distributed",
    "weighted",
    "own sampler",
    "stream",
    "stream, workers",
    "torchdata",
    "torchdata stream",
    "torchdata stream, workers",
    "list",
]
TRACKED = ["model.pt", "optimizer.pt", "scheduler.pt", "scaler.pt", "runctl-values.pt"]
each_size = pytest.mark.parametrize("ranks", [1, 2])


@pytest.mark.sample(8)
@each_size
@pytest.mark.parametrize("kind", LOADERS)
def test_a_loop_of_ones_own(running, kind, ranks):
    run = check_exact(running, trainers.plain, kind, ranks=ranks, files=TRACKED)
    assert running.steps(run.name, "train/loss") == list(range(1, 31))
    assert running.steps(run.name, "valid/loss") == [6, 12, 18, 24, 30]
    for path in run.last_checkpoint().rglob("*.pt"):
        assert torch.load(path, weights_only=True)


def test_gradients_that_are_left_over_at_an_epochs_end(running):
    troubles = [("pause", 4), ("preempt", 5), ("pause", 6)]
    run = check_exact(running, trainers.plain, "shuffled", 4, files=TRACKED, troubles=troubles)
    batches = [float(value) for _, value in running.history(run.name)["train/batch"]]
    assert batches == [3, 5] * 5


def test_three_ranks_add_their_gradients_in_the_same_order(running):
    troubles = [("pause", 1), ("pause", 9)]
    check_exact(running, trainers.plain, "shuffled", ranks=3, files=TRACKED, troubles=troubles)


def test_a_sharded_model_resumes_and_loads_whole(running):
    arguments = trainers.plain, "distributed", 1, "fsdp"
    run = check_exact(running, *arguments, ranks=2, files=["model.pt", "optimizer.pt"])
    assert (run.last_checkpoint() / "rank-1" / "optimizer.pt").exists()
    status = running.status(run.name)
    # The script tests an unsharded copy of the best on the validation data.
    assert status["test"]["loss"] == pytest.approx(status["best"]["value"])


@pytest.mark.sample(2)
@each_size
@pytest.mark.parametrize("kind", ["shuffled", "workers"])
def test_accelerate(running, kind, ranks):
    check_exact(running, trainers.accelerated, kind, ranks=ranks, files=TRACKED[:2])


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("kind", "options", "ranks"),
    [
        ("shuffled", {"async": True}, 1),
        ("persistent", {"val_check_interval": 3}, 1),
        ("stream", {}, 1),
        ("torchdata stream, workers", {}, 1),
        ("distributed", {"async": True}, 2),
        ("stream, workers", {}, 2),
    ],
)
def test_lightning(running, kind, options, ranks):
    arguments = trainers.with_lightning, kind, options
    run = check_exact(running, *arguments, ranks=ranks, files=["model.ckpt"])
    status = running.status(run.name)
    assert running.steps(run.name, "train/loss_step") == list(range(1, 31))
    assert running.steps(run.name, "train/error") == [6, 12, 18, 24, 30]
    assert status["test"] == {"loss": status["best"]["value"]}
    assert status["params"] == {"lr": 0.01, "width": 8}


def test_lightning_validates_only_where_it_can_save(running):
    options = {"val_check_interval": 3, "accumulate_grad_batches": 2}
    arguments = trainers.with_lightning, "shuffled", options
    run = check_exact(running, *arguments, files=["model.ckpt"], troubles=[("pause", 5)])
    status = running.status(run.name)
    assert running.steps(run.name, "valid/loss") == [2, 3, 5, 6, 8, 9, 11, 12, 14, 15]
    assert status["test"] == {"loss": status["best"]["value"]}


@pytest.mark.parametrize("loads_best", [False, True])
def test_huggingfaces_test_result_has_the_step_of_its_weights(running, loads_best):
    spec = {"evaluation": {"metric": "loss", "mode": "max"}}
    run = Forked(running, trainers.with_huggingface, {"loads_best": loads_best}, spec=spec)
    best = run.endure()["best"]["step"]
    assert best < 30
    assert running.steps(run.name, "test/loss") == [best if loads_best else 30]


def test_huggingface_resumes_a_model_whose_files_have_other_names(running):
    options, troubles = {"experts": True}, [("pause", 8)]
    files = ["model.safetensors"]
    check_exact(running, trainers.with_huggingface, options, files=files, troubles=troubles)


def test_and_loads_all_of_such_a_model_at_the_end(running):
    """The script's test set is its validation set here."""
    options = {
        "experts": True,
        "test_size": 8,
        "save_strategy": "epoch",
        "load_best_model_at_end": True,
    }
    status = Forked(running, trainers.with_huggingface, options).endure()
    assert status["best"]["step"] < 30
    assert status["test"]["loss"] == status["best"]["value"]


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ({}, 1),
        ({"dataloader_num_workers": 2, "dataloader_persistent_workers": True}, 1),
        ({"gradient_accumulation_steps": 2, "logging_steps": 2}, 1),
        ({"stream": True, "max_steps": 30, "eval_strategy": "steps", "eval_steps": 6}, 1),
        ({}, 2),
        ({"dataloader_num_workers": 1, "eval_strategy": "steps", "eval_steps": 6}, 2),
    ],
)
def test_huggingface(running, options, ranks):
    files = ["model.safetensors"]
    run = check_exact(running, trainers.with_huggingface, options, ranks=ranks, files=files)
    status = running.status(run.name)
    assert running.steps(run.name, "valid/loss") == [6, 12, 18, 24, 30]
    assert (list(status["test"]), status["params"]["learning_rate"]) == (["loss"], 0.01)
    assert trainers.language_model().from_pretrained(status["best"]["path"])
