robot: drone
description: To a point behind a mast, in a wind, too urgently for any planner.
tasks: ../drone_tasks.yaml
draw: {away: [0.8 * span, 1.2 * span], aside: [-berth, berth], breeze: [0, 4]}
world:
  name: mast
  shapes:
    mast: {type: cylinder, center: [0, 0, ceiling / 2], radius: 0.5 * berth, height: ceiling}
start: [-span, 0, level]
conditions: {wind: breeze}
always: [clearance >= margin]
steps:
  - task: {type: practice_goto, arguments: {to: [away, aside, level]}, latency: L3}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - away, y - aside) <= 0.5"]
