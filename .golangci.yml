version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - gosec
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Which folder may import which. Tests may wire in real adapters.
    depguard:
      rules:
        domain:
          list-mode: lax
          files: ["${config-path}/domain/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/domain
        commands:
          list-mode: lax
          files: ["${config-path}/commands/**", "!$test", "!**/commandstest/**"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/commands
            - github.com/kurirhq/kurir/domain
        dispatch:
          list-mode: lax
          files: ["${config-path}/dispatch/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/dispatch
            - github.com/kurirhq/kurir/domain
            - github.com/kurirhq/kurir/commands
        projections:
          list-mode: lax
          files: ["${config-path}/projections/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/projections
            - github.com/kurirhq/kurir/domain
        graph:
          list-mode: lax
          files: ["${config-path}/graph/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/graph
            - github.com/kurirhq/kurir/domain
            - github.com/kurirhq/kurir/commands
            - github.com/kurirhq/kurir/projections
        adapters:
          list-mode: lax
          files: ["${config-path}/adapters/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/cmd}]
        schema:
          list-mode: lax
          files: ["${config-path}/schema/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/schema
        receiver:
          list-mode: lax
          files: ["${config-path}/receiver/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/receiver
        client:
          list-mode: lax
          files: ["${config-path}/client/**", "!$test"]
          deny: [{pkg: github.com/kurirhq/kurir/}]
          allow:
            - github.com/kurirhq/kurir/client
    errcheck:
      exclude-functions:
        - crypto/rand.Read # It never fails.
    forbidigo:
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep|After)|rand\..*|os\..*)$
          msg: the domain has no clock, randomness or I/O; take them as arguments
    testifylint:
      disable: [require-error, encoded-compare] # Payloads are compared byte for byte, not as JSON.
    gosec:
      excludes:
        - G103 # unsafe: system calls, and one copy that is spared; each use says why.
        - G204 # Subprocesses are npm and this very binary.
        - G304 # File paths come from the operator.
        - G115 # Integer conversions: positions, sizes and times are bounded where they are made.
        - G404 # math/rand is for jitter and test data; keys and IDs use crypto/rand.
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^domain/
      - linters: [gosec]
        path: (_test\.go|^e2e/|test/)

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kurirhq/kurir]
