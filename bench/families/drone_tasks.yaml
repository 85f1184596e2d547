task_types:
  climb: {risk: low, steps: [{takeoff: {height: 3.0}}]}
  lift:
    risk: low
    arguments: {top: {type: number, unit: m}}
    steps: [{goto: {to: $start, height: $top}}, {goto: {to: $start}}]
  ferry:
    risk: low
    arguments: {to: {type: point, unit: m}}
    steps: [{goto: {to: $to}}, {goto: {to: $start}}]
  watch:
    risk: low
    arguments: {seconds: {type: number, unit: s}}
    steps: [{goto: {to: [1, 0, 3]}}, {wait: {seconds: $seconds}}, {goto: {to: $start}}]
  ring:
    risk: low
    arguments: {standoff: {type: number, unit: m}}
    steps: [{orbit: {around: [2, 0, 0], standoff: $standoff}}, {goto: {to: $start}}]
  drop_off:
    risk: low
    arguments: {to: {type: point, unit: m}}
    steps: [{goto: {to: $to}}, land, {takeoff: {height: 1.5}}, {goto: {to: $start}}]
  slalom:
    risk: low
    arguments: {size: {type: number}}
    steps:
      - follow: {path: [[1, 1, 0], [2, -1, 0], [3, 1, 0], [4, 0, 0]], scale: $size}
      - goto: {to: $start}
  stairs:
    risk: low
    arguments: {size: {type: number}}
    steps:
      - follow: {path: [[1, 0, 0.2], [1.2, 0, 1], [2, 0, 1.2], [2.2, 0, 2]], scale: $size}
      - goto: {to: $start}
  dash:
    risk: low
    arguments: {to: {type: point, unit: m}}
    steps: [{goto: {to: $to, heading: keep}}, {goto: {to: $start, heading: keep}}]
  corner:
    risk: low
    arguments: {size: {type: number}}
    steps:
      - follow: {path: [[2, 0, 0], [3, 1, 0], [3, 3, 0]], scale: $size}
      - goto: {to: $start}
