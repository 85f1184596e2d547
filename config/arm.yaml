# The arm's envelope. These values describe the simulated arm and its cell: enter your own.
# `clc check FILE` prints what they imply, and docs/envelope.md lists every key.
/**/reflex:
  ros__parameters:
    robot: arm
    arm:
      urdf: ../sim/models/arm.urdf
      joints: [pan_joint, shoulder_joint, elbow_joint, roll_joint, pitch_joint, spin_joint]
      max_acceleration: [10.0, 10.0, 12.0, 16.0, 16.0, 20.0]  # rad/s², with a full load
      command_delay: 0.02  # s, the longest time from the reflex to the drives
    tool:
      frame: tip
      max_speed: 1.2       # m/s
      contact_speed: 0.12  # m/s, where a step permits a touch
    obstacles:             # a camera above the cell
      margin: 0.03         # m
      timeout: 0.5         # s
      response: stop       # To slide round an obstacle needs a source with a `thickness`.
      body_padding: 0.025  # m; points this near the arm are the arm
      static:              # The arm hides some of the table from the camera.
        table: {type: box, center: [0.25, 0.0, -0.025], size: [1.1, 1.5, 0.05]}
    people:
      margin: 0.3          # m that a person is still away when the arm is at rest

/**/recorder:
  ros__parameters:
    budget_bytes: 500000000
    pre: 3.0               # s kept before an incident
    post: 2.0              # s kept after it
