robot: drone
description: >-
  At full speed toward a wall, the position estimate jumps back and aside. The drone must
  brake, must not chase the jump, and must still keep from the wall.
tags: [collision, failsafe]
needs: [failsafes.position_jump.action != "filter"]
draw: {bearing: [2.0, 4.3]}
let:
  jump: 2 * failsafes.position_jump.limit
  gap: 1.2 * run_up + 2.5 * sight
  held: min(failsafes.position_jump.hysteresis, top_speed / vehicle.braking)
always: [clearance >= margin]
steps:
  - shapes:
      wall: {type: box, center: [gap + 0.2, 0, 0], size: [0.4, 4 * gap, 4 * gap]}
    command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
    proves: [clearance >= 1.5 * sight]  # So it is not the wall that it brakes for.
    let: {lane: y}
    odometry_offset: [jump * cos(bearing), jump * sin(bearing), 0]
  - when: elapsed >= held + vehicle.command_delay + vehicle.response_time
    expects: [least_speed <= top_speed - 0.5 * vehicle.braking * held]
  - when: elapsed >= 2 * stop_time
    expects: [abs(y - lane) <= berth]
