"""Each kernel against torch in float32, to within the rounding of its result."""

import pytest
import torch
from torch.nn import functional

kernels = pytest.importorskip("lfc.backends.transformers.kernels")
steps = pytest.importorskip("lfc.backends.transformers.steps")
TYPES = None, torch.float32


@pytest.fixture(params=[0.01, 1, 30, 3000])
def numbers(request):
    torch.manual_seed(0)
    return lambda *shape: (torch.randn(shape) * request.param).bfloat16()


def assert_rounded(found, expected, atol=1e-25):
    torch.testing.assert_close(found.float(), expected, rtol=0.0045, atol=atol)


@pytest.mark.parametrize("shift", [0, -500])
def test_softmax(numbers, shift):
    scores, sees = numbers(3, 2, 5, 77) + shift, torch.rand(5, 77) > 0.5
    sees[:, :32] = True
    expected = (scores.double() * torch.tensor(2.0).log()).where(sees, -torch.inf).softmax(-1)
    kernels.softmax_(scores, sees.numpy(), 32)
    assert_rounded(scores, expected.float())
    assert not scores[..., ~sees].any()


def assert_same(step, plain, *inputs, atol=1e-25, fixed=()):
    """In value, and in the gradient of each input."""
    ours, exact = ([x.to(t or x.dtype).detach().requires_grad_() for x in inputs] for t in TYPES)
    found, expected = step.apply(*ours, *fixed), plain(*exact)
    assert_rounded(found, expected, atol)
    back = torch.randn(found.shape).bfloat16()
    found.backward(back.to(found.dtype))
    expected.backward(back.float())
    for one, other in zip(ours, exact, strict=True):
        assert_rounded(one.grad, other.grad, atol=1e-3 * other.grad.abs().max().item())


def test_add(numbers):
    assert_same(steps.Added, torch.add, numbers(9, 70).float(), numbers(9, 70))


def test_norm(numbers):
    weight = numbers(70)

    def plain(stream):
        return functional.rms_norm(stream, [70], weight.float(), 1e-5)

    assert_same(steps.Normed, plain, numbers(9, 70).float(), fixed=(weight, 1e-5))


def test_gate(numbers):
    def plain(values, gates):
        return values * functional.silu(gates)

    assert_same(steps.Gated, plain, numbers(9, 70), numbers(9, 70), atol=1e-20)


def test_rotate(numbers):
    heads, angles = numbers(9, 3, 20), torch.randn(9, 10).repeat(1, 2)

    def plain(heads):
        first, second = heads.chunk(2, -1)
        turned = torch.cat([-second, first], -1)
        return heads * angles.cos()[:, None] + turned * angles.sin()[:, None]

    atol = 1e-6 * heads.abs().max().item()
    assert_same(steps.Rotated, plain, heads, fixed=(angles.cos(), angles.sin()), atol=atol)
