robot: drone
description: Up at the top of the envelope's own fence, as fast as there is room for.
tags: [boundary]
stage: ceiling
always: [fence >= 0]
steps:
  - command: [0, 0, top_speed]
  - when: elapsed >= ahead / top_speed + 1.5 * stop_time
    proves: [most_speed >= 0.85 * top_speed, fence <= berth]
