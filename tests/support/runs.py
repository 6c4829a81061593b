"""Reading a run, and cutting one short."""

import shutil


def crash(execution, record, is_due):
    """Tick a recorded run until `is_due(context)`. Give a copy of its record as a kill would leave it, and end it."""
    while execution.tick() and (execution.context.replaying or not is_due(execution.context)):
        pass
    copy = shutil.copytree(record, record.with_name(record.name + "+"))
    execution.stop()
    execution.run()
    return copy


def trace(execution):
    return [(str(step), step.outcome) for step in execution.result.steps]


def log(execution):
    return execution.context.backend.robot.log


def calls(result):
    return [str(step) for step in result.steps]
