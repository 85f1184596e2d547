robot: drone
description: To a point in the open, too urgently for any planner.
tasks: ../drone_tasks.yaml
draw: {away: [0.5 * span, span], aside: [-0.5 * span, 0.5 * span]}
world: {name: meadow}
start: [0, 0, level]
steps:
  - task: {type: practice_goto, arguments: {to: [away, aside, level]}, latency: L3}
  - when: busy == 0
    expects:
      - failures == 0
      - interventions == 0
      - hypot(x - away, y - aside) <= 0.5
      - elapsed <= 3 * (span / cruise + cruise / acceleration)
