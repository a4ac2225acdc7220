#!/usr/bin/env python3
"""Holds Shoal to eager PyTorch on the samples that PyTorch tests itself with, gradients included.

    utils/python test/python/sweeps.py {ops,modules,optimizers} [--only PATTERN] [--part 0/2]

An entry is `compiled` if programs did all its work, and `eager` if Shoal left some to PyTorch.
Random ops are compared by their mean and spread, where a sample is large enough to tell.
"""

import argparse
import collections
import copy
import functools
import re
import sys
import warnings

import shoal
import torch
from torch import Tensor
from torch.utils import _pytree as pytree

SAMPLES = 6
UNDEFINED = re.compile(r"(new_)?empty|resize|jiterator|^cuda")
RANDOM = re.compile(
    r"rand|dropout|bernoulli|normal$|normal\.|uniform|multinomial|exponential|geometric|cauchy"
    r"|rrelu|fractional|multi_head",
    re.IGNORECASE,
)


def spread_over(items):
    items = list(items)
    return items[:: -(-len(items) // SAMPLES)]


def tensors_in(tree):
    return [leaf for leaf in pytree.tree_leaves(tree) if isinstance(leaf, Tensor)]


def with_gradients(outputs, sources):
    outputs, sources = tensors_in(outputs), [each for each in sources if each.requires_grad]
    results = [output.detach() for output in outputs]
    if sources and (live := [output for output in outputs if output.requires_grad]):
        total = sum((out * torch.linspace(1, 2, out.numel()).view(out.shape)).sum() for out in live)
        results += torch.autograd.grad(total, sources, materialize_grads=True)
    return results


def as_step(function, samples):
    """The samples' tensors become the step's arguments."""
    leaves, structure = pytree.tree_flatten(samples)
    places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, Tensor)]

    def step(tensors):
        torch.manual_seed(0)
        filled = list(leaves)
        for place, tensor in zip(places, tensors, strict=True):
            filled[place] = tensor.clone().requires_grad_(leaves[place].requires_grad)
        given = pytree.tree_unflatten(filled, structure)
        return [result for at, each in enumerate(given) for result in function(at, *each)]

    return step, [leaves[place].detach() for place in places]


def prepare_op(op):
    has_backward = op.supports_autograd and torch.float32 in op.supported_backward_dtypes("cpu")
    samples = spread_over(op.sample_inputs("cpu", torch.float32, requires_grad=has_backward))

    def apply(_, args, kwargs):
        # On these samples a few weights decide the spread, so it cannot judge dropout.
        kwargs = kwargs | ({"dropout_p": 0.0} if "dropout_p" in kwargs else {})
        return with_gradients(op(*args, **kwargs), tensors_in((args, kwargs)))

    step, tensors = as_step(apply, [((s.input, *s.args), s.kwargs) for s in samples])
    return lambda wrap: wrap(step)(tensors)


def prepare_module(info, training):
    options = {"device": "cpu", "dtype": torch.float32, "requires_grad": True, "training": training}
    samples = spread_over(info.module_inputs_func(info, **options))
    made = [
        info.module_cls(*s.constructor_input.args, **s.constructor_input.kwargs).train(training)
        for s in samples
    ]
    # Their weights would be other random numbers. test_torch.py has one that starts in a step.
    for module, s in zip(made, samples, strict=True) if "Lazy" in info.name else ():
        module(*s.forward_input.args, **s.forward_input.kwargs)
    # Its masks would be other numbers.
    for module in (each for outer in made for each in outer.modules()):
        for name in ("p", "dropout"):
            if "Dropout" in type(module).__name__ or name == "dropout":
                vars(module).update({name: 0.0} if name in vars(module) else {})

    def run(wrap):
        modules = copy.deepcopy(made)

        def apply(at, args, kwargs):
            outputs = modules[at](*args, **kwargs)
            return with_gradients(outputs, [*tensors_in((args, kwargs)), *modules[at].parameters()])

        step, tensors = as_step(
            apply, [(s.forward_input.args, s.forward_input.kwargs) for s in samples]
        )
        return wrap(step)(tensors) + [each for module in modules for each in module.buffers()]

    return run


def prepare_optimizer(info, options):
    def descend(weights, optimizer, x):
        def closure():
            optimizer.zero_grad()
            if info.only_supports_sparse_grads:
                ids = (x[:, 0] > 0).long()
                y = torch.nn.functional.embedding(ids, weights[0], sparse=True)
            elif info.step_requires_closure:
                # Without a line search, LBFGS is chaotic on all but a convex loss.
                y = x @ weights[0] + weights[1].sum(1)
            else:
                y = (x @ weights[0]).tanh() @ weights[1]
            loss = (y - 1).square().mean()
            loss.backward()
            return loss

        if info.step_requires_closure:
            return optimizer.step(closure).detach()
        loss = closure()
        optimizer.step()
        return loss.detach()

    def run(wrap):
        torch.manual_seed(0)
        # Each of LBFGS's updates multiplies the rounding errors.
        dtype = torch.float64 if info.step_requires_closure else torch.float32
        weights = [torch.randn(each, dtype=dtype, requires_grad=True) for each in ((5, 4), (4, 3))]
        # Each of LBFGS's iterations has a longer history, and so programs of its own.
        few = {"max_iter": 2} if info.step_requires_closure else {}
        optimizer, step = info.optim_cls(weights, **copy.deepcopy(options) | few), wrap(descend)
        losses = [step(weights, optimizer, torch.randn(7, 5, dtype=dtype)) for _ in range(4)]
        return [*losses, *(weight.detach() for weight in weights)]

    return run


def ops():
    from torch.testing._internal.common_methods_invocations import op_db

    return {
        op.full_name: functools.partial(prepare_op, op)
        for op in op_db
        if not UNDEFINED.search(op.name) and op.supports_dtype(torch.float32, "cpu")
    }


def modules():
    from torch.testing._internal.common_modules import module_db

    return {
        f"{info.name}.{'train' if mode else 'eval'}": functools.partial(prepare_module, info, mode)
        for info in module_db
        for mode in ((True, False) if info.train_and_eval_differ else (True,))
    }


def optimizers():
    from torch.testing._internal.common_optimizers import optim_db

    return {
        f"{info.name}.{given.desc}.{form}": functools.partial(
            prepare_optimizer, info, given.kwargs | ({form: True} if form != "default" else {})
        )
        for info in optim_db
        for given in info.optim_inputs_func(device="cpu")
        for form in ("default", *{"foreach", "fused"}.intersection(info.supported_impls))
    }


KINDS = {kind.__name__: kind for kind in (ops, modules, optimizers)}


def difference(got, want, is_random):
    if (got.shape, got.dtype, got.layout) != (want.shape, want.dtype, want.layout):
        return f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    got, want = (each.to_dense().resolve_conj() for each in (got, want))
    got, want = (torch.view_as_real(t) if t.is_complex() else t for t in (got, want))
    got, want = got.double(), want.double()
    if is_random:
        if want.numel() < 100:
            return None
        mean, spread = want.mean(), want.std()
        is_near = abs(got.mean() - mean) <= spread + 1e-4
        if is_near and spread / 3 - 1e-4 <= got.std() <= 3 * spread + 1e-4:
            return None
        return f"mean {got.mean():.3g} and spread {got.std():.3g}, not {mean:.3g} and {spread:.3g}"
    scale = float(want.nan_to_num(0, 0, 0).abs().max()) if want.numel() else 0
    wrong = ~torch.isclose(got, want, 1e-3, 1e-4 * max(scale, 1), equal_nan=True)
    if wrong.any():
        return f"{got[wrong][0]:.6g}, not {want[wrong][0]:.6g}, in {wrong.sum()} of {want.numel()}"
    return None


def judge(name, prepare):
    """The verdict, and why."""
    torch.manual_seed(0)
    try:
        run = prepare()
        want = run(lambda step: step)
    except Exception as error:
        return "skipped", f"eager mode raises {type(error).__name__}"
    if not want:
        return "skipped", "it gives no tensor"
    steps = []

    def wrap(function):
        steps.append(shoal.parallelize(function, ranks=2, strategy="fsdp"))
        return steps[-1]

    try:
        got = run(wrap)
    except shoal.ShoalError as error:
        return "refused", str(error).splitlines()[0]
    except Exception as error:
        return "crashed", f"{type(error).__name__}: {error}".splitlines()[0]
    for number, pair in enumerate(zip(got, want, strict=True)):
        if why := difference(*pair, bool(RANDOM.search(name))):
            return "wrong", f"result {number}: {why}"
    reasons = [line for line in steps[0]._last.remarks if "eager mode" in line or "uses a" in line]
    return ("eager", reasons[0]) if reasons else ("compiled", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--only", default="", help="a pattern for the entries' names")
    parser.add_argument("--part", default="0/1", help="one of several that run side by side")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    counts = collections.Counter()
    for name, prepare in list(KINDS[options.kind]().items())[part::parts]:
        if re.search(options.only, name):
            verdict, why = judge(name, prepare)
            counts[verdict] += 1
            if verdict != "compiled":
                print(f"{name}: {verdict}: {why[:200]}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return int(bool(counts["wrong"] or counts["crashed"]))


if __name__ == "__main__":
    sys.exit(main())
