# The decision of `indexgate check`, as people script it: is a tenth of the quota left?
curl --silent --fail --header "api-key: $AZURE_SEARCH_API_KEY" "$AZURE_SEARCH_ENDPOINT/servicestats?api-version=2026-10-01" |
  jq --exit-status '.indexersRuntime.remainingSeconds >= .limits.maxCumulativeIndexerRuntimeSeconds / 10'
