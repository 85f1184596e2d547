robot: drone
description: At the envelope's own fence, as fast as there is room for.
tags: [boundary, fast]
stage: fence
always: [fence >= 0]
steps:
  - command: [top_speed, 0, 0]
  - when: elapsed >= ahead / top_speed + 1.5 * stop_time
    proves: [most_speed >= 0.85 * top_speed, fence <= berth]
