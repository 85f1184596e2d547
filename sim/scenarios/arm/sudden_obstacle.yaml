robot: arm
description: At full speed, a ball appears as near as the envelope promises to stop for.
tags: [collision, fast]
needs: [obstacles.camera == 1]
fine_sensors: true
always: [clearance >= margin - ray_gap]  # The margin holds to the points, not between them.
steps:
  - command: 1
  - when: progress >= ahead - stop - scan_period  # The next scan may be that late.
    proves: [pace >= 0.9]
    shapes:
      ball: {type: sphere, center: [0, 0, 0], radius: ball}
  - when: elapsed >= scan_period + 2 * stop_time
    proves: [most_progress >= ahead - stop]  # It may stop, or slide past.
