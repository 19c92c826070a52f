batch:
  weight: 2
  running: 5
adhoc: {weight: 1}
