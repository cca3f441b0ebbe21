version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        pkg:
          list-mode: lax
          files: ["${base-path}/pkg/**", "!$test"]
          allow: ["github.com/gavel/gavel/internal/text"]
          deny:
            - {pkg: "github.com/gavel/gavel$", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal", desc: imports point down the tree in ARCHITECTURE.md}
        text:
          list-mode: lax
          files: ["${base-path}/internal/text/**", "!$test"]
          allow: ["github.com/gavel/gavel/internal/text"]
          deny:
            - {pkg: "github.com/gavel/gavel", desc: imports point down the tree in ARCHITECTURE.md}
        store:
          list-mode: lax
          files: ["${base-path}/internal/store/**", "!$test"]
          deny:
            - {pkg: "github.com/gavel/gavel$", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/cli", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/serve", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/eval", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/cases", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/engine", desc: imports point down the tree in ARCHITECTURE.md}
        engine:
          list-mode: lax
          files: ["${base-path}/internal/engine/**", "!$test"]
          deny:
            - {pkg: "github.com/gavel/gavel$", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/cli", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/serve", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/eval", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/cases", desc: imports point down the tree in ARCHITECTURE.md}
        cases:
          list-mode: lax
          files: ["${base-path}/internal/cases/**", "${base-path}/*.go", "!$test"]
          deny:
            - {pkg: "github.com/gavel/gavel$", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/cli", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/serve", desc: imports point down the tree in ARCHITECTURE.md}
            - {pkg: "github.com/gavel/gavel/internal/eval", desc: imports point down the tree in ARCHITECTURE.md}
        serve-and-eval:
          list-mode: lax
          files: ["${base-path}/internal/serve/**", "${base-path}/internal/eval/**", "!$test"]
          deny:
            - {pkg: "github.com/gavel/gavel/internal/cli", desc: imports point down the tree in ARCHITECTURE.md}
        nats:
          list-mode: lax
          files: ["${base-path}/*.go", "${base-path}/cmd/**", "${base-path}/internal/**", "${base-path}/pkg/**", "!${base-path}/pkg/bus/*.go", "!${base-path}/internal/store/**", "!${base-path}/internal/dev/**", "!$test"]
          deny:
            - {pkg: "github.com/nats-io", desc: only pkg/bus and internal/store know NATS}
    gosec:
      excludes:
        # A command-line tool opens the files that its user names.
        - G304
  exclusions:
    rules:
      # The same holds for a path from the command line. Only a server takes one from a stranger.
      - {linters: [gosec], text: G703, path-except: ^internal/serve/}
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/gavel/gavel]
