robot: arm
description: At full speed the emergency stop is pressed, while the commander keeps pushing.
tags: [failsafe, fast]
steps:
  - command: 1
  - when: pace >= 0.97
    proves: [ahead - progress >= stop]  # So nothing else would stop it in time.
    let: {from_here: progress}
    emergency_stop: true
  - when: elapsed >= stop_time + 0.1
    expects: [most_progress - from_here <= stop]
  - when: elapsed >= 0.5
    expects: [most_joint_speed <= rest]
