#!/usr/bin/env python3
"""Writes random training scripts, and runs each in eager mode, and on Shoal with and without skips.

    utils/python test/python/oracle.py FIRST_SEED COUNT

A script keeps numbers in many kinds of places, uses them in its step, and changes them and its
model between and within calls. All that it can observe must be the same in the three runs.
"""

import os
import random
import sys
import textwrap
import traceback
import warnings
from unittest import mock

import shoal
import torch
from shoal._torch.guarding.shortcut import Shortcut

CALLS = 14
# How a place is made, read, and given {v}. Each $ becomes a name of its own.
PLACES = [
    ("$ = 1", "$", "globals().update($={v})"),
    ("model.$ = 1", "model.$", "model.$ = {v}"),
    ("model[0].$ = Box(inner=Box(v=1))", "model[0].$.inner.v", "model[0].$.inner.v = {v}"),
    ("$ = Box(inner=Box(v=1))", "$.inner.v", "$.inner = Box(v={v})"),
    ("$ = Box(v2=1)", "getattr($, 'v' + str(2))", "$.v2 = {v}"),
    ("$ = Box()", "getattr($, 'late', 1)", "$.late = {v}"),
    ("$ = Box(v=1)", "vars($)['v']", "$.v = {v}"),
    ("$ = {'a': {'b': 1}}", "$['a']['b']", "$['a']['b'] = {v}"),
    ("$ = {}", "$.get('a', 1)", "$['a'] = {v}"),
    ("$ = [0, [1]]", "$[1][-1]", "$[1].append({v})"),
    ("$ = {1}", "max($)", "new = {v}; $.clear(); $.add(new)"),
    ("$ = collections.deque([1], 2)", "$[-1]", "$.append({v})"),
    ("$ = collections.defaultdict(lambda: 1)", "$[0]", "$[0] = {v}"),
    ("$ = collections.ChainMap({}, {0: 1})", "$[0]", "$.maps[1][0] = {v}"),
    ("$ = bytearray([1])", "$[0]", "$[0] = {v}"),
    ("$ = array.array('i', [1])", "$[0]", "$[0] = {v}"),
    ("class $: v = 1", "$.v", "$.v = {v}"),
    ("class $_: v = 1\nclass $__($_): pass\n$ = $__()", "$.v", "$__.v = {v}"),
    ("class $_: __slots__ = ['v']\n$ = $_(); $.v = 1", "$.v", "$.v = {v}"),
    ("class $_: v = property(lambda s: s.w)\n$ = $_(); $.w = 1", "$.v", "$.w = {v}"),
    ("class $: v = staticmethod(lambda: 1)", "$.v()", "$.v = staticmethod(lambda v={v}: v)"),
    ("$ = dataclasses.make_dataclass('C', ['v'])(1)", "$.v", "$.v = {v}"),
    ("$ = types.ModuleType('settings'); $.v = 1", "$.v", "$.v = {v}"),
    ("def $(): return $.v\n$.v = 1", "$()", "$.v = {v}"),
    ("def $(v=1): return v", "$()", "$.__defaults__ = ({v},)"),
    ("$ = (lambda v: lambda: v)(1)", "$()", "$.__closure__[0].cell_contents = {v}"),
    ("$ = functools.partial(lambda v: v, v=1)", "$()", "$.keywords['v'] = {v}"),
    ("$_ = [1]; $ = functools.cache(lambda: $_[0])", "$()", "$_[0] = {v}; $.cache_clear()"),
    ("$_ = Box2(); $_.v = 1; $ = weakref.ref($_)", "$().v", "$_.v = {v}"),
    ("$ = threading.local(); $.v = 1", "$.v", "$.v = {v}"),
    ("$ = contextvars.ContextVar('v', default=1)", "$.get()", "$.set({v})"),
    ("os.environ['$'] = '1'", "int(os.environ['$'])", "os.environ['$'] = str({v})"),
    ("$ = io.StringIO('1')", "int($.getvalue()[-1])", "$.seek(0); $.write(str({v}))"),
    ("$ = np.ones(2, int)", "int($[1])", "$[1] = {v}"),
    ("$_ = np.ones(2, int); $ = torch.from_numpy($_)", "int($[1])", "$_[1] = {v}"),
    ("$ = torch.tensor(1)", "int($)", "$.fill_({v})"),
    ("$ = torch.ones(2, dtype=int)", "$.tolist()[1]", "$.data[1:].fill_({v})"),
    ("$ = torch.ones(3)", "int($.mean())", "$.fill_({v})"),
    (
        "model.register_buffer('$', torch.tensor(1))",
        "model.$.item()",
        "model.$ = torch.tensor({v})",
    ),
    ("groups[0]['$'] = 1", "optimizer.param_groups[0]['$']", "groups[0]['$'] = {v}"),
]
# These change by being read.
SOURCES = [
    ("$ = itertools.cycle([1, 2, 3])", "next($)"),
    ("$ = iter([1, 1, 1, 1, 1, 1, 2, 3] * 20)", "next($)"),
    ("$ = (1 + at // 7 % 3 for at in range(999))", "next($)"),
    ("$ = [3] * 150 + [1] * 8", "$.pop()"),
    ("$ = random.Random(0)", "$.choice([1, 1, 1, 2])"),
    ("random.seed(0)", "random.choice([1, 1, 1, 2])"),
    ("$ = np.random.default_rng(0)", "int($.integers(1, 3))"),
    ("np.random.seed(0)", "np.random.randint(1, 3)"),
    ("pass", "1 + (optimizer.param_groups[0]['lr'] < 0.04)"),
    ("pass", "1 + model.training"),
    ("pass", "1 + (model[0].bias.grad is None)"),
    ("pass", "1 + model[0].bias.requires_grad"),
    ("pass", "1 + (len(optimizer.state) > 2)"),
    ("pass", "1 + int(y[0] > 0)"),
    ("pass", "1 + scheduler.last_epoch // 8"),
    ("$ = Box(it=[scheduler])", "1 + getattr($.it[0], '_'.join(['last', 'epoch'])) // 8"),
    ("def $(it): return [*vars(it).values()]", "1 + (8 in $(scheduler))"),
]
USES = [
    "out = scaled(out, {r})",
    "out = scaled(out, 1 / {r})",
    "out = scaled(out, torch.tensor({r}))",
    "out = clamped(out, {r})",
    "if {r} > 1: out = scaled(out, -1)",
    "for _ in range({r}): out = bent(out)",
    "seen.append({r})",
    "extra = {r}",
]
AT_THE_END = [
    "seen.append(loss.detach())",
    "seen.append(float(loss))",
    "model.last = loss.detach()",
    "total.add_(loss.detach())",
    "average(kept['0.bias'])",
    "if loss > 1.1: extra = extra, 5",
    "model[2].bias.data.mul_(0.5)",
    "extra = (extra, model[2].bias.grad is None)",
]
BETWEEN = [
    "hooks.append(model[0].register_forward_hook(lambda module, x, y: bent(y)))",
    "hooks.append(model[2].register_forward_pre_hook(lambda module, x: seen.append(0)))",
    "if model[2].bias.requires_grad: hooks.append(model[2].bias.register_hook(bent))",
    "hooks.append(optimizer.register_step_post_hook(lambda *_: seen.append(1)))",
    "hooks.append(nn.modules.module.register_module_forward_hook(lambda m, x, y: y * 1.0))",
    "hooks and hooks.pop().remove()",
    "model[0].requires_grad_(not model[0].weight.requires_grad)",
    "model.train(not model.training)",
    "model[1] = nn.Sigmoid()",
    "model[1].forward = bent",
    "model[0].weight.data.mul_(0.5)",
    "model[0].weight.data = model[0].weight.data * 0.5",
    "kept['2.weight'][0] = 0.25",
    "model.load_state_dict({name: each * 0.5 for name, each in model.state_dict().items()}, False)",
    "groups[0]['lr'] *= 0.5",
    "groups[0]['weight_decay'] = 0.1",
    "groups[0]['maximize'] = True",
    "optimizer.state.clear()",
    "[each.zero_() for state in optimizer.state.values() for each in state.values() if each.dim()]",
    "model.zero_grad(set_to_none=False)",
    "model[2].bias.grad = torch.ones(3)",
    "rows = 3",
    "plans and step.plan(x, y)",
    "seen.append(model(x).detach())",
]
OPTIMIZERS = ["SGD(weights, 0.05)", "SGD(weights, 0.05, 0.5)", "AdamW(weights, 0.05, eps=1e-3)"]
PRELUDE = """
import array, collections, contextvars, dataclasses, functools, io, itertools, os, random
import threading, types, weakref
import numpy as np, torch
from torch import nn
Box = types.SimpleNamespace
class Box2: pass
def scaled(x, by): return x * by
def clamped(x, to): return x.clamp(-to, to)
def bent(x): return x.tanh()
def average(x): mean.lerp_(x, 0.5)
def loss_of(out, y): return nn.functional.cross_entropy(out, y)
def forward(x): return model(x)
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
weights, kept = list(model.parameters()), model.state_dict()
seen, results, total, mean, rows = [], [], torch.zeros(()), torch.zeros(5), 6
"""


def write_script(seed):
    source = random.Random(seed)
    setup = [
        f"optimizer = torch.optim.{source.choice(OPTIMIZERS)}; groups = optimizer.param_groups"
    ]
    setup.append("scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 3, 0.9)")
    body, ending, readings = [], [], []
    between = [source.choice(BETWEEN) for _ in range(source.choice([0, 1, 1, 2]))]
    for number in range(source.choice([1, 1, 2, 3])):
        kind = source.choice(PLACES if source.random() < 0.8 else SOURCES)
        make, read, *write = (each.replace("$", f"place{number}") for each in kind)
        setup.append(make)
        # Planning refuses to advance an iterator that it could not put back.
        setup += ["plans = False"] * ("cycle" in make or " for at in" in make)
        body.append(source.choice(USES[:-2] if source.random() < 0.7 else USES).format(r=read))
        for each in write:
            readings.append(read)
            between.append(each.format(v=source.choice([2, 3])))
            within = [f"{read} % 3 + 1", f"min({read} + 1, 3)", f"{read}", "1", "2"]
            if source.random() < 0.25:
                source.choice([body, ending]).append(each.format(v=source.choice(within)))
    ending += source.sample(AT_THE_END, source.choice([0, 0, 0, 1, 2]))
    after, update = [], ["loss.backward()", "optimizer.step()"]
    if source.random() < 0.9:
        update.insert(source.choice([0, 2]), "optimizer.zero_grad()")
    if source.random() < 0.4:
        source.choice([update, after]).append("scheduler.step()")
    loop = [f"if at == {source.randrange(2, CALLS - 1)}:\n    {each}" for each in between]
    loop += ["x, y = torch.randn(rows, 4), torch.randint(3, (rows,))"]
    loop = [loop[-1], *loop[:-1], "results.append(step(x[:rows], y[:rows]))", *after]
    body = ["out, extra = forward(x), 0", *body, "loss = loss_of(out, y)", *update, *ending]
    body.append(source.choice(["return loss.detach(), extra", "return loss.item(), extra"]))
    outcome = "results, seen, total, mean, kept, model.state_dict(), getattr(model, 'last', 0)"
    lines = [
        PRELUDE,
        *setup,
        "@wrap\ndef step(x, y):",
        textwrap.indent("\n".join(body), "    "),
        f"for at in range({CALLS}):",
        textwrap.indent("\n".join(loop), "    "),
        f"outcome = {outcome}, [{', '.join(readings)}], groups[0]['lr'], "
        "[each.grad for each in weights], optimizer.state_dict()['state']",
    ]
    return "\n".join(lines)


def run(script, wrap, **environment):
    scope = {"wrap": wrap, "plans": bool(environment), "hooks": [], "__name__": "script"}
    try:
        with mock.patch.dict(os.environ, environment), warnings.catch_warnings(action="ignore"):
            exec(compile(script, "script.py", "exec"), scope)
    finally:
        for hook in scope["hooks"]:
            hook.remove()
    return scope["outcome"]


def check(seed):
    """Raises if the runs differ, and else returns how many calls skipped their Python."""
    script = write_script(seed)
    want, wrap = run(script, lambda step: step), shoal.parallelize(ranks=2, strategy="fsdp")
    with mock.patch.object(Shortcut, "take", autospec=True, side_effect=Shortcut.take) as take:
        for skips in "01":
            try:
                got = run(script, wrap, SHOAL_SKIP=skips)
                torch.testing.assert_close(got, want, rtol=1e-4, atol=1e-5)
            except Exception as error:
                error.add_note(f"with SHOAL_SKIP={skips}, in:\n{script.removeprefix(PRELUDE)}")
                raise
        return take.call_count


def main():
    first, count = map(int, sys.argv[1:])
    failures = skipping = 0
    for seed in range(first, first + count):
        try:
            skipping += check(seed) > 0
        except Exception:
            failures += 1
            print(f"seed {seed}: {traceback.format_exc(-3)}", flush=True)
        if (seed + 1) % 250 == 0:
            print(f"reached {seed + 1}, with {failures} differing", flush=True)
    print(f"{count} scripts, of which {skipping} skipped some calls and {failures} differed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
