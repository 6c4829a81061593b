"""The check for a reward that pays for an attempt that fails."""

from collections.abc import Iterator

from errandry.analysis import Finding
from errandry.analysis.states import example, state_space
from errandry.selectors.base import Task
from errandry_learners.objective import objective_of


def check_rewards(task: Task) -> Iterator[Finding]:
    """Add up the discounted reward along the shortest way into each state where an attempt has failed."""
    objective = objective_of(task)
    if task.learning.data is None:
        return
    space, rewards, discount = state_space(task), objective.section.rewards, objective.section.discount
    if rewards.skill > 0 or rewards.skill + rewards.failure > 0:
        text = "the reward pays for an attempt that fails: every call earns something, so never finishing pays"
        yield Finding("reward_pays_for_failure", text, task.learning["rewards"].where)
        return
    if objective.section.shaping != "naive":  # a potential's payments cancel out over an attempt
        return
    live = space.live()
    states = [objective.view(state) for state in space.states[: len(space.edges)]]
    declares_dead_ends = any(state.dead for state in states)
    returns = {0: (0.0, 1.0)}
    for index, edges in enumerate(space.edges):
        if index not in returns or states[index].done:
            continue
        earned, weight = returns[index]
        has_failed = states[index].dead if declares_dead_ends else index not in live
        if earned > 0 and has_failed:
            path = space.path(index)
            text = (
                f"the reward pays for an attempt that fails: naive shaping gives {earned:.2f} for the dead end"
                f" {example(path)}; use shaping: potential"
            )
            yield Finding("reward_pays_for_failure", text, task.learning["progress"].where, path)
            return
        for edge in edges if not states[index].dead else ():
            if edge.target not in returns and edge.target < len(states):
                reward = objective.reward(states[index], states[edge.target], not edge.faulty)
                returns[edge.target] = earned + weight * reward, weight * discount
