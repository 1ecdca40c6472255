// What a Node function must do before it can answer anything: load the Azure and AWS SDKs and make
// their clients. It makes no request with them, and answers every event as GET /healthz.
// The loop at the end stands in for Lambda's managed runtime, and does less than that does.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { ClientSecretCredential } from "@azure/identity";
import { SearchIndexerClient } from "@azure/search-documents";

export const clients = [
  new DynamoDBClient(),
  new SecretsManagerClient(),
  new SearchIndexerClient("https://search.example", new ClientSecretCredential("tenant", "client", "secret")),
];

function runtime(method, path, body) {
  const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`;
  return new Promise((resolve, reject) => request(url, { method }, resolve).on("error", reject).end(body));
}

for (;;) {
  const invocation = await runtime("GET", "next");
  JSON.parse(await text(invocation));
  const id = invocation.headers["lambda-runtime-aws-request-id"];
  await text(await runtime("POST", `${id}/response`, JSON.stringify({ statusCode: 200, body: '{"status":"ok"}' })));
}
