// Deploys indexgate to Azure Container Apps, in the resource group of the search service that it serves:
//
//   az deployment group create --resource-group GROUP --template-file functions/azure/main.bicep \
//     --parameters searchService=NAME image=IMAGE
//
// The same command upgrades it or changes a parameter, and keeps the queue and the tokens.

@description('The name of the search service, which is in this resource group and accepts Microsoft Entra tokens.')
param searchService string

@description('The search service\'s URL, if it is not https://NAME.search.windows.net.')
param searchEndpoint string = 'https://${searchService}.search.windows.net'

@description('The image of functions/azure: one that a release published, or one that you built.')
param image string

@description('The name of the container registry in this resource group that holds the image. Leave it empty for a public image.')
param registry string = ''

@description('The app\'s name, with which the other resources\' names begin. Each search service needs a deployment with a name of its own.')
@minLength(2)
@maxLength(32)
param name string = 'indexgate'

@description('The region. With subnetId, it must be that of the virtual network.')
param location string = resourceGroup().location

@description('The name of a storage account in this resource group whose blob events are to trigger indexers.')
param eventsFromAccount string = ''

@description('The name of that account\'s Event Grid system topic. An account can have only one, so give its name if it has one already.')
param eventsTopic string = '${name}-blobs'

@description('The region of that account, if it is not the app\'s.')
param eventsLocation string = location

@description('The resource id of a subnet, /27 or larger and delegated to Microsoft.App/environments. The app then runs in that network, and has no public address.')
param subnetId string = ''

@description('Start nothing past this much runtime in a day, such as 6h. Leave it empty to use the whole quota.')
param dailyCap string = ''

@description('The quiet time between an indexer\'s last trigger and its run, such as 2m. Leave it empty for 30 seconds.')
param settle string = ''

@description('The version of the search service\'s REST API. Leave it empty for one that reports the budget.')
param apiVersion string = ''

@description('To move the stored queue to another search service on purpose, the endpoint of the old one.')
param moveFrom string = ''

@description('A URL to notify of trouble, such as a Slack or Teams webhook.')
@secure()
param notifyUrl string = ''

@description('The form of the notifications.')
@allowed(['slack', 'teams'])
param notifyFormat string = 'slack'

@description('The token that opens everything. Several, separated by commas, allow rotation. Leave it empty to have one generated.')
@secure()
param token string = ''

@description('The token that opens only the GET routes and a dashboard without controls. Leave it empty to have one generated.')
@secure()
param readToken string = ''

@description('The token that opens only the webhook routes. Leave it empty to have one generated.')
@secure()
param webhookToken string = ''

@description('An e-mail address for the alerts.')
param alertEmail string = ''

@description('Raise an alert when less runtime than this is left today.')
@minValue(1)
param lowBudgetSeconds int = 3600

@description('Raise an alert when a trigger has waited this long. The default, 26 hours, outlasts a wait for the refill.')
@minValue(60)
param stuckQueueSeconds int = 93600

@description('How long logs are kept.')
@minValue(30)
@maxValue(730)
param logRetentionDays int = 30

var port = 8080
var hasEvents = !empty(eventsFromAccount)

// The state: a table for the queue of triggers, and two queues for blob events.

resource storage 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'indexgate${uniqueString(resourceGroup().id, name)}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    allowSharedKeyAccess: false
    allowBlobPublicAccess: false
    defaultToOAuthAuthentication: true
    minimumTlsVersion: 'TLS1_2'
    supportsHttpsTrafficOnly: true
  }

  resource tables 'tableServices' = {
    name: 'default'

    resource state 'tables' = {
      name: 'indexgate'
    }
  }

  resource queues 'queueServices' = {
    name: 'default'

    resource events 'queues' = {
      name: 'blob-events'
    }

    resource poison 'queues' = {
      name: 'blob-events-poison'
    }
  }
}

// The app's identity, and each role on the smallest scope that serves.

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource search 'Microsoft.Search/searchServices@2023-11-01' existing = {
  name: searchService
}

resource imageRegistry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = if (!empty(registry)) {
  name: empty(registry) ? 'unused' : registry
}

var roles = {
  'Search Service Contributor': '7ca78c08-252a-4471-8644-bb5ff32d4ba0'
  'Storage Table Data Contributor': '0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3'
  'Storage Queue Data Message Processor': '8a0f0c08-91a1-4084-bc3d-661d67233fed'
  'Storage Queue Data Message Sender': 'c6a89b2d-59bc-44d0-9896-0f6e12d7b80a'
  AcrPull: '7f951dda-4ed3-4680-a7ca-43fe172d538d'
}

resource runsIndexers 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(search.id, identity.id)
  scope: search
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles['Search Service Contributor'])
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource keepsState 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(storage::tables::state.id, identity.id)
  scope: storage::tables::state
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles['Storage Table Data Contributor'])
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource takesEvents 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(storage::queues::events.id, identity.id)
  scope: storage::queues::events
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles['Storage Queue Data Message Processor'])
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource setsEventsAside 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(storage::queues::poison.id, identity.id)
  scope: storage::queues::poison
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles['Storage Queue Data Message Sender'])
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource pullsImage 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (!empty(registry)) {
  name: guid(imageRegistry.id, identity.id)
  scope: imageRegistry
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.AcrPull)
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

// The app. Its logs go through a diagnostic setting, which needs no workspace key.

resource logs 'Microsoft.OperationalInsights/workspaces@2022-10-01' = {
  name: '${name}-logs'
  location: location
  properties: {
    sku: { name: 'PerGB2018' }
    retentionInDays: logRetentionDays
  }
}

resource appEnvironment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  properties: {
    appLogsConfiguration: { destination: 'azure-monitor' }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    vnetConfiguration: empty(subnetId) ? null : { infrastructureSubnetId: subnetId, internal: true }
  }
  // A role takes some minutes to apply, and this resource takes as long to create.
  dependsOn: [runsIndexers, keepsState, takesEvents, setsEventsAside, pullsImage]
}

resource sendsLogs 'Microsoft.Insights/diagnosticSettings@2021-05-01-preview' = {
  name: 'logs'
  scope: appEnvironment
  properties: {
    workspaceId: logs.id
    logAnalyticsDestinationType: 'Dedicated'
    logs: [
      { category: 'ContainerAppConsoleLogs', enabled: true }
      { category: 'ContainerAppSystemLogs', enabled: true }
    ]
  }
}

// A generated token must be secret, and must survive the next deployment, which newGuid() would not.
// So each is a one-way hash of the only lasting random value at hand: a key of the storage account
// above. That key opens nothing, since the account refuses keys, and it is not stored anywhere.
var seed = storage.listKeys().keys[0].value

var tokens = [
  { name: 'token', value: empty(token) ? guid(seed, 'token') : token }
  { name: 'read-token', value: empty(readToken) ? guid(seed, 'read-token') : readToken }
  { name: 'webhook-token', value: empty(webhookToken) ? guid(seed, 'webhook-token') : webhookToken }
]

var optionalSettings = [
  { name: 'INDEXGATE_DAILY_CAP', value: dailyCap }
  { name: 'INDEXGATE_SETTLE', value: settle }
  { name: 'INDEXGATE_API_VERSION', value: apiVersion }
  { name: 'INDEXGATE_MOVE_FROM', value: moveFrom }
]

var settings = concat(
  [
    { name: 'AZURE_SEARCH_ENDPOINT', value: searchEndpoint }
    { name: 'AZURE_CLIENT_ID', value: identity.properties.clientId }
    { name: 'INDEXGATE_LISTEN', value: ':${port}' }
    { name: 'INDEXGATE_STORAGE', value: storage.name }
    { name: 'INDEXGATE_EVENTS_QUEUE', value: storage::queues::events.name }
    { name: 'INDEXGATE_NOTIFY_FORMAT', value: notifyFormat }
    { name: 'INDEXGATE_TOKEN', secretRef: 'token' }
    { name: 'INDEXGATE_READ_TOKEN', secretRef: 'read-token' }
    { name: 'INDEXGATE_WEBHOOK_TOKEN', secretRef: 'webhook-token' }
  ],
  empty(notifyUrl) ? [] : [{ name: 'INDEXGATE_NOTIFY_URL', secretRef: 'notify-url' }],
  filter(optionalSettings, setting => !empty(setting.value))
)

resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: location
  identity: {
    type: 'UserAssigned'
    userAssignedIdentities: { '${identity.id}': {} }
  }
  properties: {
    environmentId: appEnvironment.id
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      // "External" means outside the environment. In an internal one, that is the virtual network alone.
      ingress: { external: true, targetPort: port, allowInsecure: false }
      registries: empty(registry) ? [] : [{ server: split(image, '/')[0], identity: identity.id }]
      secrets: concat(tokens, empty(notifyUrl) ? [] : [{ name: 'notify-url', value: notifyUrl }])
    }
    template: {
      // The ticks come from the process, so it must never scale to zero.
      scale: { minReplicas: 1, maxReplicas: 1 }
      containers: [
        {
          name: 'indexgate'
          image: image
          resources: { cpu: json('0.25'), memory: '0.5Gi' }
          env: settings
          // Not /readyz: while the search service is down, the app must go on accepting triggers.
          probes: [
            { type: 'Startup', httpGet: { path: '/healthz', port: port }, periodSeconds: 10, failureThreshold: 10 }
            { type: 'Liveness', httpGet: { path: '/healthz', port: port }, periodSeconds: 30, timeoutSeconds: 10 }
          ]
        }
      ]
    }
  }
}

// Blob events. Event Grid writes them to the queue as its own identity, and they wait there until they are taken.

resource source 'Microsoft.Storage/storageAccounts@2023-01-01' existing = if (hasEvents) {
  name: hasEvents ? eventsFromAccount : 'unused'
}

resource topic 'Microsoft.EventGrid/systemTopics@2022-06-15' = if (hasEvents) {
  name: eventsTopic
  location: eventsLocation
  identity: { type: 'SystemAssigned' }
  properties: {
    source: source.id
    topicType: 'Microsoft.Storage.StorageAccounts'
  }
}

// The subscription names the account as its destination, so the role is on the account.
resource deliversEvents 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (hasEvents) {
  name: guid(storage.id, topic.id)
  scope: storage
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles['Storage Queue Data Message Sender'])
    principalId: hasEvents ? topic.identity.principalId : ''
    principalType: 'ServicePrincipal'
  }
}

resource eventSubscription 'Microsoft.EventGrid/systemTopics/eventSubscriptions@2022-06-15' = if (hasEvents) {
  parent: topic
  name: '${name}-blobs'
  properties: {
    eventDeliverySchema: 'EventGridSchema'
    filter: {
      includedEventTypes: [
        'Microsoft.Storage.BlobCreated'
        'Microsoft.Storage.BlobDeleted'
        'Microsoft.Storage.BlobRenamed'
        'Microsoft.Storage.DirectoryDeleted'
        'Microsoft.Storage.DirectoryRenamed'
      ]
    }
    deliveryWithResourceIdentity: {
      identity: { type: 'SystemAssigned' }
      destination: {
        endpointType: 'StorageQueue'
        properties: {
          resourceId: storage.id
          queueName: storage::queues::events.name
          queueMessageTimeToLiveInSeconds: -1
        }
      }
    }
  }
  // Waiting for the app gives the role time to apply.
  dependsOn: [deliversEvents, app]
}

// Alerts, which match the Lambda's alarms. Each counts the lines, one for each tick, that meet its condition.

var alerts = [
  {
    name: 'low-budget'
    description: 'Little of today\'s indexer runtime is left. Run `indexgate report` to see what spent it.'
    condition: 'tolong(tick.RemainingSeconds) < ${lowBudgetSeconds}'
    minutes: 5
    firesOnSilence: false
  }
  {
    name: 'stuck-queue'
    description: 'A trigger has waited too long. `indexgate queue` says for what.'
    condition: 'tolong(tick.OldestWaitSeconds) > ${stuckQueueSeconds}'
    minutes: 5
    firesOnSilence: false
  }
  {
    name: 'failed-triggers'
    description: 'Triggers have failed for good. `indexgate queue` gives Azure\'s message.'
    condition: 'tolong(tick.TriggersFailed) > 0'
    minutes: 5
    firesOnSilence: false
  }
  {
    name: 'tick-stopped'
    description: 'No tick has done its work for 15 minutes, so waiting triggers do not start.'
    condition: 'tolong(tick.Ticks) > 0'
    minutes: 15
    firesOnSilence: true
  }
]

resource onCall 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: name
  location: 'global'
  properties: {
    groupShortName: 'indexgate'
    enabled: true
    emailReceivers: empty(alertEmail) ? [] : [{ name: 'email', emailAddress: alertEmail, useCommonAlertSchema: true }]
  }
}

resource alertRules 'Microsoft.Insights/scheduledQueryRules@2022-06-15' = [
  for alert in alerts: {
    name: '${name}-${alert.name}'
    location: location
    properties: {
      description: alert.description
      enabled: true
      severity: alert.firesOnSilence ? 1 : 2
      scopes: [logs.id]
      evaluationFrequency: 'PT5M'
      windowSize: 'PT${alert.minutes}M'
      autoMitigate: true
      skipQueryValidation: true // The table has no rows until the app has logged.
      criteria: {
        allOf: [
          {
            query: 'ContainerAppConsoleLogs | where ContainerAppName == "${app.name}" | extend tick = parse_json(Log) | where tostring(tick.msg) == "tick" and ${alert.condition}'
            timeAggregation: 'Count'
            operator: alert.firesOnSilence ? 'LessThan' : 'GreaterThanOrEqual'
            threshold: 1
            failingPeriods: { numberOfEvaluationPeriods: 1, minFailingPeriodsToAlert: 1 }
          }
        ]
      }
      actions: { actionGroups: [onCall.id] }
    }
  }
]

@description('The address of the HTTP API and the dashboard.')
output url string = 'https://${app.properties.configuration.ingress.fqdn}'

@description('The storage account that holds the state.')
output storageAccount string = storage.name

@description('The queue to which an event subscription of your own delivers.')
output eventsQueueId string = storage::queues::events.id

@description('With subnetId, the private DNS zone that the network needs.')
output domain string = appEnvironment.properties.defaultDomain

@description('With subnetId, the address to which every name in that zone points.')
output address string = appEnvironment.properties.staticIp
