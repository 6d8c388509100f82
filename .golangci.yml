version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - exhaustive
    - lll
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
  exclusions:
    generated: strict
    rules:
      # A test's SQL and expected text are easier to search for and to compare when they are whole.
      - linters: [lll]
        path: _test\.go
        source: '["`]|\b(SELECT|FROM|JOIN|WHERE|AS)\b'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
