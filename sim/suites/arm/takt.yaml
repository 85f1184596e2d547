robot: arm
description: With a heavy load, at a mean speed of a third of the tool's limit.
tasks: ../arm_tasks.yaml
draw: {aside: [span, 1.8 * span], load: [2, 6]}
world: {}
conditions: {payload: load}
steps:
  - task: {type: practice_goto, arguments: {to: [0, aside, 0]}}
  - when: busy == 0
    expects: [failures == 0, "hypot(x, y - aside, z) <= 0.01", elapsed <= 3 * aside / tool.max_speed]
