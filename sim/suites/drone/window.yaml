robot: drone
description: Through the only opening in a wall, which is little wider than the margins.
tasks: ../drone_tasks.yaml
draw: {half: [1.3 * berth, 2.2 * berth], aside: [-0.5 * span, 0.5 * span]}
let: {wide: 4 * room, sill: level - half, lintel: level + half}
world:
  shapes:
    left: {type: box, center: [0, aside + half + wide / 2, ceiling], size: [0.2, wide, 2 * ceiling]}
    right: {type: box, center: [0, aside - half - wide / 2, ceiling], size: [0.2, wide, 2 * ceiling]}
    below: {type: box, center: [0, aside, sill - ceiling], size: [0.2, 2 * half, 2 * ceiling]}
    above: {type: box, center: [0, aside, lintel + ceiling], size: [0.2, 2 * half, 2 * ceiling]}
start: [-span, 0, level]
always: [clearance >= margin]
steps:
  - task: {type: practice_goto, arguments: {to: [span, 0, level]}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - span, y) <= 0.5"]
