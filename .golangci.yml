version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  exclusions:
    generated: strict

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
