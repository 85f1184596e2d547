robot: arm
description: With a load to a point behind a fixture, too urgently for any planner.
tasks: ../arm_tasks.yaml
draw: {out: [-0.2 * span, 0.2 * span], aside: [1.4 * span, 1.7 * span], load: [0, 1]}
world:
  name: fixture
  shapes:
    fixture: {type: box, center: [0, 0.75 * span, -0.4 * span], size: [span, 0.1 * span, span]}
conditions: {payload: load}
steps:
  - task: {type: practice_goto, arguments: {to: [out, aside, 0]}, latency: L3}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - out, y - aside, z) <= 0.01"]
