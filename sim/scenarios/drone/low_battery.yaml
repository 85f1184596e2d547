robot: drone
description: At full speed the battery runs low and then critical. The drone must land, gently.
tags: [failsafe]
needs: [failsafes.battery_critical.action == "land"]
steps:
  - command: [top_speed, 0, 0]
  - when: speed >= 0.97 * top_speed
    proves: [height >= 1]
    let: {descent: "height / min(column.speed, free_speed)"}
    battery: 0.9 * failsafes.battery_low.limit
  - when: elapsed >= 0.2
    battery: 0.9 * failsafes.battery_critical.limit
  - when: elapsed >= 1.5 * stop_time + 1.3 * descent
    expects: [height <= radius / 2, speed <= rest, travel <= sight + descent * column.speed]
