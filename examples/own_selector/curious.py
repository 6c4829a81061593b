"""A selector that needs no rules, search or training: it goes where it has been least."""

from collections import Counter

from errandry import Choice, Selector, Stuck, hook


class Curious(Selector):
    def __init__(self, task, episode):
        self.goal = task.goal
        self.visits = Counter()
        self.failures = Counter()

    def choose(self, situation):
        if not (actions := situation.applicable):
            raise Stuck("no skill can start")
        self.visits[situation.state] += 1

        def tedium(action):
            after = action.apply(situation.state)
            return self.visits[after] + self.failures[action] - self.goal.holds(after)

        best = min(actions, key=lambda action: (tedium(action), action.cost(situation.state)))
        return Choice(best, why=f"the least tedious of {len(actions)}, at {tedium(best)}")

    def learn(self, step):
        self.failures[step.action] += step.outcome == "failed"


@hook
def register_selectors():
    return {"curious": Curious}
