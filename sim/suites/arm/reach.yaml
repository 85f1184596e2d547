robot: arm
description: To a point nearby, with a load.
tasks: ../arm_tasks.yaml
draw: {out: [-0.3 * span, 0.3 * span], aside: [-span, span], up: [0, 0.5 * span], load: [0, 1]}
world: {}
conditions: {payload: load}
steps:
  - task: {type: practice_goto, arguments: {to: [out, aside, up]}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - out, y - aside, z - up) <= 0.01"]
