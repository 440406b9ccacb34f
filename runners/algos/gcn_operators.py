"""The steps of a GCN that touch the graph: compiled loops on the CPU, torch's own elsewhere."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from runners.algos.kernels import convolution
from runners.arrays import Array
from runners.graphs.graph import Graph, unit_mean


def normalised_adjacency(graph: Graph) -> csr_array:
    """Â = D^−½ (A + I) D^−½, where D holds the row sums of A + I."""
    looped = unit_mean(graph.adjacency) + eye_array(graph.nodes, dtype=np.float32)
    scale = diags_array(looped.sum(axis=1) ** -0.5)
    return csr_array(scale @ looped @ scale)


class _Step(torch.autograd.Function):
    """Makes `result` a function of `source`, whose gradient `backward` gives."""

    @staticmethod
    def forward(
        state: Any, source: Tensor, result: Tensor, backward: Callable[[Tensor], Tensor]
    ) -> Tensor:
        state.step_back = backward
        return result.detach()

    @staticmethod
    def backward(state: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return state.step_back(gradient), None, None


class CompiledOperators:
    """Takes matrices a multiple of sixteen wide. Gradients are due before the next `project`."""

    def __init__(self, steps: Sequence[csr_array], features: csr_array, seed: int) -> None:
        self._nodes = features.shape[0]
        self._steps, self._features = [*map(_arrays, steps)], _arrays(features)
        bounds, columns, values = map(np.zeros_like, self._features)
        self._thinned = bounds, columns, values
        self._random = np.random.default_rng(seed)

    def project(self, weight: Tensor, dropout: float) -> Tensor:
        """dropout(X) @ weight"""
        features = self._thinned if dropout else self._features
        if dropout:
            convolution.thin(self._features, dropout, self._seed(), features)

        def backward(gradient: Tensor) -> Tensor:
            out = torch.zeros_like(weight)
            convolution.add_transposed(features, _view(gradient), _view(out))
            return out

        return _Step.apply(weight, self._multiply(features, weight), backward)

    def propagate(self, dense: Tensor, step: int = 0) -> Tensor:
        """steps[step] @ dense"""
        there, back = self._steps[step], self._steps[-step]
        return _Step.apply(dense, self._multiply(there, dense), partial(self._multiply, back))

    def activate(self, dense: Tensor, dropout: float) -> Tensor:
        """dropout(relu(dense))"""
        result = torch.empty(dense.shape)
        convolution.activate(_view(dense).ravel(), dropout, self._seed(), _view(result).ravel())

        def backward(gradient: Tensor) -> Tensor:
            out = torch.empty(result.shape)
            after, activated, before = (_view(t).ravel() for t in (gradient, result, out))
            convolution.deactivate(after, activated, dropout, before)
            return out

        return _Step.apply(dense, result, backward)

    def link_gradient(self, vectors: Tensor, edges: Array, others: Array) -> Tensor:
        """Of the cross-entropy that tells `edges` from `others` by their inner products."""
        out = torch.zeros(vectors.shape)
        for pairs, label in ((edges, 1.0), (others, 0.0)):
            convolution.add_link_gradient(_view(vectors), pairs, label, _view(out))
        return out

    def _multiply(self, matrix: convolution.Sparse, dense: Tensor) -> Tensor:
        out = torch.empty(self._nodes, dense.shape[1])
        convolution.multiply(matrix, _view(dense), _view(out))
        return out

    def _seed(self) -> int:
        return int(self._random.integers(2**32))


class TorchOperators:
    """The same steps for any device. The features' transpose is laid out once."""

    def __init__(
        self, steps: Sequence[csr_array], features: csr_array, seed: int, device: torch.device
    ) -> None:
        self._device = device
        self._random = torch.Generator(device).manual_seed(seed)
        self._steps, self._features = [*map(self._sparse, steps)], self._sparse(features)
        places = (np.arange(features.nnz), features.indices, features.indptr)
        self._transpose = self._sparse(csr_array(places, features.shape).T.tocsr())

    def project(self, weight: Tensor, dropout: float) -> Tensor:
        values = self._drop(self._features.values(), dropout)

        def backward(gradient: Tensor) -> Tensor:
            return _refilled(self._transpose, values[self._transpose.values()]) @ gradient

        return _Step.apply(weight, _refilled(self._features, values) @ weight.detach(), backward)

    def propagate(self, dense: Tensor, step: int = 0) -> Tensor:
        return _Step.apply(dense, self._steps[step] @ dense.detach(), self._steps[-step].matmul)

    def activate(self, dense: Tensor, dropout: float) -> Tensor:
        return self._drop(dense.relu(), dropout)

    def link_gradient(self, vectors: Tensor, edges: Array, others: Array) -> Tensor:
        leaf = vectors.detach().requires_grad_()
        for pairs, label in ((edges, 1.0), (others, 0.0)):
            u, v = torch.as_tensor(pairs, device=self._device).T
            scores = (leaf.index_select(0, u) * leaf.index_select(0, v)).sum(dim=1)
            binary_cross_entropy_with_logits(scores, torch.full_like(scores, label)).backward()
        assert leaf.grad is not None
        return leaf.grad

    def _drop(self, values: Tensor, dropout: float) -> Tensor:
        draws = torch.rand(values.shape, generator=self._random, device=self._device)
        return values * (draws >= dropout) / (1 - dropout)

    def _sparse(self, matrix: csr_array) -> Tensor:
        matrix = matrix.sorted_indices()
        bounds, columns = torch.tensor(matrix.indptr), torch.tensor(matrix.indices)
        values = torch.tensor(matrix.data)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            return torch.sparse_csr_tensor(
                bounds, columns, values, matrix.shape, device=self._device, check_invariants=True
            )


Operators = CompiledOperators | TorchOperators


def operators_for(
    steps: Sequence[csr_array], features: csr_array, seed: int, device: torch.device
) -> Operators:
    """`steps` are normalised `neighbourhoods`, so `steps[-i]` is the transpose of `steps[i]`."""
    if device.type == "cpu":
        return CompiledOperators(steps, features, seed)
    return TorchOperators(steps, features, seed, device)


def _arrays(matrix: csr_array) -> convolution.Sparse:
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data


def _view(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _refilled(pattern: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(
        pattern.crow_indices(), pattern.col_indices(), values, pattern.shape, check_invariants=False
    )
