import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from probe import probe, record
from typer.testing import CliRunner

from errandry.cli.app import build_app
from errandry.errors import InputError
from errandry.navigation import Scan
from errandry_learners.gradients import estimate_advantages
from errandry_learners.navigation import runs
from errandry_learners.navigation.checkpoints import read_policy, read_training
from errandry_learners.navigation.gru import unroll
from errandry_learners.navigation.navigators import resampled
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import Collector, environment, loss
from errandry_learners.navigation.settings import RECIPES, Settings
from errandry_sim.buildings.episodes import evaluate
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

SMALL = Settings(pool=2, hidden=16, environments=8, sequence=6, burn_in=3, minibatches=2, steps=4 * 48)


@pytest.fixture(scope="module")
def env():
    return environment(SMALL)


@pytest.fixture(scope="module")
def batch(env):
    return record(NavigationPolicy(SMALL), env, SMALL.burn_in + SMALL.sequence, seed=0)


def test_the_hidden_state_carries_the_past_until_an_episode_starts(batch):
    policy, starts = NavigationPolicy(SMALL), torch.zeros_like(batch.starts)
    starts[4, 0] = True
    one, other = (policy(batch.inputs, starts, torch.full((8, 16), past)) for past in (0.0, 1.0))
    assert torch.equal(one[4:, 0], other[4:, 0])
    assert torch.allclose(other[4:, 0], policy(batch.inputs[4:], starts[4:], torch.zeros(8, 16))[:, 0], atol=1e-6)
    lead = (other - one).mean(-1)  # the update gate keeps about half of the past at each step
    assert 0.5 > lead[1, 0] > lead[2, 0] > lead[3, 0] > 0.01
    assert lead[3, 1] > lead[4, 1] > 0.005


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.08)])
def test_the_gru_and_its_gradient_are_torchs(bfloat16, tolerance):
    torch.manual_seed(0)
    cell, inputs, kept = torch.nn.GRUCell(3, 40), torch.randn(5, 2, 3, requires_grad=True), torch.rand(5, 2) < 0.7
    states = [torch.randn(2, 40)]
    for step, keep in zip(inputs, kept, strict=True):
        states.append(cell(step, states[-1] * keep[:, None]))
    with torch.autocast("cpu", enabled=bfloat16):
        unrolled = unroll(cell, inputs, kept, states[0]).float()
    ours, theirs = (
        (after, *torch.autograd.grad(after.sin().sum(), [inputs, *cell.parameters()]))
        for after in (unrolled, torch.stack(states[1:]))
    )
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)


def test_the_switches_remove_the_past_and_the_true_state(batch):
    policy, hidden = NavigationPolicy(replace(SMALL, memory=False, privileged=False)), torch.ones(8, 16)
    assert torch.equal(*(policy.step(batch.inputs[1], batch.starts[1], past) for past in (hidden, -hidden)))
    assert torch.equal(*(policy.value(hidden, state) for state in batch.state[[0, -1]]))
    state = batch.state[0].clone().requires_grad_()
    NavigationPolicy(SMALL).value(hidden, state).sum().backward()
    assert state.grad.count_nonzero() == state.numel(), "a privileged critic heeds every part of the true state"


def test_the_spread_of_actions_is_clamped():
    policy = NavigationPolicy(SMALL)
    policy.log_std.data = torch.tensor([-9.0, 9.0])
    assert policy.actions(torch.zeros(16)).log_std.tolist() == pytest.approx([-5, 2])


def test_burn_in_warms_the_hidden_state_and_carries_no_loss(batch):
    policy, advantages = NavigationPolicy(SMALL), torch.linspace(-1, 1, 72).reshape(9, 8)
    inputs = batch.inputs.clone().requires_grad_()
    plain = loss(policy, batch._replace(inputs=inputs), advantages, 0.0)
    plain.backward()
    assert inputs.grad.flatten(1).any(1).tolist() == [False] * 3 + [True] * 6
    early = (torch.arange(9) < 3).float()[:, None]
    assert (
        loss(policy, batch._replace(log=batch.log + early, value=batch.value + early), advantages + early, 0) == plain
    )
    shifted = batch._replace(inputs=batch.inputs + early[..., None])
    warmed = policy(shifted.inputs[:3], shifted.starts[:3], shifted.hidden[0])[-1:].detach()
    rest = type(batch)(*(each[3:] for each in batch))._replace(hidden=warmed)
    assert loss(policy, shifted, advantages, 0) == loss(
        NavigationPolicy(replace(SMALL, burn_in=0)), rest, advantages[3:], 0
    )


def test_adams_first_step_moves_every_layer_by_the_learning_rate(env):
    training = runs.begin(replace(SMALL, epochs=1, minibatches=1))
    next(training.updates(env))
    for before, after in zip(NavigationPolicy(SMALL).parameters(), training.policy.parameters(), strict=True):
        assert (after - before).abs().max().item() == pytest.approx(SMALL.learning_rate, rel=0.05)


def test_advantages_stop_at_the_end_of_an_episode():
    steps = [(1.0, 0.5, 0.5), (2.0, 1.0, 0.0), (0.0, 3.0, 0.5)]
    assert estimate_advantages(steps, later=10.0, trace=0.5) == [1.25, 1.0, 2.0]


def test_a_time_limit_adds_the_value_of_what_was_to_come():
    settings, rewards = replace(SMALL, seconds=0.2), []
    for worth in (0.0, 5.0):
        policy = NavigationPolicy(settings)
        policy.critic[-1].bias.data += worth
        collector = Collector(policy, environment(settings), seed=0)
        steps = [collector.step() for _ in range(3)]
        rewards.append(torch.stack([step.reward for step in steps]))
    assert (rewards[1] - rewards[0]).mean(1).tolist() == pytest.approx([0, 5 * settings.discount, 0])
    assert not steps[1].discount.any()
    assert steps[2].starts.all()
    assert not steps[2].inputs[:, 6:8].any()


def test_an_interrupted_training_resumes(tmp_path, monkeypatch):
    monkeypatch.setitem(RECIPES, "hybrid", SMALL)
    out, training = tmp_path / "policy.safetensors", runs.begin(SMALL)
    with pytest.raises(KeyboardInterrupt):
        runs.run(training, out, lambda _: signal.raise_signal(signal.SIGINT))
    resumed = read_training(out)
    assert (resumed.curve, resumed.policy.settings) == (training.curve, SMALL)
    for ours, theirs in zip(training.policy.parameters(), resumed.policy.parameters(), strict=True):
        assert torch.equal(ours, theirs)
        assert torch.equal(training.optimiser.state[ours]["exp_avg"], resumed.optimiser.state[theirs]["exp_avg"])

    app, command = build_app(), ["nav", "train", "--resume", "--out", str(out), "--json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)["finished"]
    assert [point.steps for point in read_training(out).curve] == [48, 96, 144, 192]
    assert (tmp_path / "policy.curve.png").exists()
    assert "is finished" in CliRunner().invoke(app, command).stdout


def test_another_kind_of_file_is_refused():
    with pytest.raises(InputError, match="not a navigation policy"):
        read_policy(ROOT / "missions/sorting.embedding.safetensors")


def test_the_probe_reads_what_the_hidden_state_holds(env):
    policy = NavigationPolicy(SMALL)
    fitted_on, scored_on = (record(policy, env, 40, seed) for seed in (1, 2))
    hidden_truth = probe(policy, fitted_on, scored_on)
    for each in (fitted_on, scored_on):
        each.state[..., :2] = 10 * policy(each.inputs, each.starts, torch.zeros(8, 16))[..., :2].detach()
    assert probe(policy, fitted_on, scored_on).position < 0.1 < hidden_truth.position


def test_a_finer_lidar_keeps_its_thin_obstacles():
    ranges = np.full(720, 30.0)
    ranges[362] = 1.0
    fitted = resampled(Scan(ranges, np.linspace(-np.pi, np.pi, 720, endpoint=False), 30.0))
    assert fitted.tolist() == [8.0] * 32 + [1.0] + [8.0] * 31


@pytest.mark.parametrize("navigator", RECIPES)
def test_a_shipped_navigator_reaches_goals(navigator):
    assert (ROOT / f"missions/{navigator}.navigation.safetensors").stat().st_size < 2_000_000
    assert evaluate(navigator, range(10_001, 10_004)).success == 1


def test_without_torch_the_message_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; from errandry.cli import main; main()"
    arguments = ["nav", "eval", "--navigator", "hybrid", "--episodes", "1", "--workers", "1"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True)
    assert done.returncode == 2
    assert b"install the extra `neural`" in done.stderr
