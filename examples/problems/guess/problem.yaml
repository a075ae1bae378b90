problem_format_version: 2025-09
name: Guess the number
uuid: 8c7d2a90-6b1f-4f3e-b0a4-5e92d7c3f4b6
type: [pass-fail, interactive]
limits:
  time_limit: 1
  memory: 256
