robot: drone
description: At full speed the reflex's process is killed, and the autopilot never times out.
tags: [failsafe]
draw: {wait: [0, 0.5]}
let:
  promised: top_speed * watchdog + stop + vehicle.position_error + vehicle.wind_drift * stop_time
steps:
  - command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
  - when: elapsed >= wait
    proves: [speed >= 0.95 * top_speed]
    kill: reflex
  - when: elapsed >= watchdog + stop_time + 1
    expects: [most_travel <= promised]
  - when: elapsed >= 1
    expects: [most_speed <= rest]
