name: indexgate
description: Keep Azure AI Search indexers within the daily runtime quota. Check the budget, run indexers and follow them.
branding:
  icon: clock
  color: blue

inputs:
  mode:
    description: "check, run, report, plan or rules."
    default: "check"
  endpoint:
    description: "The search service's URL or name. Default: AZURE_SEARCH_ENDPOINT."
  client-id:
    description: "The Entra app to sign in as. Default: AZURE_CLIENT_ID."
  tenant-id:
    description: "That app's tenant. Default: AZURE_TENANT_ID."
  api-key:
    description: "An admin key. Default: AZURE_SEARCH_API_KEY."
  api-version:
    description: "The version of Azure's REST API. Default: one that reports the budget."
  indexers:
    description: "Names or globs, split on commas, spaces or lines. Required in run."
  min-remaining:
    description: "The reserve that ordinary runs must leave, as a share or a duration."
    default: "10%"
  estimate:
    description: "The cost of each run, such as 20m. Default: learned from the indexer's history."
  extra-runs:
    description: "Runs that the pipeline is about to cause besides those named, as by creating indexers. Each is priced at estimate."
    default: "0"
  daily-cap:
    description: "Start nothing past this much runtime in a day. Default: none."
  priority:
    description: "urgent may spend the reserve. Through the function, bulk yields to the rest."
    default: "normal"
  on-low:
    description: "When the budget is low: fail, continue, wait, or queue with the function."
    default: "fail"
  reset:
    description: "Reset before the run. In check it only prices a full pass."
    default: "false"
  wait-for-completion:
    description: "Follow each run to its end. With false, only until the service accepts it."
    default: "true"
  settle:
    description: "In run, start nothing until this long after the step began, so that Azure does not process the newest documents twice. 0 turns it off."
    default: "30s"
  timeout:
    description: "The longest that the whole step may take."
    default: "3h"
  apply:
    description: "In plan, write the schedules."
    default: "false"
  unschedule:
    description: "In plan, plan to remove the schedules."
    default: "false"
  restore:
    description: "In plan, plan to put back the schedules that are saved in the rules file."
    default: "false"
  rules:
    description: "A rules file. The mode rules applies it. In plan, removed schedules are saved in it and restored from it."
  function-url:
    description: "Go through this indexgate function, with no Azure credentials. Default: INDEXGATE_URL. With none, check and run go to Azure directly."
  function-token:
    description: "The function's token. Default: INDEXGATE_TOKEN, or INDEXGATE_READ_TOKEN for commands that only read."
  idempotency-key:
    description: "Through the function, a reset happens once for each key, however often the job is run. Default: one made from the GitHub run."
  github-token:
    description: "Downloads the binary from a private copy of this repository. It must be able to read that copy."
    default: "${{ github.token }}"

outputs:
  allowed:
    description: "true or false, by the last decision."
  reason:
    description: "ok, no-quota, low-budget, quota-exhausted, exceeds-quota or unknown."
  remaining-seconds:
    description: "The runtime left in this window, under any daily cap. Empty with no quota."
  used-seconds:
    description: "The runtime used in this window."
  committed-seconds:
    description: "What runs in flight are still expected to use. Empty where the decision did not need it."
  estimated-seconds:
    description: "The expected cost of the runs asked for."
  refills-at:
    description: "When the budget refills, in RFC 3339."
  outcome:
    description: "In run, the worst of succeeded, partial, started, queued, blocked, interrupted, timed-out and failed."
  documents-processed:
    description: "In run, the total over all the indexers."
  documents-failed:
    description: "In run, the total over all the indexers."
  document-warnings:
    description: "In run, the total over all the indexers. A warning can be the only sign that content was skipped."
  result:
    description: "JSON with these outputs by name, a message, and indexers."
  result-file:
    description: "The path of a file that holds result, which can be too large to pass through env."

runs:
  using: node24
  main: action/launcher.js
