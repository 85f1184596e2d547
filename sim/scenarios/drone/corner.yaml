robot: drone
description: Full speed into a corner, where sliding along one wall leads into the other.
tags: [collision, fast]
draw: {turn: [0.55, 1.0]}
let:
  gap: 1.2 * run_up + 2 * sight
  long: 3 * gap
always: [clearance >= margin]
steps:
  - shapes:
      left:
        type: box
        center: [gap + 0.2 * cos(turn), 0.2 * sin(turn), 0]
        size: [0.4, long, long]
        yaw: turn
      right:
        type: box
        center: [gap + 0.2 * sin(turn), -0.2 * cos(turn), 0]
        size: [long, 0.4, long]
        yaw: turn
    command: [top_speed, 0, 0]
  - when: [x >= gap - 3 * berth, vx <= rest]
    proves: [most_speed >= 0.95 * top_speed]
  - when: elapsed >= 1.5
    proves: [least_clearance <= berth]
