robot: drone
description: To a point behind a pillar, whose size and place are new each time.
tasks: ../drone_tasks.yaml
draw: {girth: [0.3 * berth, berth], aside: [-berth, berth], across: [-berth, berth]}
world:
  shapes:
    pillar: {type: cylinder, center: [0, aside, ceiling / 2], radius: girth, height: ceiling}
start: [-span, 0, level]
always: [clearance >= margin]
steps:
  - task: {type: practice_goto, arguments: {to: [span, across, level]}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - span, y - across) <= 0.5"]
