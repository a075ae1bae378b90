problem_format_version: 2025-09
name: Sum
uuid: 3f0b7c1e-52d4-4c0b-9a55-0d6c1f6e8a21
limits:
  memory: 256
