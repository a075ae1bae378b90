limits: { cpuMs: 2000, wallMs: 60000, memoryMiB: 32, outputKiB: 64 }
