"""The converted network, and the shortcuts in running it, against the plain way."""

import random
from itertools import islice

import numpy as np
import onnxruntime
import pytest

from agentsteps.models.embedded import decode
from agentsteps.models.embedded import network as network_module
from agentsteps.models.embedded.network import Network
from agentsteps.models.embedded.quantise import HADAMARD, quantise
from tests.embedded.conftest import CONFIG


def plain_granite(tensors, tokens):
    w, count = {name: array.astype(float) for name, array in tensors.items()}, len(tokens)
    angles = np.outer(range(count), CONFIG["rope_theta"] ** -(np.arange(16) / 16))

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name):
        x = (x @ w[name].T).reshape(count, -1, 32).swapaxes(0, 1)
        return x.repeat(4 // len(x), axis=0)

    def turned(x):
        pairs = (x[..., :16] + 1j * x[..., 16:]) * np.exp(1j * angles)
        return np.concatenate([pairs.real, pairs.imag], -1)

    x = w["embed_tokens"][tokens] * 3
    for at in ("layers.0.", "layers.1."):
        q, k, v = (heads(norm(x, at + "input_layernorm"), f"{at}self_attn.{n}_proj") for n in "qkv")
        looks = np.tril(np.exp(turned(q) @ turned(k).swapaxes(1, 2) * 0.1))
        seen = (looks / looks.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(count, -1)
        x = x + seen @ w[at + "self_attn.o_proj"].T * 0.5
        y = norm(x, at + "post_attention_layernorm")
        gate, up = (y @ w[f"{at}mlp.{n}_proj"].T for n in ("gate", "up"))
        x = x + gate / (1 + np.exp(-gate)) * up @ w[at + "mlp.down_proj"].T * 0.5
    return norm(x, "norm") @ w["embed_tokens"].T / 2


@pytest.fixture
def network(converted):
    return Network(onnxruntime, converted, capacity=200)


def test_it_computes_what_granite_does_to_within_rounding(network, tensors):
    tokens = random.Random(0).choices(range(259), k=40)

    scores = np.vstack([network.read(tokens[:25], 25), network.read(tokens[25:], 15)])

    exact = plain_granite(tensors, tokens)
    assert np.linalg.norm(scores - exact) < 0.1 * np.linalg.norm(exact)


def test_rewinding_and_restoring_leave_no_trace(network):
    fresh = network.read([5, 6, 7, 8])
    snapshot = network.snapshot()

    assert network.rewind([5, 6, 99]) == 2
    network.read([99, 98, 97])
    network.rewind([5, 6])
    assert network.read([7, 8]) == pytest.approx(fresh, abs=0.05)

    network.rewind([])
    network.read([50, 60, 70])
    network.restore([5, 6, 7], snapshot[..., :3, :])
    assert network.read([8]) == pytest.approx(fresh, abs=0.05)


def test_prepacking_changes_no_score(network):
    before = network.read([5, 6, 7, 8])

    for _ in range(3):  # one more than there are parts
        network.prepack_a_part()
        network.rewind([5, 6])
        assert network.read([7, 8]) == pytest.approx(before, abs=1e-3)


def test_an_aside_leaves_the_cache_as_it_was(network):
    network.read([5, 6, 7, 8])
    before = network.snapshot()

    network.aside = True
    network.read([50, 60, 70])
    network.aside = False

    assert network.tokens == [5, 6, 7, 8]
    assert (network.snapshot() == before).all()


def test_an_outlier_does_not_cost_its_row_precision():
    matrix = np.random.default_rng(0).normal(size=(70, 256))
    matrix[0], matrix[1:, 5] = 0, 60

    levels, scales = quantise(matrix)

    back = ((levels * scales[:, None]).reshape(-1, 64) @ HADAMARD.T).reshape(matrix.shape)
    assert (back - matrix).std() < 0.06  # unrotated, it would be 0.27
    assert abs(levels).max() == 63


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 0),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 0),
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, monkeypatch, files, threads):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(network_module, "CGROUP", tmp_path)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)

    assert network_module.threads() == threads


class Rule:
    """A network whose next token is a function of the last three. It counts its runs."""

    def __init__(self, seed):
        self.seed, self.tokens, self.capacity, self.runs = seed, [], 1000, 0

    def after(self, tokens):
        return random.Random(repr((self.seed, tokens[-3:]))).randint(1, 4)

    def read(self, tokens, wanted):
        self.tokens, self.runs = self.tokens + tokens, self.runs + 1
        ends = range(len(self.tokens) - wanted + 1, len(self.tokens) + 1)
        return np.eye(5)[[self.after(self.tokens[:end]) for end in ends]]


@pytest.mark.parametrize("seed", range(10))
def test_drafting_saves_runs_and_changes_nothing(seed):
    rule, one_by_one = Rule(seed), [1]
    for _ in range(80):
        one_by_one.append(rule.after(one_by_one))

    assert list(islice(decode.write(rule, [1], 0.0, np.zeros(5)), 80)) == one_by_one[1:]
    assert rule.runs < 60


def test_temperature_draws_by_the_odds():
    scores, draw = np.log([0.6, 0.39, 0.01]), np.random.default_rng(0)

    drawn = [decode.choose(scores, 1.0, draw) for _ in range(1000)]

    assert drawn.count(0) == pytest.approx(606, abs=50)
    assert 2 not in drawn


def test_text_ends_at_the_first_stop_however_the_bytes_arrive():
    draw = random.Random(0)
    for _ in range(300):
        text = "".join(draw.choices("ab한\n", k=20))
        stop = "".join(draw.choices("ab한\n", k=draw.randint(1, 4)))
        data, size = text.encode(), draw.randint(1, 5)
        pieces = [data[n : n + size] for n in range(0, len(data), size)]

        assert "".join(decode.until_stop(pieces, [stop])) == text.partition(stop)[0]
