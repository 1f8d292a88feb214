"""Online gradient descent, compiled. The one second copy of the gradient; tests hold it to `Network`'s."""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import uint64

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.kernels import REORDERED_SUMS, kernel

RUNNING, GOAL_MET, DIVERGED = 0, 1, 2
_C = tuple(1 / math.factorial(power) for power in range(13))


@numba.njit(fastmath={"contract"}, error_model="numpy", forceinline=True)
def _exp(z: float) -> float:
    """The library's exp is the bottleneck. This one, 2ⁿ times a polynomial, vectorises and is good to 3e-16."""
    z = z if z > -700.0 else -700.0
    z = z if z < 700.0 else 700.0
    # Adding 1.5·2⁵² rounds to a whole number and leaves it, with the exponent's bias, in the low bits.
    shifted = z * 1.4426950408889634 + 6755399441056767.0
    n = shifted - 6755399441056767.0
    r = z - n * 0.6931471803691238 - n * 1.9082149292705877e-10
    r2 = r * r
    r4 = r2 * r2
    low = _C[0] + _C[1] * r + r2 * (_C[2] + _C[3] * r)
    middle = _C[4] + _C[5] * r + r2 * (_C[6] + _C[7] * r)
    high = _C[8] + _C[9] * r + r2 * (_C[10] + _C[11] * r) + r4 * _C[12]
    power = np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)
    return (low + r4 * middle + r4 * r4 * high) * power


@numba.njit(fastmath={"contract"}, error_model="numpy", forceinline=True)
def _activate(kind: int, z: float) -> float:
    if kind == 0:
        return 2.0 / (1.0 + _exp(-2.0 * z)) - 1.0
    if kind == 1:
        return 1.0 / (1.0 + _exp(-z))
    if kind == 2:
        return max(z, 0.0) + math.log1p(_exp(-abs(z)))
    return max(z, 0.0)


@numba.njit(fastmath={"contract"}, error_model="numpy", forceinline=True)
def _slope(kind: int, a: float) -> float:
    if kind == 0:
        return 1.0 - a * a
    if kind == 1:
        return a * (1.0 - a)
    if kind == 2:
        return 1.0 - _exp(-a)
    return 1.0 if a > 0.0 else 0.0


@kernel()
def shuffle(order: Array, key: int, first: int, per_epoch: int, picks: Array) -> None:
    """The rows for updates `first`, `first` + 1, … Each epoch is a partial Fisher-Yates shuffle of `order`.

    The random numbers (SplitMix64) follow from the update's number, so batching cannot change them.
    """
    place = uint64(first % per_epoch)
    for update in range(len(picks)):
        bits = uint64(key) + uint64(first + update) * uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
        other = place + ((bits >> uint64(32)) * (uint64(len(order)) - place) >> uint64(32))
        order[place], order[other] = order[other], order[place]
        picks[update] = order[place]
        place = place + uint64(1) if place + uint64(1) < uint64(per_epoch) else uint64(0)


@cache
def descent_kernel(activation: str, deep: bool) -> Any:
    kind = ("tanh", "logsig", "softplus", "relu").index(activation)

    def descend(
        rows: Array,  # inputs, targets, weight
        picks: Array,
        place: int,  # within the epoch
        per_epoch: int,
        w1: Array,
        w2: Array,  # unused unless deep
        w3: Array,  # (outputs, neurons + 1): transposed, so that every inner loop runs along the neurons
        rate: float,
        goal_weights: Array,
        goal: float,
        limit: float,
        sums: Array,  # for each epoch and output: Σe²
        live1: Array,  # 1 for a neuron, 0 for padding
        live2: Array,
        a1: Array,
        a2: Array,
        d1: Array,
        d2: Array,
    ) -> tuple[int, int]:
        """One update for each pick. Returns the number of epochs that ended, and the state."""
        inputs, first, outputs, last = len(w1) - 1, len(a1), len(w3), w3.shape[1] - 1
        top, back = (a2, d2) if deep else (a1, d1)
        epoch = 0
        for update in range(len(picks)):
            row = uint64(picks[update])
            u = rows[row, 0]
            for j in range(first):
                a1[j] = w1[inputs, j] + u * w1[0, j]
            for i in range(1, inputs):
                u = rows[row, i]
                for j in range(first):
                    a1[j] += u * w1[i, j]
            for j in range(first):
                a1[j] = live1[j] * _activate(kind, a1[j])
            if deep:
                for k in range(last):
                    a2[k] = w2[first, k]
                for j in range(first):
                    u = a1[j]
                    for k in range(last):
                        a2[k] += u * w2[j, k]
                for k in range(last):
                    a2[k] = live2[k] * _activate(kind, a2[k])
            for o in range(outputs):
                y = w3[o, last]
                for k in range(last):
                    y += w3[o, k] * top[k]
                e = rows[row, inputs + o] - y
                sums[epoch, o] += e * e
                e *= rate * rows[row, inputs + outputs]
                for k in range(last):
                    back[k] = (back[k] if o else 0.0) + e * w3[o, k] * _slope(kind, top[k])
                    w3[o, k] += e * top[k]
                w3[o, last] += e
            if deep:
                for j in range(first):
                    u, total = a1[j], 0.0
                    for k in range(last):
                        total += w2[j, k] * d2[k]
                        w2[j, k] += u * d2[k]
                    d1[j] = total * _slope(kind, u)
                for k in range(last):
                    w2[first, k] += d2[k]
            u = rows[row, 0]
            for j in range(first):
                w1[0, j] += u * d1[j]
                w1[inputs, j] += d1[j]
            for i in range(1, inputs):
                u = rows[row, i]
                for j in range(first):
                    w1[i, j] += u * d1[j]
            place += 1
            if place == per_epoch:
                mean = 0.0
                for o in range(outputs):
                    mean += sums[epoch, o] * goal_weights[o] / per_epoch
                if not mean < limit:
                    return epoch, DIVERGED
                place, epoch = 0, epoch + 1
                if mean < goal:
                    return epoch, GOAL_MET
        return epoch, RUNNING

    return kernel(REORDERED_SUMS)(descend)
