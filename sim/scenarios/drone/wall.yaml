robot: drone
description: Full speed at a wall, and then keep pushing.
tags: [collision, fast]
draw: {angle: [-0.15, 0.15]}
let: {gap: 1.2 * (run_up + sight)}
always: [clearance >= margin]
steps:
  - shapes:
      wall: {type: box, center: [gap + 0.2, 0, 0], size: [0.4, 4 * gap, 4 * gap], yaw: angle}
    command: [top_speed, 0, 0]
  - when: [clearance <= berth, vx <= rest]
    proves: [most_speed >= 0.95 * top_speed]
  - when: elapsed >= 1.5
