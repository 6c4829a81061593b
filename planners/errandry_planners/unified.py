"""The engines of unified-planning (the extra `planners`), which reads the PDDL for them."""

import tempfile
import warnings
from contextlib import chdir
from typing import Any

from errandry.errors import InputError, MissingExtra, unknown
from errandry_planners.downward import kill_group
from errandry_planners.engine_plan import GAVE_UP, OUT_OF_MEMORY, OUT_OF_TIME, EnginePlan, refusal, stopped

_STOPPED = {"TIMEOUT": OUT_OF_TIME, "MEMOUT": OUT_OF_MEMORY, "UNSOLVABLE_INCOMPLETELY": GAVE_UP}


def factory_with(engine: str) -> Any:
    """Give unified-planning's factory, or raise unless it has this engine."""
    try:
        from unified_planning.environment import get_environment
    except ImportError:
        raise MissingExtra("outside engines need unified-planning", "planners") from None
    environment = get_environment()
    environment.credits_stream = None
    factory = environment.factory
    planners = [each for each in factory.engines if factory.engine(each).is_oneshot_planner()]
    if engine not in planners:
        raise InputError(unknown("engine", engine, [each for each in planners if "[" not in each]))
    return factory


def solve(domain: str, problem: str, engine: str, optimal: bool, seconds: float) -> EnginePlan:
    """Solve PDDL text. Engines leave files in the working folder, so this moves it meanwhile, for every thread."""
    factory = factory_with(engine)
    from unified_planning.io import PDDLReader

    try:
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder, chdir(folder):
            task = PDDLReader().parse_problem_string(domain, problem)
            with factory.OneshotPlanner(name=engine) as planner:
                answer = _search(planner, task, engine, seconds)
    except InputError:
        raise
    except Exception as error:
        raise refusal(engine, " ".join(f"{type(error).__name__}: {error}".split())) from error
    if optimal and answer.status == "solved" and not answer.optimal:
        raise InputError(f"the engine '{engine}' does not prove that its plan is the cheapest")
    return answer


def _search(planner: Any, task: Any, engine: str, seconds: float) -> EnginePlan:
    """Try the engine even on features that it does not declare. With those, believe a plan but not a failure."""
    try:
        result = planner.solve(task, timeout=seconds)
    except Exception:
        _check_features(planner, task, engine)
        raise
    finally:
        if (process := getattr(planner, "_process", None)) is not None:  # unified-planning leaves it running on Ctrl-C
            kill_group(process)
    status = result.status.name
    if status.startswith("SOLVED"):
        return EnginePlan("solved", *_lines_and_cost(task, result.plan), status == "SOLVED_OPTIMALLY")
    if status not in ("TIMEOUT", "MEMOUT"):
        _check_features(planner, task, engine)
    if status in _STOPPED:
        return stopped(engine, _STOPPED[status])
    if status == "UNSOLVABLE_PROVEN":
        return EnginePlan("no_plan")
    said = "\n".join(each.message for each in result.log_messages or ()).strip().splitlines()
    raise refusal(engine, ": ".join([f"it ended with {status}", *said[-1:]]))


def _check_features(planner: Any, task: Any, engine: str) -> None:
    if not planner.supports(task.kind):
        lacking = sorted(task.kind.features - planner.supported_kind().features)
        raise refusal(engine, f"it does not support {', '.join(lacking).lower().replace('_', ' ')}")


def _lines_and_cost(task: Any, plan: Any) -> tuple[list[str], float]:
    from unified_planning.engines import SequentialPlanValidator
    from unified_planning.plans import PlanKind

    plan = getattr(plan, "action_plan", plan)  # of a hierarchical plan
    if plan.kind == PlanKind.TIME_TRIGGERED_PLAN:
        timed = sorted(plan.timed_actions, key=lambda each: each[0])
        lines = [
            f"{float(start):.3f}: {_named(step)}" + ("" if duration is None else f" [{float(duration):.3f}]")
            for start, step, duration in timed
        ]
        return lines, float(max((start + (duration or 0) for start, _, duration in timed), default=0))
    plan = plan.convert_to(PlanKind.SEQUENTIAL_PLAN, task)
    lines = list(map(_named, plan.actions))
    if all(metric.is_minimize_makespan() for metric in task.quality_metrics):  # a step takes one unit of time
        return lines, float(len(lines))
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    verdict = validator.validate(task, plan)
    if not verdict:
        raise ValueError("its plan is not valid")
    return lines, float(verdict.metric_evaluations[task.quality_metrics[0]])


def _named(step: Any) -> str:
    return f"({' '.join([step.action.name, *map(str, step.actual_parameters)])})"
