"""Each C op against its torch twin, at sizes that do not fill a vector, a tile or a panel."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.kernels.cpu.quantize import rotate
from dragoman.kernels.interface import Activation, HeadMix, KeyLookup, Norm, Selection
from dragoman.kernels.sampling_params import SamplingParams
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.kernels.torch_selection import allowed_log_probs, filter_tokens, select_tokens
from support.kernels import VARIANTS, int8_linear, native, select_in_c

twin = TorchKernels()
seeds = st.integers(0, 2**31).map(torch.manual_seed)
flags = st.booleans()
norms = st.sampled_from([None, "rms", "layer"])
activations = st.sampled_from([None, *get_args(Activation)])
quick = settings(max_examples=60)
each_output_layer = pytest.mark.parametrize(
    ("int8", "screened"), [(False, False), (True, False), (True, True)]
)


def sizes(*large):
    return st.integers(1, 70) | st.sampled_from(large)


def norm_of(kind, width):
    shift = torch.randn(width) / 4 if kind == "layer" else None
    return Norm(torch.rand(width) + 0.5, 1e-6, shift) if kind else None


def filtered(log_probs, params):
    """The tokens that one row's filters leave, and their weights."""
    [tokens], [weights], [kept] = filter_tokens(
        log_probs[None], torch.tensor([params], dtype=torch.float64)
    )
    return tokens[:kept], weights[:kept]


def output_layer(kernels, weight, bias=None, norm=None, *, screened=True):
    layer = kernels.output_layer(kernels.pack_output(weight), bias, norm)
    return layer.screened(torch.randn(100, weight.shape[1])) if screened else layer


def ints(values):
    return torch.as_tensor(values, dtype=torch.int32)


@quick
@given(seeds, sizes(131), sizes(128, 515), sizes(129, 1000), flags, norms, activations, flags)
def test_linear(variant, _, rows, inputs, outputs, int8, normed, activation, added):
    kernels = native(variant, int8=int8)
    x, weight = torch.randn(rows, inputs + 3)[:, 1:-2], torch.randn(outputs, inputs)
    extras = {
        "norm": norm_of(normed, inputs),
        "bias": torch.randn(outputs) if added else None,
        "activation": activation,
        "gate": torch.rand(rows, outputs) if added and activation else None,
        "residual": torch.randn(rows, outputs) if added else None,
    }
    found = kernels.linear(x, kernels.pack(weight), **extras)
    exact = twin.linear(x, weight, **extras)
    if not int8:
        torch.testing.assert_close(found, exact, atol=2e-4, rtol=1e-4)
        return
    expected = int8_linear(kernels, x, weight, **extras)
    # The norm's last bit can move an activation to the next level.
    unit = math.sqrt(inputs) * weight.abs().max() * max(1.5, x.abs().max())
    assert (found - expected).abs().max() <= unit * (2e-3 if normed else 1e-5)
    assert (found - exact).abs().max() <= unit * 0.03


@quick
@given(seeds, sizes(131), sizes(128, 515), st.sampled_from(["rms", "layer"]))
def test_normalize(variant, _, rows, width, kind):
    x, norm = torch.randn(rows, width) * 3 + 1, norm_of(kind, width)
    found = native(variant).normalize(x, norm)
    torch.testing.assert_close(found, twin.normalize(x, norm), atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_integer_sums_do_not_overflow_on_the_worst_input(variant, sign):
    # After the rotation, every weight is the largest, and so is every activation but one.
    kernels, weight, x = native(variant), torch.zeros(40, 2048), torch.zeros(5, 2048)
    weight[:, ::64], x[:, ::64], x[:, :64] = sign, 1, -1
    expected = int8_linear(kernels, x, weight)
    torch.testing.assert_close(kernels.linear(x, kernels.pack(weight)), expected)


@quick
@given(seeds, sizes(131), sizes(515, 2048), sizes(129, 512), flags, flags, st.floats(0, 1))
def test_linear_on_mostly_zero_inputs(variant, _, rows, inputs, outputs, int8, added, density):
    kernels = native(variant, int8=int8)
    x = torch.randn(rows, inputs) * (torch.rand(rows, inputs) < density)
    weight = torch.randn(outputs, inputs).half().float()
    residual = torch.randn(rows, outputs) if added else None
    found = kernels.linear(x, kernels.pack(weight, sparse_inputs=True), residual=residual)
    expected = twin.linear(x, weight, residual=residual)
    torch.testing.assert_close(found, expected, atol=5e-4, rtol=1e-4)


@quick
@given(seeds, sizes(131), sizes(512), flags, flags, st.integers(1, 5))
def test_a_row_does_not_depend_on_its_batch_or_the_threads(
    variant, _, rows, inputs, int8, sparse, threads
):
    many, one = native(variant, int8=int8, threads=threads), native(variant, int8=int8, threads=1)
    x = torch.randn(rows, inputs).relu()
    weight = many.pack(torch.randn(200, inputs), sparse_inputs=sparse)
    assert torch.equal(many.linear(x, weight)[-1:], one.linear(x[-1:], weight))


@quick
@given(seeds, sizes(131), sizes(512), flags)
def test_embed_and_store(variant, _, rows, width, int8):
    kernels = native(variant, int8=int8)
    table, tokens = kernels.pack_table(torch.randn(50, width)), ints(torch.randint(50, [rows]))
    for position_table in (None, torch.randn(50, width)):
        arguments = (tokens, table, tokens.flip(0), position_table)
        assert torch.equal(kernels.embed(*arguments), twin.embed(*arguments))

    x, slots = torch.randn(rows, width + 1)[:, 1:], ints(torch.randperm(rows + 9)[:rows])
    found, expected = torch.ones(2, rows + 9, width, dtype=kernels.cache_dtype)
    kernels.store(x, found, slots)
    twin.store(x, expected, slots)
    assert torch.equal(found, expected)


@quick
@given(
    seeds,
    st.lists(st.tuples(st.integers(1, 9), sizes(200)), min_size=1, max_size=5),
    st.sampled_from([(1, 1), (3, 7), (8, 16), (8, 32), (3, 48), (2, 64), (8, 64), (2, 100)]),
    flags,
    flags,
    flags,
)
def test_attend(variant, _, groups, shape, half, by_path, biased):
    (heads, head_size), reach = shape, 200
    inner = heads * head_size
    lengths = ints([length for count, length in groups for _ in range(count)])
    starts = ints([reach * group for group, (count, _) in enumerate(groups) for _ in range(count)])
    rows = len(lengths)
    memory = torch.randn(reach * len(groups), 2 * inner).to(torch.half if half else torch.float)
    positions = ints(torch.rand(rows) * lengths)
    if by_path:
        lookup = KeyLookup(
            lengths, positions, paths=ints(torch.randint(len(memory), [rows, reach]))
        )
    else:
        lookup = KeyLookup(lengths, positions, starts=starts)
    arguments = (torch.randn(rows, inner + 2)[:, 2:] / 2, memory, lookup)
    extras = {
        "heads": heads,
        "bias": torch.randn(heads, 2 * reach + 1) if biased else None,
        "mix": HeadMix(torch.rand(heads), reach),
    }
    found = native(variant).attend(*arguments, **extras)
    torch.testing.assert_close(found, twin.attend(*arguments, **extras), atol=5e-5, rtol=1e-4)


draws = st.builds(
    SamplingParams,
    st.sampled_from([0.3, 1.0, 2.5]),
    st.sampled_from([0, 1, 5, 10**6]),
    st.sampled_from([0.1, 0.9, 1.0]),
    st.integers(1, 96).map(lambda n: n / 97),
)


@quick
@given(seeds, sizes(1000, 32128), st.integers(1, 33), st.lists(draws | st.none(), max_size=6))
def test_select(variant, _, vocabulary, count, row_draws):
    rows = len(row_draws) + 1
    logits = torch.randn(rows, vocabulary) * 6
    allowed = torch.randperm(vocabulary).tolist()
    selection = Selection(
        counts=[count] * rows,
        suppressed=ints(allowed[: vocabulary // 4]),
        forced={rows - 1: allowed[0]} if count % 2 and rows > 1 else {},
        banned={0: allowed[vocabulary // 4 : vocabulary // 2]},
        draws={row: draw for row, draw in enumerate(row_draws) if draw},
        asked={row: allowed[row % vocabulary :: 7][: row + 3] for row in range(0, rows, 2)},
    )
    expected_tokens, expected = select_tokens(logits.clone(), selection)
    own = logits.log_softmax(1)
    tokens, log_probs = select_in_c(native(variant), logits, selection)
    for row, asked in selection.asked.items():
        for answers in (log_probs, expected):
            torch.testing.assert_close(answers[row, count:][: len(asked)], own[row, asked])
    tokens, log_probs, expected_tokens, expected = (
        each[:, :count] for each in (tokens, log_probs, expected_tokens, expected)
    )
    torch.testing.assert_close(log_probs, expected, atol=3e-5, rtol=1e-5)
    assert torch.equal(tokens[expected.isfinite()], expected_tokens[expected.isfinite()])


def test_a_recorded_pass_reads_its_buffers_anew(variant):
    kernels = native(variant)
    x, weight = torch.zeros(9, 40), kernels.pack(torch.randn(40, 40))

    def three_layers(x):
        for _ in range(3):
            x = kernels.linear(x, weight, residual=x)
        return (x,)

    replay = kernels.record(three_layers, x)
    for rows in (9, 1, 4):
        x.normal_()
        assert torch.equal(replay(rows)[0], three_layers(x[:rows])[0])
    with pytest.raises(ValueError, match="recorded for 9 rows"):
        replay(10)


@settings(max_examples=15)
@given(seeds, st.lists(st.integers(1, 40), min_size=8, max_size=20), flags, st.integers(2, 4))
def test_threads_that_take_whole_sentences_through_a_pass_give_the_same_bits(
    variant, _, lengths, int8, threads
):
    kernels, sizes = native(variant, int8=int8, threads=threads), ints(lengths)
    starts = ints((sizes.cumsum(0) - sizes).repeat_interleave(sizes))
    rows = ints(range(len(starts)))
    lookup = KeyLookup(sizes.repeat_interleave(sizes), rows - starts, starts=starts)
    table, norm = kernels.pack_table(torch.randn(len(rows), 64)), norm_of("layer", 64)
    qkv, gates, up = (kernels.pack(torch.randn(size, 64) / 8) for size in (192, 128, 64))
    down, cache = kernels.pack(torch.randn(64, 64), sparse_inputs=True), kernels.new_cache(800, 64)

    def every_op(tokens):
        x = kernels.embed(tokens, table, lookup.positions, None)
        queries, memory = kernels.linear(x, qkv, norm=norm).split([64, 128], 1)
        x, mixed = kernels.attend(queries, memory, lookup, heads=2, mix=HeadMix(torch.ones(2), 40))
        x = kernels.recur(x, kernels.linear(x, gates), lookup, None)
        hidden = kernels.linear(x, up, activation="relu", gate=x, residual=x)
        kernels.store(
            x := kernels.normalize(kernels.linear(hidden, down, residual=x), norm), cache, rows
        )
        return x, mixed, cache[: len(rows)]

    expected = [each.clone() for each in every_op(rows)]
    cache.zero_()
    found = kernels.record(every_op, rows)(len(rows))
    assert all(map(torch.equal, found, expected))


@quick
@given(seeds, st.lists(st.tuples(st.integers(1, 33), draws | st.none()), min_size=1, max_size=9))
@pytest.mark.parametrize(
    ("vocabulary", "width", "screened"), [(65, 5, False), (3, 64, True), (3001, 200, True)]
)
def test_the_output_layer_selects_what_its_logits_would(
    variant, vocabulary, width, screened, _, rows
):
    weight = torch.randn(vocabulary, width) * (3 / math.sqrt(width)) + torch.randn(width)
    bias = torch.randn(vocabulary) * 2 if len(rows) % 2 else None
    norm = Norm(torch.ones(width), 1e-6)
    layer = output_layer(native(variant), weight, bias, norm, screened=screened)
    x = torch.randn(len(rows), width)
    logits = layer.logits(x)
    exact = twin.linear(x, weight, norm=norm, bias=bias).log_softmax(1)
    assert (logits.log_softmax(1) - exact).abs().max() < 0.5
    selection = Selection(
        counts=[1 if draw else count for count, draw in rows],
        suppressed=ints([2]),
        forced={row: 2 for row, (count, draw) in enumerate(rows) if count % 3 == 0 and not draw},
        banned={0: logits[0].topk(vocabulary // 3).indices.tolist()},
        draws={row: draw for row, (_, draw) in enumerate(rows) if draw},
        asked={row: logits[row].argsort()[[0, 1, -1]].tolist() for row in range(0, len(rows), 2)},
    )
    tokens, log_probs = map(torch.clone, layer.select(x, selection))
    for row, asked in selection.asked.items():
        answers, own = log_probs[row, selection.count :], logits[row].log_softmax(0)[asked]
        torch.testing.assert_close(answers, own, atol=0.01, rtol=0)
        assert torch.equal(
            layer.select(x[row : row + 1], selection.of_rows([row]))[1][0, -3:], answers
        )
    allowed = allowed_log_probs(logits, selection)
    expected_tokens, expected = select_tokens(logits, selection)
    for row, draw in selection.draws.items():  # screened, a seed takes another of the same tokens
        expected_tokens[row, 0], expected[row, 0] = tokens[row, 0], allowed[row, tokens[row, 0]]
        assert tokens[row, 0] in filtered(allowed[row], draw)[0] and expected[row, 0].isfinite()
    for row, count in enumerate(selection.counts):
        torch.testing.assert_close(log_probs[row, :count], expected[row, :count], atol=0.01, rtol=0)
        real = int(expected[row, :count].isfinite().sum())
        assert torch.equal(tokens[row, :real], expected_tokens[row, :real])
        alone = layer.select(x[row : row + 1], selection.of_rows([row]))
        assert torch.equal(alone[1][0, :count], log_probs[row, :count])


@pytest.mark.parametrize("banned_best", [0, 40])
@pytest.mark.parametrize(
    "filters",
    [(1, 0, 1), (0.7, 0, 1), (1, 0, 0.995), (0.9, 60, 0.9), (1, 3, 1), (1e-300, 0, 1e-300)],
)
def test_screened_samples_follow_the_unscreened_distribution(variant, filters, banned_best):
    torch.manual_seed(0)
    layer = output_layer(native(variant), torch.randn(2000, 64) * 0.45)
    x, rows = torch.randn(1, 64), 20_000 if variant in VARIANTS else 500  # qemu is slow
    logits = layer.logits(x)
    suppressed = logits[0].topk(banned_best).indices.int()
    [allowed] = allowed_log_probs(logits, Selection([1], suppressed))
    tokens, weights = filtered(allowed, SamplingParams(*filters, 0))
    chances = torch.zeros(2000).double().index_put((tokens,), weights / weights.sum())
    batch, drawn = x.repeat(500, 1), []
    for uniforms in torch.rand(rows // 500, 500).tolist():
        draws = {row: SamplingParams(*filters, uniform) for row, uniform in enumerate(uniforms)}
        drawn.append(layer.select(batch, Selection([1] * 500, suppressed, draws=draws))[0].clone())
    counts = torch.cat(drawn)[:, 0].bincount(minlength=2000)
    assert not counts[chances == 0].any()
    # By rank, in groups that double, so that the tokens which are only estimated count too.
    ranked = chances.argsort(descending=True)
    for group in ranked.tensor_split([2**n for n in range(11)]):
        expected = rows * float(chances[group].sum())
        assert abs(int(counts[group].sum()) - expected) <= 4.5 * math.sqrt(expected) + 1


@pytest.mark.parametrize(
    ("own", "shared", "lead", "tolerance"),
    [(0.08, 0, 13, 0.01), (0.08, 0.3, 13, 0.01), (0.002, 0.3, 11.5, 0.003)],
)
def test_a_flat_tail_as_label_smoothing_leaves_is_weighed_rightly(
    variant, own, shared, lead, tolerance
):
    torch.manual_seed(0)
    kernels, x = native(variant), torch.randn(40, 128)
    # Tokens that training seldom met have much the same weights, and so the same errors.
    weight, bias = torch.randn(20_000, 128) * own + torch.randn(128) * shared, torch.zeros(20_000)
    bias[7] = lead
    layer = output_layer(kernels, weight, bias)
    expected = layer.logits(x).log_softmax(1)[:, 7]
    assert 0.03 < 1 - expected.exp().median() < 0.2
    found = layer.select(x, Selection([1] * 40))[1][:, 0]
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=0)


@pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")
@pytest.mark.parametrize("screened", [False, True])
def test_a_large_vocabulary_needs_little_of_its_callers_stack(screened):
    """With no limit on stacks, glibc gives a thread 2 MB. An overflow ends the process."""
    torch.manual_seed(0)
    kernels, x = native(next(iter(VARIANTS)), threads=1), torch.randn(2, 64)
    layer = output_layer(kernels, torch.randn(256_206, 64), screened=screened)
    selection = Selection([1, 1], draws={1: SamplingParams(1, 0, 0.9, 0.5)})
    expected, usual = layer.select(x, selection)[0].clone(), threading.stack_size(1 << 20)
    try:
        with ThreadPoolExecutor(1) as small:
            assert torch.equal(small.submit(layer.select, x, selection).result()[0], expected)
    finally:
        threading.stack_size(usual)


def test_ties_round_to_even(variant):
    kernels = native(variant)
    halves = 1 + torch.arange(1, 38, 2)[None] * 2**-11  # each midway between two float16s
    found = torch.zeros(1, 19, dtype=torch.half)
    kernels.store(halves, found, ints([0]))
    assert torch.equal(found, halves.half())

    rotated = torch.arange(64.0)[None] + 0.5
    rotated[0, :2] = torch.tensor([0, kernels.variant.levels])  # so that a step is 1
    x, weight = rotate(rotated) / 64, torch.randn(9, 64).sign()  # signs need no balancing
    expected = int8_linear(kernels, x, weight)
    torch.testing.assert_close(kernels.linear(x, kernels.pack(weight)), expected, atol=1e-3, rtol=0)


@each_output_layer
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_row_that_is_not_finite_shows_it_and_harms_no_other(variant, int8, screened, bad):
    torch.manual_seed(0)
    kernels, x = native(variant, int8=int8), torch.randn(3, 70)
    weight, norm = torch.randn(99, 70), Norm(torch.ones(70), 1e-6, torch.zeros(70))
    layer = output_layer(kernels, weight, None, norm, screened=screened)
    selection = Selection([1] * 3, draws={1: SamplingParams(1, 5, 0.9, 0.5)})
    clean = layer.logits(x), *map(torch.clone, layer.select(x, selection))
    x[:2, 3] = bad
    logits, tokens, log_probs = found = layer.logits(x), *layer.select(x, selection)
    assert logits[:2].isnan().all() and not log_probs[:2].isfinite().any()
    assert tokens.min() >= 0 and tokens.max() < 99
    assert all(torch.equal(ours[2], theirs[2]) for ours, theirs in zip(found, clean, strict=True))


def test_the_cache_holds_only_finite_halves(variant):
    x, found = torch.tensor([[1e9, -math.inf, math.nan, 2**-24]]), torch.zeros(1, 4).half()
    native(variant).store(x, found, ints([0]))
    assert found.tolist() == [[65504, -65504, -65504, 2**-24]]


@each_output_layer
def test_tiles_of_every_height_give_the_same_bits(variant, int8, screened):
    torch.manual_seed(0)
    kernels, x, weight = native(variant, int8=int8), torch.randn(101, 130), torch.randn(70, 130)
    layer = output_layer(kernels, weight, screened=screened)

    def results(x):
        return torch.cat([layer.logits(x), layer.select(x, Selection([3] * len(x)))[1]], dim=1)

    alone = torch.cat([results(row) for row in x.split(1)])
    for rows in [*range(2, 14), 48, 101]:  # many rows are taken in blocks
        assert torch.equal(results(x[:rows]), alone[:rows])


@quick
@given(seeds, st.lists(st.tuples(st.integers(1, 11), sizes(200)), min_size=1, max_size=4), flags)
def test_attention_does_not_depend_on_the_rows_that_share_its_keys(variant, _, groups, half):
    lengths = ints([length for count, length in groups for _ in range(count)])
    starts = ints([200 * group for group, (count, _) in enumerate(groups) for _ in range(count)])
    memory = torch.randn(200 * len(groups), 384).to(torch.half if half else torch.float)
    queries, bias, kernels = torch.randn(len(starts), 192), torch.randn(3, 401), native(variant)
    positions = ints(torch.rand(len(starts)) * lengths)

    def attend(rows):
        lookup = KeyLookup(lengths[rows], positions[rows], starts=starts[rows])
        return kernels.attend(queries[rows], memory, lookup, heads=3, bias=bias)[0]

    alone = [attend(slice(row, row + 1)) for row in range(0, len(starts), 3)]
    assert torch.equal(attend(slice(None))[::3], torch.cat(alone))


@quick
@given(seeds, st.lists(st.integers(1, 20), min_size=1, max_size=4), sizes(256))
def test_recur_in_one_pass_and_step_by_step(variant, _, lengths, width):
    positions = ints([position for length in lengths for position in range(length)])
    rows, kernels = len(positions), native(variant)
    x, gates = torch.randn(rows, width), torch.randn(rows, 2 * width) * 8
    whole = KeyLookup(positions + 1, positions, starts=ints(torch.arange(rows)) - positions)
    expected = twin.recur(x, gates, whole, None)
    at_once = kernels.recur(x, gates, whole, None)
    torch.testing.assert_close(at_once, expected, atol=5e-5, rtol=1e-5)

    slots = ints(torch.randperm(rows))
    paths = slots[(whole.starts[:, None] + torch.arange(20)).clamp(max=rows - 1)]
    for ops in (kernels, twin):
        states, stepped = torch.full((rows, width + 3), math.nan)[:, :width], torch.empty_like(x)
        for now in (positions == position for position in range(max(lengths))):
            history = KeyLookup(positions[now] + 1, positions[now], paths=paths[now])
            stepped[now] = ops.recur(x[now], gates[now], history, (states, slots[now]))
        torch.testing.assert_close(stepped, at_once, atol=5e-5 * (ops is twin), rtol=0)
