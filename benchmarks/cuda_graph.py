"""The iteration's updates as a CUDA graph. It stays out of the product until it has been run on a GPU."""

from dataclasses import replace
from functools import partial

import torch
from sheen.lora_train.trainer import Trainer
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


def tensors(batch):
    return [batch.noise, batch.plain, batch.styled, *batch.told_plain.shifts.values(), *(batch.base or ())]


def private_copy(batch):
    """One whose tensors nothing else holds: the bank's must not be written over."""
    shifts = {name: shift.clone() for name, shift in batch.told_plain.shifts.items()}
    told = [replace(conditioning, shifts=shifts) for conditioning in (batch.told_plain, batch.told_styled)]
    base = batch.base and tuple(prediction.clone() for prediction in batch.base)
    return type(batch)(batch.noise.clone(), batch.plain.clone(), batch.styled.clone(), *told, base)


class CudaRecorder:
    """All graphs share one pool of memory, as they never run at once."""

    def __init__(self):
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, work):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool):
            work()
        return graph.replay


class Rehearsal(TorchDispatchMode):
    """A graph's rules on any device: recording changes no tensor, and a replay runs no Python, on the same memory."""

    def __call__(self, work):
        self._steps, self._written = [], {}
        with self:
            work()
        for storage, before in self._written.values():
            storage.copy_(before)
        return partial(self._replay, self._steps)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function.namespace != "aten" or function.is_view:
            return function(*args, **kwargs)
        for tensor in tree_leaves((args, kwargs)) if function._schema.is_mutable else ():
            if torch.is_tensor(tensor) and (storage := tensor.untyped_storage()).data_ptr() not in self._written:
                self._written[storage.data_ptr()] = storage, storage.clone()
        result = function(*args, **kwargs)
        self._steps.append((function, args, kwargs, result))
        return result

    @staticmethod
    @torch.no_grad()
    def _replay(steps):
        for function, args, kwargs, result in steps:
            for old, new in zip(tree_leaves(result), tree_leaves(function(*args, **kwargs)), strict=True):
                if torch.is_tensor(old) and old is not new:
                    old.copy_(new)


class GraphTrainer(Trainer):
    """One graph for each set of prompts, recorded after an eager iteration on them, which warms everything up."""

    def __init__(self, backend, *arguments):
        super().__init__(backend, *arguments)
        self._workspace, self._on_cuda = None, backend.unet.device.type == "cuda"
        for group in self.optimizer.param_groups:
            group["capturable"] = self._on_cuda

    def update(self, workspace, batch, outcomes):
        if workspace is not self._workspace:  # graphs hold the addresses of a workspace's weights
            self._workspace, self._graphs = workspace, {}
            self._record = CudaRecorder() if self._on_cuda else Rehearsal()
        key = (*batch.told_plain.prompts, self.objectives.headroom)
        if key not in self._graphs or outcomes:
            super().update(workspace, batch, outcomes)
            if key not in self._graphs:
                static, results = private_copy(batch), {}
                replay = self._record(lambda: Trainer.update(self, workspace, static, results))
                self._graphs[key] = static, replay, results
            return
        static, replay, results = self._graphs[key]
        for target, source in zip(tensors(static), tensors(batch), strict=True):
            target.copy_(source)
        replay()
        outcomes |= results


def departure(backend, pairs, config):
    """How far replayed iterations of both stages end from eager ones, as a share of how far those moved."""
    ends = []
    for kind in (Trainer, GraphTrainer):
        trainer = kind(backend, config, config.fixed_blocks)
        start = torch.cat([part.weights for part in trainer.adapter.parts])
        for generated in ([], pairs[1:]):
            with trainer.workspace(pairs[0]) as workspace:
                for step in range(2 * len(pairs)):
                    trainer.iterate(workspace, step, pairs[:1], generated)
        ends.append(torch.cat([part.weights for part in trainer.adapter.parts]) - start)
    return float((ends[1] - ends[0]).norm() / ends[0].norm())
