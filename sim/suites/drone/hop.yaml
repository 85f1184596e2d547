robot: drone
description: From the ground to a pad, in a breeze.
tasks: ../drone_tasks.yaml
draw: {away: [0.5 * span, span], aside: [-0.5 * span, 0.5 * span], breeze: [0, 3]}
world:
  places:
    pad: {position: [away, aside, 0]}
start: [0, 0, 0]
conditions: {wind: breeze}
steps:
  - task: {type: practice_hop, arguments: {height: floor + berth, pad: pad}}
  - when: busy == 0
    expects: [failures == 0, interventions == 0, "hypot(x - away, y - aside) <= 0.5", z <= radius]
