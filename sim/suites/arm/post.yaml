robot: arm
description: To a point behind a post, whose height and place are new each time.
tasks: ../arm_tasks.yaml
draw: {top: [0, 0.3 * span], out: [-0.1 * span, 0.1 * span], aside: [1.4 * span, 1.6 * span]}
world:
  shapes:
    post: {type: cylinder, center: [out, 0.75 * span, top - span / 2], radius: 0.1 * span, height: span}
steps:
  - task: {type: practice_goto, arguments: {to: [0, aside, 0]}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x, y - aside, z) <= 0.01"]
