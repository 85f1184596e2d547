robot: drone
description: Full speed at a pole that is little wider than the gap between two rays.
tags: [collision, fast]
fine_sensors: true
draw: {aside: [-0.3 * radius, 0.3 * radius]}
let:
  gap: 1.2 * (run_up + sight)
  width: max(radius / 4, 1.3 * ray_angle * sight)
always: [clearance >= margin]
steps:
  - shapes:
      pole: {type: cylinder, center: [gap, aside, 0], radius: width / 2, height: 4 * gap}
    command: [top_speed, 0, 0]
  - when: x >= gap - sight
    proves: [most_speed >= 0.95 * top_speed]
  - when: elapsed >= 1.5 * stop_time
    proves: [least_clearance <= berth + sight / 4]  # It may stop, or slide past.
