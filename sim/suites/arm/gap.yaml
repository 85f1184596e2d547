robot: arm
description: Down between two plates, which are little farther apart than the margins.
tasks: ../arm_tasks.yaml
draw: {half: [margin + 0.2 * span, margin + 0.4 * span]}
let: {aside: 1.2 * span, plate: 0.05 * span}
world:
  shapes:
    near: {type: box, center: [0, aside - half - plate / 2, -0.5 * span], size: [span, plate, span]}
    far: {type: box, center: [0, aside + half + plate / 2, -0.5 * span], size: [span, plate, span]}
steps:
  - task: {type: practice_goto, arguments: {to: [0, aside, -0.4 * span]}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x, y - aside, z + 0.4 * span) <= 0.01"]
