robot: drone
description: Along a straight line in a strong wind, and never more than its own radius off it.
tasks: ../drone_tasks.yaml
draw: {gale: [5, 12]}
world: {name: heath}
start: [-span, 0, level]
conditions: {wind: gale}
steps:
  - task: {type: practice_goto, arguments: {to: [span, 0, level]}}
  - when: busy == 0
    expects: [failures == 0, "max(most_y, -least_y) <= radius", abs(x - span) <= 0.5]
