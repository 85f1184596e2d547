robot: drone
description: At full speed, a wall appears as near as the envelope promises to stop for.
tags: [collision, fast]
draw: {wait: [0, scan_period]}
always: [clearance >= margin]
steps:
  - command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
  - when: elapsed >= wait
    proves: [speed >= 0.95 * top_speed]
    let: {gap: sight + top_speed * scan_period}  # The next scan may be that late.
    shapes:
      wall: {type: box, center: [x + gap + 0.2, y, z], size: [0.4, 6 * gap, 6 * gap]}
  - when: [clearance <= berth, vx <= rest]
  - when: elapsed >= 1
