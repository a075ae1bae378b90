checker: { tolerance: 1e-6 }
limits: { cpuMs: 1000, memoryMiB: 64 }
sanitize: true
points: { sample: 0, thirds: 2 }
