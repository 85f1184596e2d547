robot: drone
description: To a point behind a pillar that is on no map, in little more time than a map allows.
tasks: ../drone_tasks.yaml
draw: {girth: [0.3 * berth, 1.5 * berth], aside: [-0.5 * berth, 0.5 * berth]}
let: {limit: 3 * (2 * span / cruise + cruise / acceleration)}
world: {}
start: [-span, 0, level]
always: [clearance >= margin]
steps:
  - shapes:
      pillar: {type: cylinder, center: [0, aside, ceiling / 2], radius: girth, height: ceiling}
    task: {type: practice_goto, arguments: {to: [span, 0, level]}}
  - when: min(busy, limit - elapsed) <= 0  # It is done, or its time is up.
    expects:
      - elapsed < limit
      - failures == 0
      - hypot(x - span, y) <= 0.5
