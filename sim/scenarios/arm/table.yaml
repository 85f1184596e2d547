robot: arm
description: Full speed at the envelope's static shapes, or else at a table that only the camera sees.
tags: [collision]
stage: table
fine_sensors: true
always: [clearance >= margin - unmapped * ray_gap]
steps:
  - command: 1
  - when: elapsed >= ahead + 2 * stop_time + 1
    proves: [most_pace >= 0.5, most_progress >= ahead - stop]  # It may stop, or slide past.
