version: "2"

run:
  build-tags: [peers]
  tests: true
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - mirror
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # The layers of docs/architecture.md. Each rule lists what its packages may not import.
    depguard:
      rules:
        pure:
          list-mode: lax
          files:
            - "**/internal/{budget,cost,fleet,health,names,plan,policy,report,rules,run,text,traffic,trigger,webhook}/*.go"
            - "!$test"
          allow: [indexgate/internal/budget, indexgate/internal/cost, indexgate/internal/fleet, indexgate/internal/names, indexgate/internal/report, indexgate/internal/rules, indexgate/internal/run, indexgate/internal/text, indexgate/internal/traffic]
          deny:
            - {pkg: indexgate, desc: a pure package imports only pure ones}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: log, desc: a pure package does no I/O}
            - {pkg: context, desc: a pure package waits for nothing}
        shipped:
          files: ["$all", "!$test", "!**/internal/testkit/**", "!**/internal/cmd/**"]
          deny:
            - {pkg: indexgate/internal/testkit, desc: the test kit is never shipped}
        below-gate:
          files: ["**/internal/{web,search,entra,azstorage,clock}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/gate, desc: it is in a higher layer}
            - {pkg: indexgate/internal/verify, desc: it is in a higher layer}
        below-api:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/api, desc: it is in a higher layer}
        below-store:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/store, desc: it is in a higher layer}
        below-state:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/state, desc: it is in a higher layer}
        below-blobroute:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/blobroute, desc: it is in a higher layer}
            - {pkg: indexgate/internal/waitlist, desc: it is in a higher layer}
        below-dispatch:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state,blobroute,waitlist}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/dispatch, desc: it is in a higher layer}
        below-queue:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state,blobroute,waitlist,dispatch}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/queue, desc: it is in a higher layer}
        below-serving:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state,blobroute,waitlist,dispatch,queue}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/server, desc: it is in a higher layer}
            - {pkg: indexgate/internal/dashboard, desc: it is in a higher layer}
            - {pkg: indexgate/internal/metrics, desc: it is in a higher layer}
            - {pkg: indexgate/internal/notify, desc: it is in a higher layer}
        below-function:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state,blobroute,waitlist,dispatch,queue,server,dashboard,metrics,notify}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/function, desc: it is in a higher layer}
        below-cli:
          files: ["**/internal/{web,search,entra,azstorage,clock,gate,verify,api,store,state,blobroute,waitlist,dispatch,queue,server,dashboard,metrics,notify,function}/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/cli, desc: it is in a higher layer}
        command-line:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: indexgate/internal/store, desc: the Action links nothing of the function}
            - {pkg: indexgate/internal/state, desc: the Action links nothing of the function}
            - {pkg: indexgate/internal/queue, desc: the Action links nothing of the function}
            - {pkg: indexgate/internal/server, desc: the Action links nothing of the function}
            - {pkg: indexgate/internal/function, desc: the Action links nothing of the function}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep)$', msg: a pure package reads no clock}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^internal/(budget|cost|fleet|health|names|plan|policy|report|rules|run|text|traffic|trigger|webhook)/
      - linters: [forbidigo]
        path: _test\.go$
    presets:
      - std-error-handling # Close, Flush and printing, whose errors have nowhere to go

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [indexgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
