"""Which way numbers move with the bits of a state, and which way a problem wants its fluents."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from errandry.logic.effects import Update
from errandry.logic.formulas import Arithmetic, Comparison, Formula, Number, support, union
from errandry.logic.numbers import Fluent
from errandry.logic.schemas import GroundAction


class Trend(NamedTuple):
    """Two masks of facts and fluents: one for going up, and one for going down. A bit in both may go either way."""

    up: int = 0
    down: int = 0

    @property
    def either(self) -> int:
        """The bits in one or the other."""
        return self.up | self.down

    def flipped(self) -> "Trend":
        """Exchange the two."""
        return Trend(self.down, self.up)

    def blurred(self) -> "Trend":
        """Put all its bits into both."""
        return Trend(self.either, self.either)


def merged(trends: Iterable[Trend]) -> Trend:
    """Join trends."""
    up = down = 0
    for each in trends:
        up, down = up | each.up, down | each.down
    return Trend(up, down)


def trend(part: Formula | Number) -> Trend:
    """Find the bits by whose going up, or down, a number may grow or a formula may become true."""
    if isinstance(part, Fluent):
        return Trend(part.mask)
    if not isinstance(part, Comparison | Arithmetic):
        own = Trend(part.true, part.false)
        return merged([own, *map(trend, part.rest)]) if part.rest else own
    left, right = trend(part.left), trend(part.right)
    match part.symbol:
        case "+" | "min" | "max":
            return merged([left, right])
        case "-" | ">" | ">=":
            return merged([left, right.flipped()])
        case "<" | "<=":
            return merged([left.flipped(), right])
        case "*" | "/" if not right.either:
            return left if part.right.value(0) >= 0 else left.flipped()
        case "*" if not left.either:
            return right if part.left.value(0) >= 0 else right.flipped()
    return merged([left, right]).blurred()


def movement(update: Update) -> Trend:
    """Find which way an update may move its fluent."""
    mask = update.fluent.mask
    if update.kind == "assign" or support(update.amount):
        return Trend(mask, mask)
    step = update.amount.value(0) * (1 if update.kind == "increase" else -1)
    return Trend(mask * (step > 0), mask * (step < 0))


def updates_of(action: GroundAction) -> list[Update]:
    """List an action's updates."""
    return [update for effect in action.effects for update in effect.updates]


def demand(actions: Sequence[GroundAction], goals: Iterable[Formula], presuming: bool = False) -> Trend:
    """Find the fluents of which more may help, or less. One that is in neither makes no difference to any plan.

    When `presuming`, an action that may raise a fluent is not held to want it low, as a charger wants a battery.
    """
    parts = list(map(trend, goals))
    updates: dict[Update, None] = {}
    tests: dict[int, Trend] = {}
    for action in (each for each in actions if each.tests or each.effects or each.costs):
        own = updates_of(action)
        updates.update(dict.fromkeys(own))
        guards = [test for test in action.tests if not (len(own) == 1 and _only_spares_a_refill(test, action, own[0]))]
        wants = [tests.get(id(test)) or tests.setdefault(id(test), trend(test)) for test in guards]
        wants += [Trend(own[0].fluent.mask)] if len(guards) < len(action.tests) else []
        wants += [trend(cost).flipped() for cost in action.costs]
        wants += [trend(test).blurred() for effect in action.effects for test, _, _ in effect.when]
        raised = union(movement(each).up for each in own) if presuming else 0
        parts += [Trend(up, down & ~raised) for up, down in wants]
    found = merged(parts)
    while due := [each for each in updates if each.fluent.digits & found.either]:
        for update in due:
            del updates[update]
            amount, itself = trend(update.amount), update.fluent.mask
            against = amount.up if update.kind == "decrease" else amount.down
            read = amount.either & ~itself | support(update.test) | (0 if presuming else against)
            found = merged([found, Trend(read, read)])
    return found


def _only_spares_a_refill(test: Formula, action: GroundAction, update: Update) -> bool:
    """Tell whether a test fails only where the fluent is past what the action, which does nothing else, would give."""
    if update.kind != "assign" or not isinstance(test, Comparison) or trend(test) != Trend(down=update.fluent.mask):
        return False
    amount, effect, limit = update.amount, action.effect(), threshold(test)
    parts = (amount.left, amount.right) if isinstance(amount, Arithmetic) and amount.symbol == "min" else (amount,)
    is_capped = limit is not None and any(not support(part) and part.value(0) <= limit[1] for part in parts)
    return is_capped and not (effect.add & ~update.fluent.mask or effect.delete or effect.when)


def comparisons(part: Formula | Number) -> Iterator[Comparison]:
    """List the comparisons of a formula, but not those inside them."""
    if isinstance(part, Comparison):
        yield part
    elif not isinstance(part, Fluent | Arithmetic):
        for each in part.rest:
            yield from comparisons(each)


def threshold(comparison: Comparison) -> tuple[Fluent, float] | None:
    """Give the fluent of a comparison such as `x + 2 <= 5`, and the value at which that changes."""
    side, other = comparison.left, comparison.right
    side, other = (other, side) if support(other) else (side, other)
    limit = other.value(0)
    while isinstance(side, Arithmetic) and side.symbol in ("+", "-") and not support(side.right):
        limit += side.right.value(0) * (1 if side.symbol == "-" else -1)
        side = side.left
    return (side, limit) if isinstance(side, Fluent) and not support(other) else None
