"""Random draws for compiled code.

Passing a numpy Generator into a kernel costs more than a whole simulation, and numba's binomial drifts
for p <= 1e-12. So kernels draw from a stream: the four words of a xoshiro256++ generator.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lbsearch.engine.compiling import routine
from lbsearch.mdp import Floats, Ints

Stream = NDArray[np.uint64]

SMALL_MEAN = 10.0  # below this a binomial is drawn by inversion; the rejection's hat needs at least 10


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
    if trials <= 0 or weight <= 0:
        return 0
    rare, common = min(weight, rest), max(weight, rest)
    p, count = rare / (weight + rest), 0
    if trials * p >= SMALL_MEAN:
        count = _large_binomial(rng, trials, p)
    elif p > 0:
        u, mass, odds = uniform(rng), 1 - trials * p, rare / common  # the chance of none is at least `mass`
        if u > mass:
            mass = math.exp(trials * math.log1p(-p))
        while u > mass and count < trials and mass > 1e-30:
            u -= mass
            count += 1
            mass *= odds * (trials - count + 1) / count
    return trials - count if weight > rest else count


@routine
def _large_binomial(rng: Stream, n: int, p: float) -> int:
    """Hormann's transformed rejection (BTRS), counted from the mode so that it stays exact up to 2^62."""
    deviation, mode = math.sqrt(n * p * (1 - p)), int(n * p + p)
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v = uniform(rng) - 0.5, uniform(rng)
        edge = 0.5 - abs(u)
        shift = np.floor((2 * a / edge + b) * u + (n * p - mode) + 0.5)
        if not -mode <= shift <= n - mode:
            continue
        k = mode + int(shift)
        if edge >= 0.07 and v * b <= 0.92 * b - 4.2:
            return k
        log_ratio = (  # of the probabilities of k and of the mode
            shift * math.log(p * (n - k + 1) / ((1 - p) * (k + 1)))
            - (mode + 0.5) * math.log1p(shift / (mode + 1))
            - (n - mode + 0.5) * math.log1p(-shift / (n - mode + 1))
            + (_stirling_rest(mode) + _stirling_rest(n - mode) - _stirling_rest(k) - _stirling_rest(n - k))
        )
        if math.log(v * (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b)) <= log_ratio:
            return k


@routine
def _stirling_rest(k: int) -> float:
    """ln k! less Stirling's formula at k + 1, to 1e-13."""
    if k < 12:
        return math.lgamma(k + 1.0) - (k + 0.5) * math.log(k + 1.0) + (k + 1) - math.log(2 * math.pi) / 2
    x = 1 / (k + 1.0)
    return x * (1 / 12 - x * x * (1 / 360 - x * x * (1 / 1260 - x * x * (1 / 1680))))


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
def bisected(rng: Stream, probabilities: Floats, sums: Floats, first: int, last: int) -> int:
    """Like `categorical`, in logarithmic time. `sums` keeps the running sums, once they are needed."""
    if sums[last - 1] == 0:
        total = 0.0
        for index in range(first, last):
            total += probabilities[index]
            sums[index] = total
    level, width = uniform(rng) * sums[last - 1], last - first
    while width > 1:
        half = width >> 1
        first += half * (sums[np.uint64(first + half - 1)] <= level)  # a branch here could not be predicted
        width -= half
    return first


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
