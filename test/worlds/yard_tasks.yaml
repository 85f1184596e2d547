task_types:
  deliver:
    description: Fly to a spot behind the hall, wait there, sweep it, and come back.
    risk: low
    arguments:
      spot: {type: point, unit: m}
      dwell: {type: number, unit: s, default: 1.0}
    steps:
      - takeoff: {height: 2.5}
      - goto: {to: $spot}
      - wait: {seconds: $dwell}
      - follow: {path: [[1, 1, 0], [2, 0, 0.3], [1, -1, 0]], speed: 1.2, heading: 0.0}
      - goto: {to: home, height: 2.5, heading: {face: $spot}}
      - land
    postconditions:
      - near: {to: home, within: 0.6}
      - landed
