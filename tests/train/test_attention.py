import pytest
import torch
import torch.nn.functional as F
from sheen.sdxl.attention import attend


@pytest.mark.parametrize(("tokens", "keys"), [(64, 77), (900, 900)])
def test_bf16_attention_on_a_cpu_follows_the_fused_kernel_in_fp32(tokens, keys):
    generator = torch.Generator().manual_seed(0)
    *inputs, grad = (torch.randn(1, 3, n, 64, generator=generator).bfloat16() for n in (tokens, keys, keys, tokens))
    inputs[1] += 3  # real keys share an offset

    def run(attention, dtype):
        leaves = [tensor.to(dtype, copy=True).requires_grad_() for tensor in inputs]
        output = attention(*leaves)
        return output, *torch.autograd.grad(output, leaves, grad.to(dtype))

    for ours, exact in zip(
        run(attend, torch.bfloat16), run(F.scaled_dot_product_attention, torch.float32), strict=True
    ):
        assert (ours - exact).norm() < 0.01 * exact.norm()
