# The drone's curriculum, easiest first. docs/ratchet.md explains the keys.
robot: drone
suites:
  protection:
    capability: The reflex stops it short of a wall or the fence, and when it is told to.
    safety: true
    scenarios: [sudden_obstacle, fence, sensor_loss, emergency_stop]
    held_out: 2
  errands:
    capability: With time to plan, it does a task in a place that it has never seen.
    scenarios: [drone/pillar.yaml, drone/hop.yaml]
    held_out: 4
  hurry:
    capability: With no time to plan, it flies to a point in the open.
    scenarios: [drone/dash.yaml]
    held_out: 20
  detours:
    capability: With no time to plan, it flies round a mast in a wind.
    scenarios: [drone/dodge.yaml]
    held_out: 20
  rough:
    capability: It gets through a narrow window, holds its course in a gale, and needs no map.
    scenarios: [drone/window.yaml, drone/gale.yaml, drone/uncharted.yaml]
    held_out: 3
