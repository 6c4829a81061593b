"""Outside judges of a plan: unified-planning's validator, or where that cannot say, a replay by Mimir."""

import math
import os
import re
import resource
import warnings
from multiprocessing import get_context

from limited import MEMORY_KB
from planner_runs import domain_of

CPU_SECONDS = 8
ACCEPTED, REJECTED, UNREADABLE, TOO_LARGE = VERDICTS = "accepted", "rejected", "unreadable", "too large"


def _by_unified_planning(problem, run):
    """Also check the cost. Two slips of competition files are mended: a repeated variable, and no first cost."""
    from unified_planning.engines import SequentialPlanValidator
    from unified_planning.environment import get_environment
    from unified_planning.io import PDDLReader

    get_environment().error_used_name = False  # an action may have a predicate's name
    domain = domain_of(problem).read_text().replace("(in ?obj ?obj)", "(in ?obj ?holder)")
    reader, validator = PDDLReader(), SequentialPlanValidator()
    validator.skip_checks = True  # or it refuses costs that are given for only some objects
    text = problem.read_text() if run.has_metric else re.sub(r"(?s)\(:metric.*", ")", problem.read_text())
    if "(total-cost)" in domain and not re.search(r"=\s*\(total-cost", text):
        text = text.replace("(:init", "(:init (= (total-cost) 0)")
    task = reader.parse_problem_string(domain, text)
    try:
        plan = reader.parse_plan_string(task, "\n".join(run.plan))
    except MemoryError:
        raise
    except Exception:
        return False
    verdict = validator.validate(task, plan)
    costs = list((verdict.metric_evaluations or {}).values()) or [len(run.plan)]
    return bool(verdict) and math.isclose(costs[0], run.cost)


def _by_mimir(problem, run):
    import pymimir

    task = pymimir.Problem(pymimir.Domain(domain_of(problem)), problem, mode="lifted")
    state = task.get_initial_state()
    for step in run.plan:
        actions = {str(each).lower().replace(" )", ")"): each for each in state.generate_applicable_actions()}
        action = actions.get(step)
        if action is None:
            return False
        state = action.apply(state)
    return task.get_goal_condition().holds(state)


JUDGES = {"unified-planning": _by_unified_planning, "Mimir": _by_mimir}


def validate(problem, run):
    """Give the verdicts by judge, up to the first that accepts or rejects the plan."""
    context = get_context("forkserver")
    context.set_forkserver_preload(["unified_planning.shortcuts", "unified_planning.io", "up_fast_downward"])
    verdicts = {}
    for name, judge in JUDGES.items():
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_judge, args=(judge, problem, run, sender))
        process.start()
        sender.close()
        try:
            verdicts[name] = receiver.recv()
        except EOFError:
            verdicts[name] = TOO_LARGE
        process.join()
        if verdicts[name] in (ACCEPTED, REJECTED):
            break
    return verdicts


def _judge(judge, problem, run, sender):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MEMORY_KB, 1024 * MEMORY_KB))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    try:
        sender.send(ACCEPTED if judge(problem, run) else REJECTED)
    except MemoryError:
        sender.send(TOO_LARGE)
    except Exception:
        sender.send(UNREADABLE)
