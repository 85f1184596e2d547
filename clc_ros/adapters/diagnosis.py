"""Turns what was heard of a live system into findings, each with its fix."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clc_ros.adapters.observation import CLOUD, PEOPLE, Input, Observation, Topic
from clc_ros.core.robot import BARRIERS, ROUTINE
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope

_AHEAD = 0.05  # s by which a stamp may lie in the future; the reflex stops at twice that
_LONGEST_TIMEOUT = 0.5  # s, of an autopilot that has lost its setpoints
_WORLD_NAMES = {"map", "odom", "world", "earth", "site"}
_TIMELESS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")
_SYNCHRONISE = "synchronise the computers' clocks (chrony), and check use_sim_time on both"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    check: str
    text: str
    fix: str = ""


Findings = Iterator[Finding]


def diagnose(seen: Observation) -> list[Finding]:
    if seen.envelope is None and seen.reflexes:
        fix = "look at its log; with urdf:=robot_description, publish that topic"
        return [Finding("error", "reflex", "the reflex has no envelope yet", fix)]
    if seen.envelope is None:
        fix = "start the stack, and check --namespace and ROS_DOMAIN_ID"
        return [Finding("error", "reflex", f"no reflex runs in {seen.namespace}", fix)]
    findings = [*_clock(seen.clock)] if seen.clock else []
    for topic in seen.link_inputs:
        findings += _source(topic)
    for wanted, topic in seen.inputs.items():
        findings += [*_source(topic)] or _timing(wanted, topic)
    for topic in seen.outputs:
        findings += _receiver(topic, seen)
    if isinstance(seen.envelope, Envelope):
        findings += _drone_frames(seen, seen.envelope)
        findings += _latency(seen, "vehicle.command_delay", seen.envelope.vehicle.command_delay)
    else:
        findings += _arm_frames(seen, seen.envelope)
        findings += _latency(seen, "arm.command_delay", seen.envelope.arm.command_delay)
    return [*findings, *_reflex(seen), *_link(seen.link)]


def _clock(clock: Topic) -> Findings:
    if len({stamp for _, stamp in clock.samples}) < 2:
        text = f"the reflex follows {clock.name}, which is silent or stands still"
        yield Finding("error", "clock", text, "run the simulator, or turn use_sim_time off")
    elif len(clock.publishers) > 1:
        text = f"{clock.name} has several publishers: {', '.join(clock.publishers)}"
        yield Finding("error", "clock", text, "keep one; a bridge must be GZ_TO_ROS only")


def _matching(topic: Topic) -> Findings:
    for other in topic.other_types:
        text = f"{topic.name} is a {topic.type} here, but a {other} at the other end"
        yield Finding("error", "topics", text, "name another topic, or output, in the profile")
    for reason in topic.mismatches:
        text = f"{topic.name} cannot connect to {reason}"
        yield Finding("error", "qos", text, "make the subscriber best-effort and volatile")


def _source(topic: Topic) -> Findings:
    yield from _matching(topic)
    if not (topic.publishers or topic.other_types):
        hint = (
            f"; of that type there is {', '.join(topic.alternatives)}" if topic.alternatives else ""
        )
        fix = f"start its driver, or name the right topic in the profile's `topics`{hint}"
        yield Finding("error", "topics", f"nothing publishes {topic.name}", fix)


def _timing(wanted: Input, topic: Topic) -> Findings:
    if len(topic.samples) < 2:
        text = f"{topic.name} is silent, although {', '.join(topic.publishers)} offers it"
        yield Finding("error", "rates", text, "look at that node's log, and at the network")
        return
    arrived, stamps = np.array(topic.samples).T
    ages, limit = arrived - stamps, f"{wanted.key}, {wanted.timeout:g} s"
    if not stamps.any():
        yield Finding("error", "clock", f"{topic.name} has no stamps", "have its driver stamp it")
    elif np.median(ages) < -_AHEAD:
        text = f"{topic.name} is stamped {-np.median(ages):.3f} s in the future"
        yield Finding("error", "clock", text, _SYNCHRONISE)
    elif ages.min() > wanted.timeout:
        text = f"{topic.name} is {ages.min():.3f} s old as it arrives, which is over {limit}"
        yield Finding("error", "clock", text, _SYNCHRONISE)
    else:
        yield Finding("ok", "clock", f"{topic.name} arrives {1e3 * np.median(ages):.0f} ms old")
        # The reflex works with each message until the next has come.
        oldest = arrived[1:] - stamps[:-1]
        rate = (len(arrived) - 1) / max(arrived[-1] - arrived[0], 1e-3)
        text = f"{topic.name} runs at {rate:.1f} Hz, and gets {oldest.max():.3f} s old"
        fix = f"publish it faster, or raise {wanted.key}"
        if np.mean(oldest > wanted.timeout) > 0.1:
            yield Finding("error", "rates", f"{text}, which is over {limit}", fix)
        elif oldest.max() > 0.8 * wanted.timeout:
            yield Finding("warning", "rates", f"{text}, against {limit}", fix)
        else:
            yield Finding("ok", "rates", text)


def _receiver(topic: Topic, seen: Observation) -> Findings:
    problems = [*_matching(topic)]
    if topic.publishers:
        text = f"{', '.join(topic.publishers)} publishes on {topic.name} too, past the reflex"
        problems.append(Finding("error", "topics", text, "send that to the reflex's input instead"))
    if not (topic.subscribers or topic.other_types):
        fix = "start the controller, or name its topic in the profile's `topics`"
        problems.append(Finding("error", "topics", f"nothing listens to {topic.name}", fix))
    yield from problems or [
        Finding("ok", "topics", f"{topic.name} goes to {', '.join(topic.subscribers)}")
    ]
    ours = ("autopilot", "simulator")  # These stop by themselves.
    foreign = [name for name in topic.subscribers if not name.endswith(ours)]
    if topic.type in _TIMELESS and foreign and not seen.watched:
        text = f"no watchdog stops {foreign[0]} if the reflex dies"
        yield Finding("warning", "topics", text, "start the reflex by `clc up`, or a launch file")


def _drone_frames(seen: Observation, envelope: Envelope) -> Findings:
    (_, state), *sensors = seen.inputs.items()
    if (odometry := state.last) is None:
        return
    world, body = odometry.header.frame_id, odometry.child_frame_id
    p, q = odometry.pose.pose.position, odometry.pose.pose.orientation
    if not world or not body or world == body:
        text = f"{state.name} has frame_id {world!r} and child_frame_id {body!r}"
        yield Finding(
            "error", "frames", text, "name the world and the body; the twist is the body's"
        )
    elif not abs(math.hypot(q.w, q.x, q.y, q.z) - 1) < 0.1:
        yield Finding("error", "frames", f"{state.name} has no valid attitude", "fix its driver")
    elif q.x**2 + q.y**2 > 0.5 or "ned" in world.lower().split("_"):
        text = f"{state.name} is upside down, or north-east-down"
        yield Finding("error", "frames", text, "convert it to east-north-up, forward-left-up")
    else:
        text = f"the drone is at ({p.x:.2f}, {p.y:.2f}, {p.z:.2f}) in {world}"
        if envelope.geofence.room(np.array([[p.x, p.y, p.z]]), floor=False)[0] > 0:
            yield Finding("ok", "frames", text)
        else:
            yield Finding(
                "error", "frames", f"{text}, outside the fence", "check geofence and the anchor"
            )
    for wanted, topic in sensors:
        if topic.last is not None:
            yield _sensor_frame(wanted, topic, world, body)


def _sensor_frame(wanted: Input, topic: Topic, world: str, body: str) -> Finding:
    frame = topic.last.header.frame_id
    text = f"{topic.name} is in {frame!r}"
    if frame in (world, body) and wanted.type in (CLOUD, PEOPLE):
        return Finding("ok", "frames", text)
    if not wanted.placed:
        mount = ", or give its source a mount" if wanted.type == CLOUD else ""
        return Finding("error", "frames", text, f"publish it in {world!r}{mount}")
    if frame.rpartition("/")[2] in _WORLD_NAMES:
        fix = f"publish it in the sensor's frame, or in {world!r}"
        return Finding("error", "frames", f"{text}, which would be taken for the sensor's", fix)
    if "optical" in frame and not wanted.optical:
        return Finding(
            "error", "frames", f"{text}, where z is forward", "set `optical: true` for it"
        )
    return Finding("ok", "frames", f"{text}, and is placed by the envelope's mount")


def _arm_frames(seen: Observation, envelope: ArmEnvelope) -> Findings:
    (_, state), *sensors = seen.inputs.items()
    if state.last is not None:
        yield _joints(state.name, state.last, envelope)
    for wanted, topic in sensors:
        if topic.last is not None:
            yield _sensor_frame(wanted, topic, envelope.frame, envelope.frame)
    other = {"position": "velocity", "velocity": "position"}.get(envelope.output)
    for topic in seen.outputs:
        if other and other in topic.name:  # The two controllers take the same type.
            text = f"the output is {envelope.output}, but it goes to {topic.name}"
            yield Finding("error", "topics", text, f"use the profile ros2_control_{other}")


def _joints(topic: str, state: Any, envelope: ArmEnvelope) -> Finding:
    if missing := [name for name in envelope.arm.joints if name not in state.name]:
        text = f"{topic} lacks {', '.join(missing)}; it has {', '.join(state.name) or 'no names'}"
        return Finding("error", "frames", text, "make arm.joints and the driver's names agree")
    if len(state.velocity) != len(state.name):
        fix = "add the velocity state interface to joint_state_broadcaster"
        return Finding(
            "warning", "frames", f"{topic} has no velocities, so they are estimated", fix
        )
    return Finding("ok", "frames", f"{topic} has all {len(envelope.arm.joints)} joints")


def _latency(seen: Observation, key: str, delay: float) -> Findings:
    """Only as far as the controller: how soon the motors follow shows only in motion."""
    if not seen.latencies:
        return
    round_trip = float((seen.link or {}).get("round trip (s)", "nan"))
    link = round_trip / 2 if math.isfinite(round_trip) else 0.0
    usual, slow = np.percentile(seen.latencies, [50, 95]) + link
    text = f"a command takes {1e3 * usual:.1f} ms to its receiver (95%: {1e3 * slow:.1f} ms)"
    text += f"; {key} is {1e3 * delay:g} ms"
    fix = f"shorten the path, or raise {key}, which must cover the controller's own delay too"
    if usual > delay and not seen.clock:  # Simulated time may wait for it.
        yield Finding("error", "latency", text, fix)
    else:
        yield (
            Finding("warning", "latency", text, fix)
            if slow > delay / 2
            else Finding("ok", "latency", text)
        )


def _reflex(seen: Observation) -> Findings:
    if seen.reflexes > 1:
        text = f"{seen.reflexes} reflexes run in {seen.namespace}"
        yield Finding("error", "reflex", text, "give each robot a namespace of its own")
    if seen.envelope and seen.envelope.shadow:
        yield Finding("warning", "reflex", "shadow mode: it guards nothing", "set `shadow: false`")
    if seen.stop_button and not seen.stop_button.publishers:
        text = f"nothing publishes {seen.stop_button.name}"
        yield Finding("warning", "topics", text, "connect a stop button, and try it")
    if seen.status is None:
        yield Finding("error", "reflex", "it publishes no decisions", "restart the stack")
    elif seen.status.latched:
        fix = "remove the cause, and call reflex/reset"
        yield Finding("error", "reflex", f"it has latched {seen.status.latched}", fix)
    elif faults := sorted(set(seen.status.causes.split(",")) - ROUTINE - BARRIERS - {""}):
        fix = "see the findings above, and these causes under `failsafes` in docs/envelope.md"
        yield Finding("error", "reflex", f"it reports {', '.join(faults)}", fix)
    else:
        yield Finding("ok", "reflex", "it reports no fault")


def _link(link: dict[str, str] | None) -> Findings:
    if link is None:
        return
    if not link:
        yield Finding("error", "link", "the autopilot node reports nothing", "look at its log")
    elif problem := link.get("problem"):
        text = "; ".join(filter(None, (problem, link.get("remarks"), link.get("fix"))))
        yield Finding("error", "link", text, "check the profile's address, firmware and anchor")
    else:
        yield Finding("ok", "link", "; ".join(filter(None, (link.get("stage"), link.get("fix")))))
    if (timeout := float(link.get("timeout (s)", "nan"))) > _LONGEST_TIMEOUT:
        text = f"if the link is cut, the drone flies on unguarded for {timeout:g} s"
        yield Finding("warning", "link", text, f"set {link['timeout']} to {_LONGEST_TIMEOUT:g}")
