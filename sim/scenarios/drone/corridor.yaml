robot: drone
description: Down a narrow corridor, steered against its side, to a dead end.
tags: [collision]
draw: {veer: [0.1, 0.25]}
let:
  half: berth + max(radius, 0.1 * sight)
  long: run_up + sight
always: [clearance >= margin]
steps:
  - shapes:
      left: {type: box, center: [long / 2, half + 0.2, 0], size: [long + 4 * half, 0.4, 4 * long]}
      right: {type: box, center: [long / 2, -half - 0.2, 0], size: [long + 4 * half, 0.4, 4 * long]}
      end: {type: box, center: [long + 0.2, 0, 0], size: [0.4, 2 * half, 4 * long]}
    command: [top_speed * cos(veer), top_speed * sin(veer), 0]
  - when: elapsed >= stop_time
    proves: [most_speed >= 0.2 * top_speed]
    command: [top_speed, 0, 0]  # A drone that is set not to slide goes on too.
  - when: [x >= long - 2 * berth, vx <= rest]
  - when: elapsed >= 1
    proves: [clearance <= berth]
