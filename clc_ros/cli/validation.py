"""Commands that try an envelope against a simulator."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_workers
from clc_ros.cli.options import (
    ConfigOption,
    Engine,
    JobsOption,
    JsonOption,
    SchedulerOption,
    WorldOption,
    valued,
)
from clc_ros.cli.output import print_json, print_table, showing_progress
from clc_ros.core import paths
from clc_ros.core.text import write_text

if TYPE_CHECKING:
    from clc_ros.tuning.validation.harness import Nodes

commands = typer.Typer()


@commands.command()
def validate(
    config: Annotated[Path, typer.Option(metavar="FILE", help="The envelope to test.")],
    scenarios: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SCENARIO]...",
            help="Names, tags, files or folders. By default `all`: those that are shipped.",
            show_default=False,
        ),
    ] = None,
    sim: Annotated[Engine, typer.Option(help="The embedded one is quicker.")] = Engine.gazebo,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="Runs of each scenario.")] = 1,
    vehicle: Annotated[
        Path | None,
        valued("FILE", "Build the robot from this envelope instead."),
    ] = None,
    bypass: Annotated[
        bool, typer.Option("--bypass", help="Leave the reflex out, to see the scenarios fail.")
    ] = False,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="For the reports, and the runs to resume from.")
    ] = Path("validation"),
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    json: JsonOption = False,
) -> None:
    """Run scenarios against an envelope, on a simulated robot that is built from it."""
    from clc_ros.report.campaign import campaign_page
    from clc_ros.sim import scenario
    from clc_ros.tuning.validation import campaign
    from clc_ros.tuning.validation.junit import junit
    from clc_ros.tuning.validation.subjects import load_subject

    subject = load_subject(config, vehicle, sim.value, bypass)
    chosen = scenario.find(subject.robot, scenarios or ())
    output = output.absolute()
    report, xml = output / "report.html", output / "junit.xml"
    with showing_progress() as progress, open_workers(jobs, scheduler, progress) as workers:
        # An earlier campaign's reports must not pass for those of one that is interrupted.
        stale = (report, xml)
        done = campaign.run(subject, chosen, range(seeds), output, ros_nodes(), workers, stale)
    setting = {"config": config, "vehicle": vehicle or config, "sim": sim.value, "bypass": bypass}
    write_text(report, campaign_page(done, subject.describe(), setting))
    write_text(xml, junit(done, f"clc.{subject.robot}.{sim.value}"))

    if json:
        runs = [each.model_dump(exclude={"trace"}) for each in done.outcomes]
        totals = {"ok": done.ok, "counts": done.counts, "resumed": done.resumed}
        print_json(totals | setting | {"report": report, "junit": xml, "runs": runs})
    else:
        rows = [(each.scenario, each.seed, each.verdict, each.reason) for each in done.outcomes]
        print_table(("scenario", "seed", "verdict", "reason"), rows, "")
        counts = ", ".join(f"{count} {verdict}" for verdict, count in done.counts.items())
        resumed = f" ({done.resumed} kept from before)" if done.resumed else ""
        print(f"\n{counts}{resumed}\nReport: {report}\nJUnit:  {xml}")
    raise typer.Exit(0 if done.ok else 1)


@commands.command()
def world(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="The SDF file to write.")],
    config: ConfigOption = None,
    world: WorldOption = None,
) -> None:
    """Write the simulated robot and its world for a Gazebo of your own, at real time."""
    from clc_ros.sim.export import export_world

    export_world(config or paths.DRONE_CONFIG, world, output)
    print(f"Wrote {output}")


def ros_nodes() -> "Nodes | None":
    """ROS is imported only in the runs that need it."""
    return _start_nodes if all(map(importlib.util.find_spec, ("rclpy", "_clc_loop"))) else None


def _start_nodes(envelope: Any, faults: Any) -> Any:
    return importlib.import_module(f"clc_ros.nodes.trial_{envelope.robot}").LOOP(envelope, faults)
