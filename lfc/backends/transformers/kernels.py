"""The work between matrix products, in bfloat16 on a CPU, with one pass over memory each.

torch takes several. Numba has no bfloat16, so it sees each as the upper half of a float32.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
import torch
from numpy import float32, int16, int32, uint16, uint32
from numpy.typing import NDArray
from torch import Tensor

type Array = NDArray[Any]
Number = Any
type Compiler = Callable[[Any], Callable[..., Any]]

kernel: Compiler = numba.njit(
    parallel=True, cache=True, error_model="numpy", fastmath={"contract", "nsz", "nnan"}
)
# Numba optimises cached code once more than fresh code, and would reorder each in its own way. So
# only sums may be reordered, and they are in float64, where the order does not reach the result.
reordered: Compiler = numba.njit(fastmath={"reassoc"})
inlined: Compiler = numba.njit(inline="always")
rows_of: Any = numba.prange
LOWEST = 0xFF00  # About -1.7e38.


def use_torchs_threads() -> None:
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, vars(numba.config)["NUMBA_NUM_THREADS"]))
    torch.set_num_threads(threads)  # Starting Numba's has changed it.


def softmax_(scores: Tensor, sees: Array, seen_by_all: int) -> None:
    """Over [..., rows, keys], of powers of 2, and 0 where the array `sees` is false."""
    _softmax(_array(scores).reshape(-1, scores.shape[-1]), sees, seen_by_all)


def run(
    step: Callable[..., None],
    *inputs: Tensor | float,
    like: Tensor,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """A kernel's output, which is its last argument."""
    output = torch.empty(like.shape, dtype=dtype or like.dtype)
    step(*(_array(x) if isinstance(x, Tensor) else float32(x) for x in (*inputs, output)))
    return output


def _array(tensor: Tensor) -> Array:
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


@inlined
def _wide(bits: Number) -> Number:
    return uint32(uint32(bits) << uint32(16)).view(float32)


@inlined
def _narrow(value: Number) -> Number:
    return uint16((float32(value).view(uint32) + uint32(0x8000)) >> uint32(16))


@inlined
def _ordered(bits: Number) -> Number:
    """Between a number's bits and an integer that sorts as the number does."""
    return int16(int16(bits) ^ int16((int16(bits) >> 15) & 0x7FFF))


@inlined
def _power_of_2(exponent: Number) -> Number:
    """Good to 0.0002, a twentieth of a step of bfloat16."""
    whole = np.floor(exponent)
    x = exponent - whole
    power = float32(1) + x * (
        float32(0.6951786) + x * (float32(0.2262697) + x * float32(0.0783434))
    )
    return int32(float32(power).view(int32) + int32(int32(whole) << int32(23))).view(float32)


@reordered
def _sum(values: Array) -> Number:
    total = 0.0
    for n in range(len(values)):
        total += values[n]
    return float32(total)


@reordered
def _dot(one: Array, other: Array) -> Number:
    total = 0.0
    for n in range(len(one)):
        total += one[n] * other[n]
    return float32(total)


@kernel
def _softmax(scores: Array, sees: Array, seen_by_all: int) -> None:
    for number in rows_of(len(scores)):
        row, powers = scores[number], np.empty(scores.shape[1], float32)
        masked, seen = row[seen_by_all:], sees[np.int64(number) % len(sees), seen_by_all:]
        for n in range(len(masked)):
            masked[n] = masked[n] if seen[n] else uint16(LOWEST)
        highest = int16(-32768)
        for n in range(len(row)):
            highest = max(highest, _ordered(row[n]))
        top = _wide(uint16(_ordered(highest)))
        for n in range(len(row)):
            exponent = _wide(row[n]) - top
            powers[n] = _power_of_2(exponent) if exponent > float32(-100) else float32(0)
        share = float32(1) / _sum(powers)
        for n in range(len(row)):
            row[n] = _narrow(powers[n] * share)


@inlined
def _sigmoid(value: Number) -> Number:
    exponent = min(max(value * float32(-1 / math.log(2)), float32(-100)), float32(100))
    return float32(1) / (float32(1) + _power_of_2(exponent))


@inlined
def _rms_scale(row: Array, epsilon: Number) -> Number:
    return float32(1 / math.sqrt(_dot(row, row) / len(row) + epsilon))


@kernel
def norm(stream: Array, weight: Array, epsilon: Number, output: Array) -> None:
    for token in rows_of(len(stream)):
        row, out = stream[token], output[token]
        scale = _rms_scale(row, epsilon)
        for n in range(len(row)):
            out[n] = _narrow(row[n] * scale * _wide(weight[n]))


@kernel
def norm_gradient(
    stream: Array, weight: Array, epsilon: Number, gradient: Array, output: Array
) -> None:
    for token in rows_of(len(stream)):
        row, back, out = stream[token], gradient[token], output[token]
        scale = _rms_scale(row, epsilon)
        for n in range(len(row)):
            out[n] = _wide(back[n]) * _wide(weight[n])
        along = _dot(row, out) * scale * scale / float32(len(row))
        for n in range(len(row)):
            out[n] = scale * (out[n] - along * row[n])


@kernel
def add(stream: Array, change: Array, output: Array) -> None:
    for token in rows_of(len(stream)):
        row, added, out = stream[token], change[token], output[token]
        for n in range(len(row)):
            out[n] = row[n] + _wide(added[n])


@kernel
def gate(values: Array, gates: Array, output: Array) -> None:
    for token in rows_of(len(values)):
        row, opening, out = values[token], gates[token], output[token]
        for n in range(len(row)):
            out[n] = _narrow(_wide(row[n]) * _wide(opening[n]) * _sigmoid(_wide(opening[n])))


@kernel
def gate_gradients(
    values: Array, gates: Array, gradient: Array, of_gates: Array, of_values: Array
) -> None:
    for token in rows_of(len(values)):
        row, opening, back = values[token], gates[token], gradient[token]
        to_gate, to_value = of_gates[token], of_values[token]
        for n in range(len(row)):
            x = _wide(opening[n])
            share = _sigmoid(x)
            passed = _wide(back[n]) * share
            to_value[n] = _narrow(passed * x)
            to_gate[n] = _narrow(passed * _wide(row[n]) * (float32(1) + x - x * share))


@cache
def rotation(half: int) -> Callable[..., None]:
    """So short a loop is vectorised only if its length is a constant."""

    def rotate(heads: Array, cos: Array, sin: Array, output: Array) -> None:
        for token in rows_of(len(heads)):
            c, s = cos[token], sin[token]
            for number in range(heads.shape[1]):
                head, out = heads[token, number], output[token, number]
                for n in range(half):
                    x, y = _wide(head[n]), _wide(head[half + n])
                    out[n] = _narrow(x * c[n] - y * s[n])
                    out[half + n] = _narrow(y * c[n] + x * s[n])

    return kernel(rotate)
