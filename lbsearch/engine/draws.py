"""Random draws for compiled code.

Passing a numpy Generator into a kernel costs more than a whole simulation, and numba's binomial drifts
for p <= 1e-12. So kernels draw from a stream: the four words of a xoshiro256++ generator.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lbsearch.engine.compiling import routine
from lbsearch.mdp.arrays import Floats, Ints

Stream = NDArray[np.uint64]

SMALL_MEAN = 24.0  # below this a binomial is drawn by inversion


def stream(seed: int | Stream | np.random.Generator | None) -> Stream:
    """A new stream from a seed, from four random words, or from a generator's next draws."""
    if isinstance(seed, np.ndarray):
        return seed.copy()
    if isinstance(seed, np.random.Generator):
        return seed.bit_generator.random_raw(4)
    return np.random.SeedSequence(seed).generate_state(4, np.uint64).astype(np.uint64, copy=False)


@routine
def uniform(rng: Stream) -> float:
    """Uniform on the open interval (0, 1)."""
    a, b, c, d = rng[0], rng[1], rng[2], rng[3]
    total = a + d
    bits = ((total << np.uint64(23)) | (total >> np.uint64(41))) + a
    c, d = c ^ a, d ^ b
    rng[0], rng[1], rng[2] = a ^ d, b ^ c, c ^ (b << np.uint64(17))
    rng[3] = (d << np.uint64(45)) | (d >> np.uint64(19))
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@routine
def integer(rng: Stream, size: int) -> int:
    """Uniform on 0..size - 1."""
    return min(int(uniform(rng) * size), size - 1)


@routine
def normal(rng: Stream) -> float:
    """Standard normal, by Leva's ratio of uniforms."""
    while True:
        u, v = uniform(rng), 1.7156 * (uniform(rng) - 0.5)
        x, y = u - 0.449871, abs(v) + 0.386595
        q = x * x + y * (0.196 * y - 0.25472 * x)
        if q < 0.27597 or (q <= 0.27846 and v * v <= -4 * u * u * math.log(u)):
            return v / u


@routine
def gamma(rng: Stream, shape: float) -> float:
    """Gamma with scale 1, by Marsaglia and Tsang's method. log1p keeps it exact for shapes near 2^62."""
    if shape == 1:
        return -math.log(uniform(rng))
    factor = 1.0
    if shape < 1:
        factor, shape = uniform(rng) ** (1 / shape), shape + 1
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(rng)
        y = c * x
        if y > -1:
            u, excess = uniform(rng), y * (3 + y * (3 + y))  # (1 + y)^3 - 1
            if u < 1 - 0.0331 * (x * x) * (x * x) or math.log(u) < x * x / 2 + d * (
                3 * math.log1p(y) - excess
            ):
                return factor * d * (1 + y) * (1 + y) * (1 + y)


@routine
def binomial(rng: Stream, trials: int, weight: float, rest: float) -> int:
    """Successes in `trials` with probability weight / (weight + rest), exact however small either is."""
    successes, sign = 0, 1
    while trials > 0 and weight > 0:
        if weight > rest:  # count the rarer side
            successes, sign, weight, rest = successes + sign * trials, -sign, rest, weight
            continue
        p = weight / (weight + rest)
        if trials * p < SMALL_MEAN:
            u, mass, count, odds = uniform(rng), math.exp(trials * math.log1p(-p)), 0, weight / rest
            while u > mass and count < trials and mass > 1e-30:
                u -= mass
                count += 1
                mass *= odds * (trials - count + 1) / count
            return successes + sign * count
        # The rank-th smallest of `trials` uniforms is Beta. It falls near p, which leaves a far smaller mean.
        rank = int(trials * p)
        below = gamma(rng, float(rank))
        pivot = below / (below + gamma(rng, float(trials + 1 - rank)))
        if pivot <= p:
            successes, trials, weight, rest = successes + sign * rank, trials - rank, p - pivot, 1 - p
        else:
            trials, weight, rest = rank - 1, p, pivot - p
    return successes


@routine
def categorical(rng: Stream, probabilities: Floats, first: int, last: int) -> int:
    """An index in first..last - 1, whose probabilities sum to 1."""
    if last - first == 1:
        return first
    u, choice = uniform(rng), first
    for index in range(first, last):
        if probabilities[index] > 0:
            choice = index
            u -= probabilities[index]
            if u < 0:
                break
    return choice


@routine
def multinomial(rng: Stream, trials: int, weights: Floats, tails: Floats, counts: Ints) -> None:
    """Split `trials` in proportion to `weights`, into the start of `counts`. `tails` is scratch space."""
    size, total = weights.size, 0.0
    for i in range(size - 1, -1, -1):  # sums from the back, since subtracting would lose tiny weights
        tails[i], counts[i] = total, 0
        total += weights[i]
    if 2 * trials <= size:
        for _ in range(trials):
            level, low, high = uniform(rng) * total, 0, size - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (low, middle) if tails[middle] < level else (middle + 1, high)
            counts[low] += 1
        return
    for i in range(size):
        if weights[i] > 0:
            counts[i] = trials if tails[i] == 0 else binomial(rng, trials, weights[i], tails[i])
            trials -= counts[i]
            if trials == 0:
                return
