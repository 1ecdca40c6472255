// The decision of `indexgate check`, as a step on Azure's SDK: is a tenth of the quota left?
const { AzureKeyCredential, SearchIndexClient } = require('@azure/search-documents');

const { AZURE_SEARCH_ENDPOINT, AZURE_SEARCH_API_KEY, GITHUB_OUTPUT } = process.env;
const client = new SearchIndexClient(AZURE_SEARCH_ENDPOINT, new AzureKeyCredential(AZURE_SEARCH_API_KEY), {
  serviceVersion: '2026-10-01',
  allowInsecureConnection: true,
});

// The SDK's own result leaves the budget out, so it is read from the raw reply.
new Promise((onResponse, reject) => client.getServiceStatistics({ onResponse }).catch(reject)).then((response) => {
  const { indexersRuntime, limits } = JSON.parse(response.bodyAsText);
  const allowed = indexersRuntime.remainingSeconds >= limits.maxCumulativeIndexerRuntimeSeconds / 10;
  require('node:fs').appendFileSync(GITHUB_OUTPUT, `allowed=${allowed}\n`);
  process.exitCode = allowed ? 0 : 1;
});
