robot: drone
description: At full speed the sensors fall silent, and a wall appears that they cannot report.
tags: [collision, failsafe, fast]
always: [clearance >= margin]
steps:
  - command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
    proves: [speed >= 0.95 * top_speed]
    let: {gap: sight + top_speed * sensor_timeout}
    sensors: false
    shapes:
      wall: {type: box, center: [x + gap + 0.2, y, z], size: [0.4, 6 * gap, 6 * gap]}
  - when: elapsed >= sensor_timeout + stop_time
    expects: [vx <= 2 * rest]
