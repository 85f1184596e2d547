"""Gives a scenario the world and the task types that its tasks refer to."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from clc_ros.core.errors import InputError, choices
from clc_ros.core.task_type import Argument, TaskType, load_task_types
from clc_ros.core.world import World
from clc_ros.sim import expression
from clc_ros.sim.scenario import Scenario
from clc_ros.sim.script import FormulaText, Order

_NEEDED = {"number": (1, "one number"), "point": (3, "a point: [x, y, z]")}


def furnished(scenario: Scenario, world: World, task_types: Mapping[str, TaskType]) -> Scenario:
    """With its own files, or else with those given. Raises InputError for a task that is none."""
    script, folder = scenario.script, Path(scenario.document.source).parent
    if not script.orders:
        return scenario
    key = "tasks"
    try:
        task_types = load_task_types(folder / script.tasks) if script.tasks else task_types
        key = "world_file"
        world = World.from_yaml(folder / script.world_file) if script.world_file else world
    except InputError as error:
        raise scenario.document.error((key,), str(error)) from None
    scenario = replace(scenario, task_types=task_types, world=None if script.world else world)
    steps = tuple(
        step.model_copy(update={"task": _typed(step.task, scenario, index)}) if step.task else step
        for index, step in enumerate(script.steps)
    )
    used = {order.type: task_types[order.type] for order in script.orders}
    return replace(scenario, script=script.model_copy(update={"steps": steps}), task_types=used)


def _typed(order: Order, scenario: Scenario, index: int) -> Order:
    def error(cause: str, *key: str) -> InputError:
        return scenario.document.error(("steps", index, "task", *key), cause)

    if order.type not in scenario.task_types:
        raise error(f"is no task type; {choices(order.type, scenario.task_types)}", "type")
    known, arguments = scenario.task_types[order.type].arguments, {}
    for name, values in order.arguments.items():
        if name not in known:
            raise error(
                f"is no argument of {order.type}; {choices(name, known)}", "arguments", name
            )
        try:
            arguments[name] = _values(values, known[name], scenario)
        except ValueError as cause:
            raise error(str(cause), "arguments", name) from None
    for name, argument in known.items():
        if name not in arguments and argument.default is None:
            raise error("is missing", "arguments", name)
    return order.model_copy(update={"arguments": arguments})


def _values(values: tuple[str, ...], argument: Argument, scenario: Scenario) -> tuple[str, ...]:
    if argument.type == "place":
        site = scenario.world or scenario.script.world
        places = list(site.places) if site else []
        for name in set(values or [""]).difference(places):
            raise ValueError(f"the world has no place {name!r}; {choices(name, places)}")
        return values
    count, needed = _NEEDED[argument.type]
    if len(values) != count:
        raise ValueError(f"must be {needed}")
    for text in values:
        expression.names(text, condition=False)
    return tuple(map(FormulaText, values))
