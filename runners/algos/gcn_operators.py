"""The steps of a GCN or the GNN: compiled loops on the CPU, torch's own elsewhere."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag, layer_norm

from runners.algos.kernels import convolution
from runners.algos.kernels.convolution import Sparse
from runners.algos.kernels.lanes import aligned_zeros
from runners.arrays import Array
from runners.graphs.graph import Graph, scaled, unit_mean
from runners.parallel import side_by_side, slices

BLOCK = 2**17  # entries of a dense matrix in one piece of work, so that it stays in the cache
PIECE = 2**15  # entries of a sparse matrix in one piece of work, at least
MAX_PIECES = 32
ENTRIES_PER_FEATURE = 256  # in a piece, which has a whole gradient of its own to clear and to add


def normalised_adjacency(graph: Graph) -> csr_array:
    """Â = D^−½ (A + I) D^−½, where D holds the row sums of A + I."""
    looped = unit_mean(graph.adjacency) + eye_array(graph.nodes, dtype=np.float32, format="csr")
    scale = looped.sum(axis=1) ** -0.5
    return scaled(looped, scale, scale)


class _Step(torch.autograd.Function):
    """Makes `result` a function of `sources`, whose gradients `backward` gives."""

    @staticmethod
    def forward(
        state: Any, result: Tensor, backward: Callable[[Tensor], Iterable[Tensor]], *sources: Tensor
    ) -> Tensor:
        state.step_back = backward
        return result.detach()

    @staticmethod
    def backward(state: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        step_back, state.step_back = state.step_back, None  # which frees the activations
        return None, None, *step_back(gradient)


def loss_with(source: Tensor, gradient: Tensor) -> Tensor:
    """Stands for a loss of which only the gradient is known."""
    return _Step.apply(source.new_zeros(()), lambda _: [gradient], source)


class CompiledOperators:
    """Takes matrices a multiple of sixteen wide. Gradients are due before the next `project`.

    Each step works on pieces of rows side by side, and adds what they share in their order.
    """

    def __init__(
        self,
        steps: Sequence[csr_array],
        features: csr_array,
        seed: int,
        transposes: Sequence[csr_array] = (),
    ) -> None:
        self._nodes = features.shape[0]
        self._steps = [_pieces(step, PIECE) for step in steps]
        self._transposes = [_pieces(each, PIECE) for each in transposes] or _turned(self._steps)
        self._features = _pieces(features, max(PIECE, ENTRIES_PER_FEATURE * features.shape[1]))
        self._thinned: list[tuple[slice, Sparse]] = []
        self._random = np.random.default_rng(seed)

    def project(self, weight: Tensor, dropout: float) -> Tensor:
        """dropout(X) @ weight"""
        if dropout and not self._thinned:
            self._thinned = [(rows, _room_for(piece)) for rows, piece in self._features]
        used, seed = (self._thinned, self._seed()) if dropout else (self._features, 0)
        dense, out = _view(weight), _empty(self._nodes, weight.shape[1])

        def forward(place: int) -> None:
            rows, piece = used[place]
            if dropout:
                convolution.thin(self._features[place][1], dropout, seed, piece)
            convolution.multiply(piece, dense, out[rows])

        def backward(gradient: Array) -> list[Array]:
            def share(place: int) -> Array:
                (rows, piece), found = used[place], aligned_zeros(*dense.shape)
                convolution.add_transposed(piece, gradient[rows], found)
                return found

            return [_sum(side_by_side(share, range(len(used))))]

        side_by_side(forward, range(len(used)))
        return _derived(out, backward, weight)

    def propagate(self, dense: Tensor, step: int = 0) -> Tensor:
        """steps[step] @ dense"""
        there, back = self._steps[step], self._transposes[step]
        return _derived(_multiply(there, _view(dense)), lambda g: [_multiply(back, g)], dense)

    def transform(self, inputs: Sequence[Tensor], weights: Sequence[Tensor]) -> Tensor:
        """The sum of inputs[i] @ weights[i]"""
        pairs = [(_view(each), _view(weight)) for each, weight in zip(inputs, weights, strict=True)]
        out = _empty(self._nodes, weights[0].shape[1])
        blocks = _blocks(self._nodes, max(weights[0].shape))

        def forward(rows: slice) -> None:
            np.matmul(pairs[0][0][rows], pairs[0][1], out=out[rows])
            for each, weight in pairs[1:]:
                out[rows] += each[rows] @ weight

        def backward(gradient: Array) -> list[Array]:
            before = [_empty(*each.shape) for each, _ in pairs]

            def share(rows: slice) -> Array:
                for (_, weight), found in zip(pairs, before, strict=True):
                    np.matmul(gradient[rows], weight.T, out=found[rows])
                return np.stack([each[rows].T @ gradient[rows] for each, _ in pairs])

            return [*before, *_sum(side_by_side(share, blocks))]

        side_by_side(forward, blocks)
        return _derived(out, backward, *inputs, *weights)

    def activate(self, dense: Tensor, dropout: float) -> Tensor:
        """dropout(relu(dense))"""
        source, out, seed = _view(dense), _empty(*dense.shape), self._seed()
        blocks, width = _blocks(*out.shape), out.shape[1]

        def forward(rows: slice) -> None:
            convolution.activate(source[rows], dropout, seed + rows.start * width, out[rows])

        def backward(gradient: Array) -> list[Array]:
            before = _empty(*out.shape)
            side_by_side(
                lambda r: convolution.deactivate(gradient[r], out[r], dropout, before[r]), blocks
            )
            return [before]

        side_by_side(forward, blocks)
        return _derived(out, backward, dense)

    def add_normalised(
        self, base: Tensor, dense: Tensor, gain: Tensor, shift: Tensor, dropout: float
    ) -> Tensor:
        """base + dropout(relu(layer_norm(dense)))"""
        earlier, source, gains, shifts = map(_view, (base, dense, gain, shift))
        out, seed = _empty(*dense.shape), self._seed()
        blocks, width = _blocks(*out.shape), out.shape[1]

        def forward(rows: slice) -> tuple[slice, Array, Array]:
            normal, moments = convolution.normalise(source[rows], gains, shifts)
            activated = np.empty_like(normal)
            convolution.activate(normal, dropout, seed + rows.start * width, activated)
            np.add(earlier[rows], activated, out=out[rows])
            return rows, activated, moments

        def backward(gradient: Tensor) -> list[Tensor]:
            after, before = _view(gradient), _empty(*source.shape)

            def share(block: tuple[slice, Array, Array]) -> Array:
                rows, activated, moments = block
                convolution.deactivate(after[rows], activated, dropout, before[rows])
                return convolution.denormalise(before[rows], source[rows], moments, gains)

            return [gradient, *map(torch.from_numpy, (before, *_sum(side_by_side(share, saved))))]

        saved = side_by_side(forward, blocks)
        return _Step.apply(torch.from_numpy(out), backward, base, dense, gain, shift)

    def link_gradient(self, vectors: Tensor, edges: Array, others: Array) -> Tensor:
        """Of the cross-entropy that tells `edges` from `others` by their inner products."""
        out = torch.zeros(vectors.shape)
        for pairs, label in ((edges, 1.0), (others, 0.0)):
            convolution.add_link_gradient(_view(vectors), pairs, label, _view(out))
        return out

    def _seed(self) -> int:
        return int(self._random.integers(2**32))


class TorchOperators:
    """The same steps for any device. The features' transpose is laid out once."""

    def __init__(
        self,
        steps: Sequence[csr_array],
        features: csr_array,
        seed: int,
        device: torch.device,
        transposes: Sequence[csr_array] = (),
    ) -> None:
        self._device = device
        self._random = torch.Generator(device).manual_seed(seed)
        self._steps, self._features = [*map(self._sparse, steps)], self._sparse(features)
        self._transposes = [*map(self._sparse, transposes)] or _turned(self._steps)
        places = (np.arange(features.nnz), features.indices, features.indptr)
        self._by_feature = self._sparse(csr_array(places, features.shape).T.tocsr())

    def project(self, weight: Tensor, dropout: float) -> Tensor:
        starts, columns, stored = self._features
        values = self._drop(stored, dropout)

        def backward(gradient: Tensor) -> list[Tensor]:
            bounds, nodes, places = self._by_feature
            return [_bag_product((bounds, nodes, values[places]), gradient)]

        return _Step.apply(_bag_product((starts, columns, values), weight), backward, weight)

    def propagate(self, dense: Tensor, step: int = 0) -> Tensor:
        there, back = self._steps[step], self._transposes[step]
        return _Step.apply(_bag_product(there, dense), lambda g: [_bag_product(back, g)], dense)

    def transform(self, inputs: Sequence[Tensor], weights: Sequence[Tensor]) -> Tensor:
        return reduce(torch.add, map(torch.mm, inputs, weights))

    def activate(self, dense: Tensor, dropout: float) -> Tensor:
        return self._drop(dense.relu(), dropout)

    def add_normalised(
        self, base: Tensor, dense: Tensor, gain: Tensor, shift: Tensor, dropout: float
    ) -> Tensor:
        return base + self.activate(layer_norm(dense, gain.shape, gain, shift), dropout)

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

    def _sparse(self, matrix: csr_array) -> tuple[Tensor, Tensor, Tensor]:
        parts = matrix.indptr, matrix.indices, matrix.data
        bounds, columns, values = (torch.tensor(part, device=self._device) for part in parts)
        return bounds, columns, values


Operators = CompiledOperators | TorchOperators


def operators_for(
    steps: Sequence[csr_array],
    features: csr_array,
    seed: int,
    device: torch.device,
    transposes: Sequence[csr_array] = (),
) -> Operators:
    """By default the transpose of `steps[i]` is `steps[-i]`, as in normalised `neighbourhoods`."""
    if device.type == "cpu":
        return CompiledOperators(steps, features, seed, transposes=transposes)
    return TorchOperators(steps, features, seed, device, transposes)


def _turned(steps: list[Any]) -> list[Any]:
    return [steps[-place] for place in range(len(steps))]


def _bag_product(matrix: tuple[Tensor, Tensor, Tensor], dense: Tensor) -> Tensor:
    """A CSR matrix times `dense`. On CUDA this sums each row in order, and cuSPARSE does not."""
    bounds, columns, values = matrix
    return embedding_bag(
        columns, dense.detach(), bounds[:-1], mode="sum", per_sample_weights=values
    )


def _pieces(matrix: csr_array, least: int) -> list[tuple[slice, Sparse]]:
    """Runs of rows with about as many entries each. Only the bounds are copied."""
    bounds = matrix.indptr.astype(np.uint64)
    columns, values = matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data
    count = min(max(matrix.nnz // least, 1), MAX_PIECES)
    starts = np.searchsorted(matrix.indptr, np.arange(count) * matrix.nnz // count).tolist()
    ends = pairwise([*starts, matrix.shape[0]])
    return [(slice(a, b), (bounds[a : b + 1], columns, values)) for a, b in ends]


def _room_for(piece: Sparse) -> Sparse:
    bounds, entries = piece[0], int(piece[0][-1] - piece[0][0])
    return np.zeros_like(bounds), np.empty(entries, np.uint32), np.empty(entries, np.float32)


def _multiply(pieces: list[tuple[slice, Sparse]], dense: Array) -> Array:
    out = _empty(*dense.shape)
    side_by_side(lambda piece: convolution.multiply(piece[1], dense, out[piece[0]]), pieces)
    return out


def _blocks(rows: int, width: int) -> list[slice]:
    return slices(rows, max(BLOCK // width, 4 * width))


def _sum(shares: list[Array]) -> Array:
    return reduce(iadd, shares)


def _derived(result: Array, backward: Callable[[Array], list[Array]], *sources: Tensor) -> Tensor:
    """`_Step` for arrays. `backward` must return new ones, since torch adds to them in place."""
    return _Step.apply(
        torch.from_numpy(result), lambda g: map(torch.from_numpy, backward(_view(g))), *sources
    )


def _empty(*shape: int) -> Array:
    """Unlike NumPy's, torch's arrays start on a cache line."""
    return torch.empty(shape, dtype=torch.float32).numpy()


def _view(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()
