# The drone's envelope. These values describe the simulated quadrotor: measure your own.
# `clc check FILE` prints what they imply, and docs/reference.md lists every key.
/**/reflex:
  ros__parameters:
    robot: drone
    vehicle:
      radius: 0.3          # m, propellers included
      max_speed: 5.0       # m/s
      braking: 3.0         # m/s², the least that it manages: full load, low battery, tail wind
      response_time: 0.45  # s, the longest lag with which it tracks a velocity
      command_delay: 0.1   # s, the longest time from the reflex to the motors
    geofence:              # for the drone's centre, in the odometry's frame
      min: [-20.0, -20.0, 0.5]
      max: [20.0, 20.0, 10.0]
    obstacles:             # a sensor that sees all round
      margin: 0.2          # m
      range: 20.0          # m
      timeout: 0.5         # s

/**/recorder:
  ros__parameters:
    budget_bytes: 500000000
    pre: 3.0               # s kept before an incident
    post: 2.0              # s kept after it
