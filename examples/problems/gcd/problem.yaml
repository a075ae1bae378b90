name: Greatest common divisor
limits:
  memory: 64
