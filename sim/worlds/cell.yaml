# A table with an arm at the origin, a bin on its left, and a fixture in the way.
name: cell
ground: -0.75
start: [0.0, -0.3, 1.6, 0.0, 1.8416, 0.0]
shapes:
  table: {type: box, center: [0.25, 0.0, -0.025], size: [1.1, 1.5, 0.05]}
  stand: {type: box, center: [0.25, 0.0, -0.4], size: [0.7, 1.1, 0.7]}
  fixture: {type: box, center: [0.56, 0.0, 0.13], size: [0.24, 0.06, 0.26]}
  bin_near: {type: box, center: [0.2, 0.47, 0.03], size: [0.01, 0.45, 0.06]}
  bin_far: {type: box, center: [0.64, 0.47, 0.03], size: [0.01, 0.45, 0.06]}
  bin_right: {type: box, center: [0.42, 0.25, 0.03], size: [0.45, 0.01, 0.06]}
  bin_left: {type: box, center: [0.42, 0.69, 0.03], size: [0.45, 0.01, 0.06]}
parts:
  part: {type: box, center: [0.45, -0.4, 0.02], size: [0.06, 0.05, 0.04]}
