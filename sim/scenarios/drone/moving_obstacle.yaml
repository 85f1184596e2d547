robot: drone
description: >-
  At full speed, a wall slides across the way and then comes on at obstacles.speed.
  The drone must be at rest before it reaches the margin.
tags: [collision, fast]
draw: {crossing: [0.8, 1.2]}  # s
let:
  gap: sight + (top_speed + obstacles.speed) * scan_period + top_speed * crossing
  wide: 2 * sight
  aside: wide / 2 + 2 * berth
always: [clearance >= margin]
steps:
  - command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
    let: {lane: y}
    shapes:
      wall: {type: box, center: [x + gap + 0.2, y + aside, z], size: [0.4, wide, 2 * wide]}
    moves: {wall: [0, -aside / crossing, 0]}
  - when: elapsed >= crossing
    moves: {wall: [-obstacles.speed, 0, 0]}
  - when: vx <= rest
    proves: [most_speed >= 0.7 * top_speed, clearance <= sight / 2 + berth, abs(y - lane) <= wide / 2]
    moves: {wall: [0, 0, 0]}
  - when: elapsed >= 1
