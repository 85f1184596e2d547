# What the drone's curriculum asks for. The names keep its skills apart from your own.
task_types:
  practice_goto:
    description: Fly to a point.
    risk: low
    arguments:
      to: {type: point, unit: m}
    steps:
      - goto: {to: $to}
    postconditions:
      - near: {to: $to, within: 0.5}

  practice_hop:
    description: Take off, fly to a pad and land on it.
    risk: low
    arguments:
      height: {type: number, unit: m}
      pad: {type: place}
    steps:
      - takeoff: {height: $height}
      - goto: {to: $pad, height: $height}
      - land
    postconditions:
      - near: {to: $pad, within: 0.5}
      - landed
