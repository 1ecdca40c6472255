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
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /triggers/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getTrigger
      summary: See where a trigger stands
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
        "404": {$ref: "#/components/responses/UnknownIndexer"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /budget:
    get:
      operationId: getBudget
      summary: Read the budget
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
        "400": {$ref: "#/components/responses/BadInput"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/UnknownIndexer"}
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
    get:
      operationId: dashboard
      summary: The dashboard
      security:
        - token: []
        - dashboardCookie: []
      parameters:
        - {name: find, in: query, description: List only indexers whose names contain this., schema: {type: string}}
        - {name: all, in: query, allowEmptyValue: true, description: List every row., schema: {type: string}}
      responses:
        "200":
          description: The page.
          content:
            text/html: {}
        "401":
          description: The sign-in form, or a problem if the bearer token is wrong.
          content:
            text/html: {}
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "503": {$ref: "#/components/responses/Unavailable"}
    post:
      operationId: signIn
      summary: Trade the token for the dashboard's read-only cookie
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
        "401":
          description: The sign-in form again.
          content:
            text/html: {}
        "413": {$ref: "#/components/responses/TooLarge"}
  /sign-out:
    post:
      operationId: signOut
      summary: Remove the dashboard's cookie from this browser
      security: []
      responses:
        "303": {$ref: "#/components/responses/ToDashboard"}
  /healthz:
    get:
      operationId: health
      summary: See that the process answers
      description: It reads neither the store nor Azure.
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status]
                properties:
                  status: {type: string, enum: [ok]}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: One of INDEXGATE_TOKEN.}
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
    UnknownIndexer: {description: A name or glob matches no indexer. Nothing was stored., content: *problem}
    UnknownTrigger: {description: No trigger has that id., content: *problem}
    Conflict:
      description: The trigger has ended, or its indexer has too many separate cancellations to keep another.
      content: *problem
    Forgotten: {description: The trigger ended long ago and is forgotten., content: *problem}
    TooLarge: {description: The body is over the route's limit., content: *problem}
    Unavailable:
      description: The store failed, or the search service was needed and could not be read. Send the request again.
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
      description: "`urgent` goes first and may spend the reserve; `bulk` yields to the rest. The default is `normal`."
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
          description: The cost of each run, held to between 1 second and the 2-hour time limit. With 0 or none it is learned.
        awaited: {type: boolean, description: "Someone is waiting, so the run is not held to gather more triggers."}
    CheckRequest:
      type: object
      additionalProperties: false
      properties:
        indexers: {$ref: "#/components/schemas/Patterns"}
        priority: {$ref: "#/components/schemas/Priority"}
        reset: {type: boolean, description: Price a full pass.}
        estimateSeconds: *estimate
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
        hold:
          type: string
          description: What a waiting trigger waits for.
          enum: [budget, gathering, settling, turn, busy, backoff, upload, paused, service]
        expectedAt: {type: string, format: date-time, nullable: true, description: When a waiting trigger's run should start.}
        estimateSeconds: {type: integer}
        run:
          type: object
          nullable: true
          description: The sum of the runs that served it; null until one has been accepted.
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
    Queue:
      type: object
      additionalProperties: false
      required: [paused, waiting, running, failed, unrouted]
      properties:
        paused: {type: boolean}
        trouble: {type: string, description: Why the last tick could not read the service.}
        lastTickAt: {type: string, format: date-time}
        waiting: {type: array, items: {$ref: "#/components/schemas/Item"}}
        running: {type: array, items: {$ref: "#/components/schemas/Item"}}
        failed: {type: array, items: {$ref: "#/components/schemas/Item"}}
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
