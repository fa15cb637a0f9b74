"""Fits the weights that estimate logits, and says whether they pay. csrc/screen.h has the method.

An estimate's error grows with the product of two lengths: the state's and the token's weights'. So
the mean state is taken out, and both are moved to the basis in which that product is least.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.kernels.cpu.bindings import Variant
from dragoman.kernels.cpu.packing import Packer, Panels
from dragoman.kernels.cpu.quantize import ROTATION, rotate

BLOCK_ROWS = 48  # SCREEN_BLOCK in csrc/screen.h
_CHUNK_TOKENS = 1024  # keeps the float temporaries of a large matrix small
_FITTED_TOKENS = 8192
_SHRINKAGE = 0.25  # of a covariance towards its diagonal, since the states are few and made up
# With fewer inputs an estimate's error is far from normal, and with more it overflows 16 bits.
_WIDTHS = range(ROTATION, 8192 + 1)
# Times as measured with AVX2, in units of one int8 product in a batch.
_WEIGHING_A_LOGIT, _WEIGHING_AN_ESTIMATE, _SCATTERED_PRODUCT = 100, 70, 7


class Screen(NamedTuple):
    """`projection` and `shift` make ScreenOp's `projected`. It describes the others."""

    projection: Panels
    shift: Tensor
    signs: Tensor
    sign_scales: Tensor
    priors: Tensor
    luck: Tensor
    by_token: Tensor
    terms: Tensor
    typical_scale: float


def saving(variant: Variant, vocabulary: int, width: int, exact_logits: float) -> float:
    """The share of a batch's output layer that screening saves, if each row takes so many logits.

    It counts work and times nothing, so that every replica chooses alike.
    """
    if width not in _WIDTHS:
        return 0
    estimate = 0.3 if variant.run_inputs else 0.5  # dot-product instructions speed up only the rest
    whole = vocabulary * (width + _WEIGHING_A_LOGIT)
    screened = vocabulary * (estimate * width + _WEIGHING_AN_ESTIMATE)
    screened += width * (width + _SCATTERED_PRODUCT * exact_logits)
    return 1 - screened / whole


def fit_screen(
    packer: Packer,
    layer: Panels,
    bias: Tensor | None,
    states: Tensor,
    linear: Callable[[Tensor, Panels], Tensor],
) -> Screen:
    """`states` are some that the layer gets, after its norm. They need not be typical ones: the
    estimates are unbiased for any state, and only grow less sharp.

    Sums are in float64 or by `linear`, so that their order, which varies with threads, cannot show.
    """
    assert layer.scales is not None and layer.sums is not None and layer.balance is not None
    vocabulary, by_token = layer.outputs, packer.rows_of(layer)
    scales, width = layer.scales[:vocabulary], by_token.shape[1]
    # [inputs, width]: what the C op does to a state before it multiplies.
    staging = rotate(torch.diag(layer.balance)).double()
    mean, covariance = states.double().mean(0), states.double().T.cov()
    covariance = covariance.lerp(covariance.diag().diag(), _SHRINKAGE)
    stride = 1 + vocabulary // _FITTED_TOKENS
    some = by_token[::stride].double() * scales[::stride, None]
    for_states, for_weights = _basis(staging.T @ covariance @ staging, some.T @ some)

    bias = torch.zeros(vocabulary) if bias is None else bias
    signs = torch.empty(vocabulary, width // 8, dtype=torch.uint8)
    sign_scales, priors = torch.empty(vocabulary), torch.empty(vocabulary)
    mover, staged_mean = packer.panels(for_weights.T.float()), mean @ staging
    for start in range(0, vocabulary, _CHUNK_TOKENS):
        part = slice(start, start + _CHUNK_TOKENS)
        weights = by_token[part] * scales[part, None]
        priors[part] = weights.double() @ staged_mean + bias[part]
        moved = linear(weights, mover).double()
        # This scale leaves the error at right angles to the weights, so estimates are unbiased.
        sign_scales[part] = moved.square().sum(1) / moved.abs().sum(1).clamp(min=1e-30)
        bits = (moved > 0).unflatten(1, (-1, 8)) << torch.arange(8, dtype=torch.uint8)
        signs[part] = bits.sum(2)

    panel, projection = packer.variant.screen_panel, staging @ for_states
    spare = -vocabulary % panel
    signs = F.pad(signs, (0, 0, 0, spare)).unflatten(0, (-1, 2, 2, panel // 4))
    uniforms = torch.rand(vocabulary + spare, dtype=torch.float64, generator=_fixed_chance())
    terms = torch.stack([scales, layer.sums[:vocabulary], bias, torch.zeros(vocabulary)], dim=1)
    return Screen(
        projection=packer.panels(projection.T.float()),
        shift=(-mean @ projection).float(),
        signs=packer.keep(F.pad(signs.permute(0, 4, 1, 3, 2).flatten(), (0, 2048))),
        sign_scales=F.pad(sign_scales, (0, spare)),
        priors=F.pad(priors, (0, spare), value=-torch.inf),
        luck=(-(-uniforms).log1p()).float(),
        by_token=packer.keep(by_token),
        terms=terms,
        typical_scale=float(sign_scales.double().square().mean().sqrt()),
    )


def _basis(of_states: Tensor, of_weights: Tensor) -> tuple[Tensor, Tensor]:
    """From the two covariances, a matrix for each side. They cancel in the product, give both sides
    one covariance, and end in a random rotation that makes every coordinate about normal."""
    root, inverse_root = _roots(of_states)
    middle, _ = _roots(root @ _with_ridge(of_weights) @ root, ridge=1e-12)
    forth, back = _roots(inverse_root @ middle @ inverse_root, ridge=1e-12)
    noise = torch.randn(forth.shape, dtype=torch.float64, generator=_fixed_chance())
    rotation, triangle = torch.linalg.qr(noise)
    rotation *= triangle.diag().sign()
    return forth @ rotation, back @ rotation


def _with_ridge(matrix: Tensor, ridge: float = 1e-3) -> Tensor:
    """At a scale of about 1, and with no direction so short that rounding would swamp it."""
    return matrix / matrix.diag().mean().clamp(min=1e-300) + ridge * torch.eye(len(matrix))


def _roots(matrix: Tensor, ridge: float = 1e-3) -> tuple[Tensor, Tensor]:
    """A symmetric matrix's square root, and that one's inverse, up to a factor."""
    values, vectors = torch.linalg.eigh(_with_ridge(matrix, ridge))
    return vectors * values.sqrt() @ vectors.T, vectors * values.rsqrt() @ vectors.T


def _fixed_chance() -> torch.Generator:
    return torch.Generator().manual_seed(0)
