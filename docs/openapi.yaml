openapi: 3.0.3
info:
  title: indexgate
  version: "1"
  description: |
    The function accepts triggers for the indexers of one Azure AI Search service, and starts their
    runs when the daily runtime budget allows. This file gives each request in its plain form;
    http-api.md lists the looser forms that are read too.
security:
  - token: []
paths:
  /triggers:
    post:
      operationId: submitTriggers
      summary: Ask that indexers catch up
      description: Globs are expanded first. If a name or glob matches nothing, nothing is stored.
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TriggerRequest"}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /triggers/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getTrigger
      summary: See where a trigger stands
      security: &readSecurity
        - token: []
        - readToken: []
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/UnknownTrigger"}
        "410": {$ref: "#/components/responses/Forgotten"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: cancelTrigger
      summary: Cancel a trigger, with its reset and priority
      description: A run in flight cannot be stopped, but it will not be continued or repeated.
      responses:
        "200": {$ref: "#/components/responses/Trigger"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownTrigger"}
        "409": {$ref: "#/components/responses/Conflict"}
        "410": {$ref: "#/components/responses/Forgotten"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /triggers/find:
    post:
      operationId: findTriggers
      summary: See where many triggers stand
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200": {$ref: "#/components/responses/Triggers"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownTrigger"}
        "410": {$ref: "#/components/responses/Forgotten"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /triggers/withdraw:
    post:
      operationId: withdrawTriggers
      summary: Cancel those of the triggers that are still waiting
      requestBody: {$ref: "#/components/requestBodies/IDs"}
      responses:
        "200": {$ref: "#/components/responses/Triggers"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownTrigger"}
        "409": {$ref: "#/components/responses/Conflict"}
        "410": {$ref: "#/components/responses/Forgotten"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /check:
    post:
      operationId: check
      summary: Ask whether runs may start
      description: It reserves nothing. A refusal by the budget is a 200 with `allowed` false.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CheckRequest"}
      responses:
        "200":
          description: The decision.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Decision"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /budget:
    get:
      operationId: getBudget
      summary: Read the budget
      security: *readSecurity
      responses:
        "200":
          description: The budget, under any daily cap.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Budget"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /queue:
    get:
      operationId: getQueue
      summary: See what is waiting, running, failed or unrouted, and why
      security: *readSecurity
      responses:
        "200":
          description: The queue.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Queue"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /queue/pause:
    post:
      operationId: pause
      summary: Start no more runs, but go on accepting triggers
      responses: &pauseResponses
        "200":
          description: The new state.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [paused]
                properties:
                  paused: {type: boolean}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /queue/resume:
    post:
      operationId: resume
      summary: Start runs again
      responses: *pauseResponses
  /queue/retry:
    post:
      operationId: retry
      summary: Make new triggers for the failed
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              description: With no indexers, all that failed are retried.
              properties:
                indexers: {$ref: "#/components/schemas/Patterns"}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /queue/cancel:
    post:
      operationId: cancelAll
      summary: Cancel the triggers of some indexers
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [indexers]
              properties:
                indexers: {$ref: "#/components/schemas/Patterns"}
      responses:
        "200":
          description: What was cancelled.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [cancelled, indexers]
                properties:
                  cancelled: {type: integer, description: The number of triggers.}
                  indexers: {type: array, items: {type: string}}
                  cleared: {type: array, items: {type: string}, description: Those of the indexers whose damaged records were removed.}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /indexers/{name}:
    get:
      operationId: getIndexer
      summary: See whether an indexer is up to date
      description: An indexer that the function knows costs no request to Azure.
      security: *readSecurity
      parameters:
        - {name: name, in: path, required: true, description: One indexer's name., schema: {type: string}}
      responses:
        "200":
          description: The indexer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Indexer"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /rules:
    get:
      operationId: getRules
      summary: Read the rules in force
      security: *readSecurity
      responses:
        "200":
          description: The rules, as YAML if `Accept` names it, and otherwise as JSON.
          content: &rulesFile
            application/json:
              schema: {$ref: "#/components/schemas/Rules"}
            application/yaml:
              schema: {$ref: "#/components/schemas/Rules"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503": {$ref: "#/components/responses/Unavailable"}
    put:
      operationId: applyRules
      summary: Replace the rules
      description: A bad file gets 400 with its `line` and `field`, and changes nothing.
      requestBody:
        required: true
        content: *rulesFile
      responses:
        "200":
          description: What changed.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [rules, changes, unmatched]
                properties:
                  rules: {description: The rules that are now in force.}
                  changes: {type: array, items: {type: string}, description: A sentence for each difference.}
                  unmatched: {type: array, items: {type: string}, description: The names and globs that match no indexer.}
                  unchecked: {type: string, description: "Why the indexers could not be listed, so that `unmatched` is unknown."}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/ReadOnly"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /webhooks/indexers/{name}:
    parameters:
      - {name: name, in: path, required: true, description: One indexer's name., schema: {type: string}}
    post:
      operationId: indexerWebhook
      summary: Trigger one indexer, whatever the body
      description: Event Grid's handshake needs no token, and triggers nothing.
      security: &webhookSecurity
        - token: []
        - webhookToken: []
        - webhookTokenInURL: []
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Validated"}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
    options:
      operationId: indexerWebhookHandshake
      summary: Shake hands with a CloudEvents sender
      security: []
      responses: &handshakeResponses
        "200":
          description: Deliveries are welcome.
          headers:
            WebHook-Allowed-Origin:
              description: The request's WebHook-Request-Origin.
              schema: {type: string}
            WebHook-Allowed-Rate:
              schema: {type: string, enum: ["*"]}
        "401": {$ref: "#/components/responses/Unauthorized"}
  /webhooks/blobs:
    post:
      operationId: blobWebhook
      summary: Trigger the indexers whose data sources cover the changed blobs
      description: Event Grid's handshake needs no token, and triggers nothing.
      security: *webhookSecurity
      requestBody:
        required: true
        description: One event or a list, in Event Grid's schema or as CloudEvents 1.0.
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Validated"}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
    options:
      operationId: blobWebhookHandshake
      summary: Shake hands with a CloudEvents sender
      security: []
      responses: *handshakeResponses
  /:
    parameters: &place
      - {name: indexer, in: query, description: Show this indexer's own page., schema: {type: string}}
      - {name: find, in: query, description: "List only the indexers that match these globs, or whose names contain these words.", schema: {type: string}}
      - {name: all, in: query, allowEmptyValue: true, description: List every row., schema: {type: string}}
    get:
      operationId: dashboard
      summary: The dashboard
      security:
        - token: []
        - readToken: []
        - dashboardCookie: []
      responses:
        "200":
          description: The page.
          content: &page
            text/html: {}
        "400": {description: "`indexer` is not a name.", content: *page}
        "401":
          description: The sign-in form, or a problem if the bearer token is wrong.
          content: &pageOrProblem
            text/html: {}
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "404": {description: There is no such indexer., content: *page}
        "503": {description: The store failed., content: *page}
    post:
      operationId: signIn
      summary: Trade the token or the read token for the dashboard's cookie
      security: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [token]
              properties:
                token: {type: string, format: password}
      responses:
        "303": {$ref: "#/components/responses/ToDashboard"}
        "401": {description: The sign-in form again., content: *page}
        "403": {$ref: "#/components/responses/OtherSite"}
        "413": {$ref: "#/components/responses/TooLarge"}
  /sign-out:
    post:
      operationId: signOut
      summary: End the cookie's session, so that no copy of it opens anything
      security: []
      responses:
        "303": {$ref: "#/components/responses/ToDashboard"}
        "403": {$ref: "#/components/responses/OtherSite"}
        "503": {description: "The store failed, and the session goes on.", content: *page}
  /controls:
    parameters: *place
    post:
      operationId: control
      summary: Use one of the dashboard's buttons
      description: This serves the page. Programs use the routes under `/queue`.
      security:
        - token: []
        - dashboardCookie: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [action]
              properties:
                action: {type: string, enum: [pause, resume, retry, cancel]}
                indexers: {type: string, description: "For retry and cancel, names or globs with spaces between."}
      responses:
        "303":
          description: Done, and back to the page.
          headers:
            Location: {required: true, schema: {type: string}}
        "400": {description: The form cannot be read., content: *page}
        "401": {description: The sign-in form., content: *page}
        "403": {description: "The reader has only the read token, or another site sent the form.", content: *pageOrProblem}
        "404": {description: There is no such indexer., content: *page}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {description: The store failed., content: *page}
  /metrics:
    get:
      operationId: metrics
      summary: Read the metrics
      description: It asks nothing of Azure. Every replica gives the same figures.
      security: *readSecurity
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /healthz:
    get:
      operationId: health
      summary: See that the process answers
      description: It reads neither the store nor Azure.
      security: []
      responses:
        "200":
          description: It does.
          content: &probe
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status]
                properties:
                  status: {type: string, enum: [ok, unavailable]}
  /readyz:
    get:
      operationId: ready
      summary: See that the function can do its work
      description: It gives no detail, and its answer may be 2 seconds old.
      security: []
      responses:
        "200": {description: It can., content: *probe}
        "503":
          description: The store fails, ticks have stopped, or the search service has been unreadable or refusing runs for 10 minutes.
          content: *probe
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: One of INDEXGATE_TOKEN.}
    readToken: {type: http, scheme: bearer, description: One of INDEXGATE_READ_TOKEN.}
    webhookToken: {type: http, scheme: bearer, description: One of INDEXGATE_WEBHOOK_TOKEN.}
    webhookTokenInURL: {type: apiKey, in: query, name: token, description: One of INDEXGATE_WEBHOOK_TOKEN.}
    dashboardCookie: {type: apiKey, in: cookie, name: indexgate}
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeated key gets the first answer, unless that trigger was cancelled or failed.
      schema: {type: string, maxLength: 255}
  requestBodies:
    IDs:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [ids]
            properties:
              ids: {type: array, minItems: 1, maxItems: 5000, items: {type: string}}
  responses:
    Accepted:
      description: Stored. There is one trigger for each indexer. One may have ended already, as when its indexer has just been deleted.
      content: &triggers
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [triggers]
            properties:
              triggers: {type: array, items: {$ref: "#/components/schemas/Trigger"}}
    Triggers:
      description: The triggers, in the order of their ids.
      content: *triggers
    Trigger:
      description: The trigger.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Trigger"}
    Validated:
      description: The answer to Event Grid's SubscriptionValidationEvent.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [validationResponse]
            properties:
              validationResponse: {type: string}
    ToDashboard:
      description: Back to the dashboard.
      headers:
        Location: {required: true, schema: {type: string}}
        Set-Cookie: {required: true, schema: {type: string}}
    BadInput:
      description: The request cannot be read. `field` names the part at fault.
      content: &problem
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unauthorized: {description: The token is missing or wrong., content: *problem}
    ReadOnly: {description: The read token does not open this route., content: *problem}
    OtherSite: {description: A browser sent the form on behalf of another site., content: *problem}
    UnknownIndexer: {description: A name or glob matches no indexer. Nothing was stored., content: *problem}
    UnknownTrigger: {description: No trigger has that id., content: *problem}
    Conflict:
      description: The trigger has ended, or its indexer has too many separate cancellations to keep another.
      content: *problem
    Forgotten: {description: The trigger ended long ago and is forgotten., content: *problem}
    TooLarge: {description: The body is over the route's limit., content: *problem}
    Unavailable:
      description: The store failed, or the search service was needed and could not be read. Send the request again. If the service is throttling the function, `Retry-After` says when.
      content: *problem
  schemas:
    Patterns:
      type: array
      maxItems: 5000
      description: Names of indexers, or globs such as `tenant-*`.
      items: {type: string}
    Priority:
      type: string
      enum: [urgent, normal, bulk]
      description: "`urgent` goes first and may spend the reserve; `bulk` yields to the rest. For a trigger the default is its indexer's rule, and otherwise `normal`."
    TriggerRequest:
      type: object
      additionalProperties: false
      required: [indexers]
      properties:
        indexers: {$ref: "#/components/schemas/Patterns"}
        priority: {$ref: "#/components/schemas/Priority"}
        reset: {type: boolean, description: "Reset each indexer, once its run is allowed too."}
        estimateSeconds: &estimate
          type: number
          minimum: 0
          description: The cost of each run, held to between 1 second and the tier's time limit. With 0 or none it is learned.
        awaited: {type: boolean, description: "Someone is waiting, so the run is not held to gather more triggers."}
        settleSeconds: {type: number, minimum: 0, description: Start no run for this long. It overlaps with INDEXGATE_SETTLE.}
        endpoint: {type: string, description: The search service that you mean. A function that serves another answers 400.}
    CheckRequest:
      type: object
      additionalProperties: false
      properties:
        indexers: {$ref: "#/components/schemas/Patterns"}
        priority: {$ref: "#/components/schemas/Priority"}
        reset: {type: boolean, description: Price a full pass.}
        estimateSeconds: *estimate
        extraRuns: {type: integer, minimum: 0, maximum: 5000, description: "Runs besides those of `indexers`, as of indexers about to be created."}
        minRemaining: {type: string, default: 10%, description: "The reserve, as a share or a duration such as `2h`."}
        dailyCapSeconds: {type: number, minimum: 0, description: A cap for this check. The function's own holds too.}
    Trigger:
      type: object
      additionalProperties: false
      required: [id, indexer, state, why, expectedAt, run]
      properties: &triggerProperties
        id: {type: string}
        indexer: {type: string}
        state: {type: string, enum: [waiting, running, succeeded, failed, cancelled]}
        why: {type: string, description: "For people. It may hold text from Azure, so escape it."}
        hold: &hold
          type: string
          description: What a waiting trigger waits for.
          enum: [budget, gathering, settling, turn, busy, backoff, upload, paused, service]
        expectedAt: {type: string, format: date-time, nullable: true, description: When a waiting trigger's run should start.}
        estimateSeconds: {type: integer}
        run: &run
          type: object
          nullable: true
          description: One run, or the sum of those that served a trigger. Null if there is none.
          additionalProperties: false
          required: [documentsProcessed, documentsFailed]
          properties:
            startedAt: {type: string, format: date-time}
            endedAt: {type: string, format: date-time}
            documentsProcessed: {type: integer}
            documentsFailed: {type: integer, description: Documents that stand failed. Running again does not fix them.}
            failedEarlier: {type: integer, description: The part of documentsFailed that failed in an earlier run.}
            documentWarnings: {type: integer}
            emptyPass: {type: boolean, description: A full pass found no documents.}
            cause: {type: string, enum: [finished, time-limit, quota-refused, quota-stopped, in-doubt, failed]}
            errors:
              type: array
              description: The first few documents that failed.
              items: &documentNote
                type: object
                additionalProperties: false
                required: [message]
                properties:
                  key: {type: string}
                  message: {type: string, description: "Azure's text, with the skill and the details."}
            warnings: {type: array, description: The first few warnings., items: *documentNote}
    Item:
      type: object
      description: One indexer's triggers in one state, with the fields of the first in line.
      additionalProperties: false
      required: [id, indexer, state, why, expectedAt, run, triggers, priority, since]
      properties:
        <<: *triggerProperties
        triggers: {type: integer}
        priority: {$ref: "#/components/schemas/Priority"}
        reset: {type: boolean}
        since: {type: string, format: date-time, description: "When the oldest arrived, the run was asked for, or they failed."}
    Indexer:
      type: object
      additionalProperties: false
      required: [indexer, state, why, upToDate, upToDateAsOf, expectedDoneAt, usedSeconds, lastRun, lastSuccess, recentRuns, rules]
      properties:
        indexer: {type: string}
        state: {type: string, enum: [idle, waiting, running, failed]}
        why: {type: string}
        hold: *hold
        upToDate: {type: boolean, description: "False while a trigger waits, runs or stands failed, and until a run has succeeded."}
        upToDateAsOf: {type: string, format: date-time, nullable: true, description: When the last successful run began.}
        expectedDoneAt: {type: string, format: date-time, nullable: true}
        usedSeconds: {type: integer, description: "Its runtime today, as of `checkedAt`."}
        checkedAt: {type: string, format: date-time, description: When its status was last read from Azure.}
        lastRun: *run
        lastSuccess: *run
        recentRuns: {type: array, description: "Those that the function has followed, newest first.", items: *run}
        rules: {type: object, description: "What the rules say of it, under the field names of the rules file."}
    Rules:
      type: object
      description: A rules file, which rules.schema.json describes in full.
      required: [rules]
      properties:
        rules: {type: array, items: {type: object}}
    Health:
      type: object
      description: The worst thing that is true of the function. The dashboard shows the same.
      additionalProperties: false
      required: [state, severity, headline, canWork]
      properties:
        <<: &finding
          state:
            type: string
            enum: [ticks-stopped, service-unreachable, runs-refused, budget-spent, records-damaged, paused, triggers-failed,
              backlog, documents-failed, retrying, delayed, budget-low, budget-running-out, starting, ok]
          severity: {type: string, enum: [ok, warning, critical]}
          headline: {type: string, description: For people.}
          detail: {type: string, description: "The error that the headline speaks of. It may hold text from Azure, so escape it."}
        canWork: {type: boolean, description: "False while ticks have stopped, or the search service cannot be read or refuses every run."}
        others:
          type: array
          description: Whatever else is wrong, the worst first.
          items: {type: object, additionalProperties: false, required: [state, severity, headline], properties: *finding}
    Queue:
      type: object
      additionalProperties: false
      required: [health, paused, waiting, running, failed, unrouted]
      properties:
        health: {$ref: "#/components/schemas/Health"}
        paused: {type: boolean}
        trouble: {type: string, description: Why the last tick could not read the service.}
        troubleSince: {type: string, format: date-time}
        refusal: {type: string, description: Why every request for a run fails although the budget can be read.}
        refusalSince: {type: string, format: date-time}
        lastTickAt: {type: string, format: date-time}
        waiting: {type: array, items: {$ref: "#/components/schemas/Item"}}
        running: {type: array, items: {$ref: "#/components/schemas/Item"}}
        failed: {type: array, items: {$ref: "#/components/schemas/Item"}}
        partial:
          type: array
          description: The indexers that have failed documents or warnings, newest first.
          items:
            type: object
            additionalProperties: false
            required: [indexer, run]
            properties:
              indexer: {type: string}
              run: *run
        damaged:
          type: array
          description: The indexers whose stored records cannot be read. `POST /queue/cancel` clears one.
          items:
            type: object
            additionalProperties: false
            required: [indexer, why]
            properties:
              indexer: {type: string}
              why: {type: string}
        unrouted:
          type: array
          description: Blob events that no data source covers, by folder.
          items:
            type: object
            additionalProperties: false
            required: [container, folder, events, lastAt, why]
            properties:
              container: {type: string}
              folder: {type: string}
              events: {type: integer}
              lastAt: {type: string, format: date-time}
              why: {type: string}
    Budget:
      type: object
      additionalProperties: false
      required: [quotaSeconds, usedSeconds, remainingSeconds, committedSeconds, readAt, refillsAt, exhausted, day]
      properties:
        <<: &figures
          quotaSeconds: {type: integer, nullable: true, description: Null with neither a quota nor a cap.}
          usedSeconds: {type: integer, nullable: true, description: Null where the service withholds it.}
          remainingSeconds: {type: integer, nullable: true}
          committedSeconds: {type: integer, nullable: true, description: What runs in flight are still expected to use.}
          readAt: {type: string, format: date-time}
          refillsAt: {type: string, format: date-time}
        exhausted: {type: boolean, description: "The service's own figure is spent, so it refuses runs."}
        dailyCapSeconds: {type: integer}
        day:
          type: array
          description: The runtime used so far in this window, oldest first.
          items:
            type: object
            additionalProperties: false
            required: [at, usedSeconds]
            properties:
              at: {type: string, format: date-time}
              usedSeconds: {type: integer}
    Decision:
      type: object
      additionalProperties: false
      required: [allowed, reason, quotaSeconds, usedSeconds, remainingSeconds, committedSeconds, readAt, refillsAt, estimatedSeconds, reserveSeconds, indexers]
      properties:
        <<: *figures
        allowed: {type: boolean}
        reason: {type: string, enum: [ok, no-quota, low-budget, quota-exhausted, exceeds-quota]}
        estimatedSeconds: {type: integer, nullable: true}
        reserveSeconds: {type: integer}
        daysNeeded: {type: integer, description: "With `exceeds-quota`, how many full days the runs need."}
        needsRefill: {type: boolean, description: It stays refused even if the runs in flight cost nothing more.}
        indexers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [indexer, estimateSeconds]
            properties:
              indexer: {type: string}
              estimateSeconds: {type: integer}
    Problem:
      type: object
      description: RFC 9457.
      additionalProperties: false
      required: [title, status, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        field: {type: string, description: "The field, parameter or header at fault."}
        line: {type: integer, description: The line of a rules file at fault.}
