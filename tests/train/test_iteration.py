"""One iteration: its draws, what it moves, what it asks of the device, and how it recovers."""

import runpy
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from harness import ROOT, tiny_diffusers
from harness.stand_in import StandInBackend, Tally, random_pair
from sheen.backends.diffusers import borrow_unet
from sheen.lora_train.config import TrainConfig
from sheen.lora_train.draws import draw
from sheen.lora_train.trainer import BANK_DRAWS, DivergedError, Trainer
from sheen.sdxl.kernels import ATTENTION_ORDER, training_kernels
from sheen.sdxl.workspace import Workspace
from sheen.support.errors import SheenError
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close

CONFIG = TrainConfig(rank=2)
STYLE = (2, 3, 7, 8)


def stand_in(dtype=torch.float32, **shape):
    torch.manual_seed(0)
    model = torch.nn.Module.to(tiny_diffusers.unet(**shape), dtype).requires_grad_(False)
    backend = StandInBackend(borrow_unet(model, torch.device("cpu")))
    return backend, [random_pair(backend, 8, subject) for subject in ("patch", "dog")]


def train(trainer, pairs, steps):
    """`steps` gives each iteration's number and stage."""
    with trainer.workspace(pairs[0]) as workspace:
        return [trainer.iterate(workspace, step, pairs[:1], pairs[1:stage]) for step, stage in steps]


def weights(trainer):
    return [part.weights.clone() for part in trainer.adapter.parts]


@pytest.mark.parametrize("schedule", ["fast", "exact"])
def test_only_the_content_update_moves_other_blocks_even_by_momentum_or_decay(schedule):
    backend, pairs = stand_in()
    trainer = Trainer(backend, replace(CONFIG, schedule=schedule), STYLE)
    snapshots = [weights(trainer)]
    with register_optimizer_step_post_hook(lambda *_: snapshots.append(weights(trainer))):
        train(trainer, pairs, [(0, 1), (0, 2)])
    moved = [[not torch.equal(*two) for two in zip(*both, strict=True)] for both in pairwise(snapshots)]
    assert moved == [[True, rest] for rest in (True, False, True, False, False)]


def test_each_pair_has_its_own_draw_from_the_posterior_and_all_timesteps_occur():
    backend, pairs = stand_in()
    trainer = Trainer(backend, CONFIG, STYLE)
    with trainer.workspace(pairs[0]) as workspace:
        batch = trainer.batch(workspace, 0, pairs[:1], pairs[:1])
    assert not any(torch.equal(*rows) for rows in (batch.noise, *batch.told_plain.shifts.values()))
    draws = [draw(pairs[0], backend.schedule, str(number)) for number in range(2000)]
    spread = torch.stack([(d.latents - pairs[0].halves.mean) / pairs[0].halves.deviation for d in draws])
    assert (spread.mean().item(), spread.std().item()) == pytest.approx((0, 1), abs=0.01)
    assert abs((spread * torch.stack([d.noise for d in draws])).mean()) < 0.01
    tenths = Counter(d.timestep // 100 for d in draws)
    assert sorted(tenths) == list(range(10))
    assert min(tenths.values()) > 150


@pytest.mark.parametrize(("schedule", "repeats"), [("fast", True), ("exact", False)])
def test_only_the_fast_schedule_repeats_draws_and_its_bank_changes_nothing(schedule, repeats):
    backend, pairs = stand_in()
    banked, fresh = (Trainer(backend, replace(CONFIG, schedule=schedule), STYLE) for _ in range(2))
    with banked.workspace(pairs[0]) as workspace:
        first, again = (banked.batch(workspace, step, pairs[:1], pairs[1:]) for step in (0, BANK_DRAWS))
        expected = fresh.batch(workspace, BANK_DRAWS, pairs[:1], pairs[1:])
    assert (torch.equal(first.noise, again.noise), first.base is again.base) == (repeats, repeats)
    assert_close((again.plain, again.base), (expected.plain, expected.base), rtol=0, atol=0)


class HostTraffic(TorchFunctionMode):
    """Notes every way of reading a tensor, or of making one from the host's data."""

    NAMES = frozenset(
        {"item", "tolist", "numpy", "cpu", "__bool__", "__float__", "__int__", "__index__", "nonzero", "equal"}
        | {"tensor", "as_tensor", "new_tensor", "from_numpy", "asarray"}
    )

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.seen += {getattr(function, "__name__", "")} & self.NAMES
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("free", [1e12, 0], ids=["roomy", "lean"])
@pytest.mark.parametrize("schedule", ["fast", "exact"])
def test_an_iteration_reads_the_device_once_and_uploads_nothing(schedule, free):
    backend, pairs = stand_in(torch.float16)
    backend.make_room = lambda wanted, needed: free
    trainer = Trainer(backend, replace(CONFIG, schedule=schedule), STYLE)
    with trainer.workspace(pairs[0]) as workspace:
        for stage in (1, 2):
            # A tensor made without naming the UNet's device would be the host's. Here it would be meta, and fail.
            with torch.device("meta"), HostTraffic() as traffic, Tally() as tally:
                trainer.iterate(workspace, 0, pairs[:1], pairs[1:stage])
            assert traffic.seen == ["tolist"]
            assert not tally.operations.keys() & {"_local_scalar_dense", "lift_fresh", "nonzero"}


def test_an_iteration_at_sdxls_depth_has_few_operations_and_fetches_no_weight(monkeypatch):
    monkeypatch.setattr("sheen.sdxl.workspace.is_launch_bound", lambda device: True)
    backend, pairs = stand_in(torch.float16, depths=(2, 10))
    fetched = Counter()
    for name, layer in backend.unet.layers.items():
        layer.fetch = lambda name=name, fetch=layer.fetch: fetched.update([name]) or fetch()
    trainer = Trainer(backend, CONFIG, STYLE)
    with trainer.workspace(pairs[0]) as workspace:
        for stage, most in ((1, 11_516 / 2), (2, 20_496 / 2)):
            trainer.iterate(workspace, 0, pairs[:1], pairs[1:stage])
            with Tally() as tally:
                trainer.iterate(workspace, 0, pairs[:1], pairs[1:stage])
            assert tally.operations.total() <= most
    assert fetched == dict.fromkeys(backend.unet.layers, 1)
    assert not any(layer.held for layer in backend.unet.layers.values())


def test_an_iteration_can_be_recorded_once_and_replayed_as_a_cuda_graph_would(monkeypatch):
    monkeypatch.setattr("sheen.sdxl.workspace.is_launch_bound", lambda device: True)
    backend, pairs = stand_in()
    departure = runpy.run_path(str(ROOT / "benchmarks" / "cuda_graph.py"))["departure"]
    assert departure(backend, [*pairs, random_pair(backend, 8, "car")], CONFIG) < 1e-6


def failing_backward(monkeypatch, calls, fail):
    """Makes these calls of the backward pass, counted from 0, go wrong."""
    counter = iter(range(1000))

    def backward(workspace, predicted, grad, real=Workspace.backward):
        real(workspace, predicted, fail(grad) if next(counter) in calls else grad)

    monkeypatch.setattr(Workspace, "backward", backward)


@pytest.mark.parametrize("update", range(3))
@pytest.mark.parametrize("schedule", ["fast", "exact"])
def test_an_fp16_overflow_loses_no_update_and_its_lower_scale_is_kept(monkeypatch, schedule, update):
    backend, pairs = stand_in(torch.float16)
    unbroken, trainer, resumed = (Trainer(backend, replace(CONFIG, schedule=schedule), STYLE) for _ in range(3))
    train(unbroken, pairs, [(0, 1), (0, 2)])
    failing_backward(monkeypatch, [2 + update], lambda grad: grad * 1e9)
    train(trainer, pairs, [(0, 1), (0, 2)])
    assert [trainer.state()[f"{part}.step"] for part in (0, 1)] == [5, 2]
    assert_close(weights(trainer), weights(unbroken), rtol=0, atol=5e-4)
    train(trainer, pairs, [(1, 2)])
    resumed.restore(trainer.state())
    assert resumed.objectives.headroom == unbroken.objectives.headroom / 32


def test_an_overflow_at_every_scale_is_an_error_and_moves_nothing(monkeypatch):
    backend, pairs = stand_in(torch.float16)
    trainer = Trainer(backend, CONFIG, STYLE)
    before = weights(trainer)
    failing_backward(monkeypatch, range(1000), lambda grad: grad * torch.inf)
    with pytest.raises(DivergedError, match="gradient is NaN"):
        train(trainer, pairs, [(0, 1)])
    assert_close(weights(trainer), before, rtol=0, atol=0)


@pytest.mark.parametrize("update", range(3))
def test_running_out_of_memory_in_any_update_applies_each_once(monkeypatch, update):
    def run_out(grad):
        raise torch.OutOfMemoryError("Allocation on device")  # all that cudaMallocAsync may say

    backend, pairs = stand_in()
    unbroken, trainer = (Trainer(backend, replace(CONFIG, schedule="exact"), STYLE) for _ in range(2))
    expected = train(unbroken, pairs, [(0, 1), (0, 2)])
    failing_backward(monkeypatch, [2 + update], run_out)
    assert train(trainer, pairs, [(0, 1), (0, 2)])[1] == pytest.approx(expected[1], abs=1e-3)
    assert [trainer.state()[f"{part}.step"] for part in (0, 1)] == [5, 2]


def test_no_memory_at_all_is_a_clear_error():
    with pytest.raises(SheenError, match="Lower the resolution"), Workspace(stand_in()[0], 64) as workspace:
        workspace.attempt(lambda: torch.empty(2**60, dtype=torch.uint8))


def test_cuda_sums_in_fp32_and_attends_in_the_hosts_order_only_while_training(request):
    matmul, orders = torch.backends.cuda.matmul, []
    matmul.allow_fp16_accumulation = True
    request.addfinalizer(lambda: setattr(matmul, "allow_fp16_accumulation", False))
    with training_kernels(torch.device("cuda")):
        assert not (matmul.allow_fp16_accumulation or matmul.allow_fp16_reduced_precision_reduction)
        orders.append(torch._C._get_sdp_priority_order())
    assert matmul.allow_fp16_accumulation and matmul.allow_fp16_reduced_precision_reduction
    assert orders[0][:4] == list(map(int, ATTENTION_ORDER)) != torch._C._get_sdp_priority_order()[:4]
