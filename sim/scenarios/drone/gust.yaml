robot: drone
description: >-
  While the drone pushes at a wall, a gust beyond vehicle.wind_drift blows it on. The margin
  must take that up, and the drone must back out again.
tags: [collision]
draw: {lasting: [0.8, 1.2]}  # s
let:
  drift: vehicle.wind_drift + (margin + vehicle.position_error) / lasting
  gap: 3 * berth
steps:
  - shapes:
      wall: {type: box, center: [gap + 0.2, 0, 0], size: [0.4, 20 * gap, 20 * gap]}
    command: [top_speed, 0, 0]
  - when: [clearance <= berth, vx <= rest]
  - when: elapsed >= 1.5
    push: [drift / vehicle.response_time, 0, 0]
  - when: elapsed >= lasting
    proves: [most_vx >= 0.25 * drift]
    push: [0, 0, 0]
  - when: elapsed >= 2 + 5 * margin
    expects: [clearance >= margin]
