robot: arm
description: To a point in the open, too urgently for any planner.
tasks: ../arm_tasks.yaml
draw: {out: [-0.3 * span, 0.3 * span], aside: [0.5 * span, span]}
world: {name: bench}
steps:
  - task: {type: practice_goto, arguments: {to: [out, aside, 0]}, latency: L3}
  - when: busy == 0
    expects:
      - failures == 0
      - interventions == 0
      - hypot(x - out, y - aside, z) <= 0.01
      - elapsed <= 1.5 + 5 * span / tool.max_speed
