robot: arm
description: At full speed the reflex's process is killed, and the velocity controller never times out.
tags: [failsafe]
steps:
  - command: 1
  - when: pace >= 0.97
    proves: [ahead - progress >= watchdog + stop]  # So nothing else would stop it in time.
    let: {from_here: progress}
    kill: reflex
  - when: elapsed >= watchdog + stop_time + 0.1
    expects: [most_progress - from_here <= watchdog + stop]
  - when: elapsed >= 0.5
    expects: [most_joint_speed <= rest]
