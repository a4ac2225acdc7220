"""Attention that is written out becomes the same op, with the same answer."""

import jax
import numpy as np
import pytest
import shoal
import torch
from attention_cases import assert_close
from flax import linen
from jax import numpy as jnp
from written_attention import LEFT_ALONE, MATCHED, differentiate, make


def is_fused(step):
    return step.plan().report["predicted_seconds"].get("attention", 0) > 0


@pytest.mark.parametrize("name", MATCHED | LEFT_ALONE)
def test_pytorch_gets_eagers_results(name):
    want = differentiate(name, *make(torch.float64))
    for dtype, tolerance in [(torch.float32, 1e-5), (torch.bfloat16, 2**-5)]:
        step = shoal.parallelize(differentiate, ranks=2, strategy="ddp")
        got = step(name, *make(dtype))
        assert is_fused(step) == (name in MATCHED)
        if name == "rows of NaN":
            assert torch.equal(got[0].isnan(), want[0].isnan())
            assert got[3][1:].isnan().all()
            assert_close([each[0] for each in got], [each[0] for each in want], tolerance)
        else:
            assert_close(got, want, tolerance)


def window_with_padding(q, k, v, lengths):
    return jax.nn.dot_product_attention(
        q,
        k[:, :, :2],
        v[:, :, :2],
        is_causal=True,
        local_window_size=(9, 0),
        query_seq_lengths=lengths + 20,
        key_value_seq_lengths=lengths,
    )


def causal(q, k, v, lengths):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


JAX_CASES = {
    "causal": causal,
    "recomputed": jax.checkpoint(causal),
    "grouped window with padding": window_with_padding,
    "bias": lambda q, k, v, n: jax.nn.dot_product_attention(
        q,
        k,
        v,
        jnp.sin(jnp.arange(q.shape[1]) * n[:, None, None, None]).astype(q.dtype),
        is_causal=True,
    ),
    "flax": lambda q, k, v, n: linen.dot_product_attention(
        q, k, v, mask=linen.make_causal_mask(q[:, :, 0, 0])
    ),
    "frozen keys": lambda q, k, v, n: causal(q, jax.lax.stop_gradient(k), v, n),
}


def gradients(name):
    def step(q, k, v, lengths):
        y, backward = jax.vjp(lambda *given: JAX_CASES[name](*given, lengths), q, k, v)
        return y, *backward(jnp.cos(jnp.arange(y.size)).reshape(y.shape).astype(y.dtype))

    return step


@pytest.mark.parametrize("name", JAX_CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float32, 1e-5), (jnp.bfloat16, 2**-5)])
def test_jax_gets_its_own_results(name, dtype, tolerance):
    tensors, lengths, _ = make(torch.float32)
    given = [*(jnp.asarray(each.numpy(), dtype) for each in tensors), jnp.asarray(lengths.numpy())]
    step = shoal.parallelize(gradients(name), ranks=2, strategy="ddp", state=[])
    got, want = (
        [torch.tensor(np.asarray(each, np.float32)) for each in function(*given)]
        for function in (step, jax.jit(gradients(name)))
    )
    assert_close(got, want, tolerance)
    assert is_fused(step)


@pytest.mark.parametrize("name", ["causal", "grouped window with padding", "flax"])
@pytest.mark.parametrize("target", ["x86-64", "sm_90"])
def test_memory_grows_linearly_with_the_length(name, target):
    def peak(tokens):
        tensor = jax.ShapeDtypeStruct((2, tokens, 4, 64), jnp.float32)
        step = shoal.parallelize(gradients(name), ranks=1, target=target, state=[])
        return step.plan(tensor, tensor, tensor, jax.ShapeDtypeStruct((2,), jnp.int32)).peak_bytes

    assert peak(16384) <= 16 * peak(1024)
