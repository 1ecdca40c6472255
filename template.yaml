AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: indexgate, which starts the indexers of one Azure AI Search service when its daily runtime budget allows

Parameters:
  SearchEndpoint:
    Type: String
    Description: The search service's URL or name
    MinLength: 2
  ApiKeySecretArn:
    Type: String
    Description: To sign in by admin key, the ARN of a secret that holds it as plain text
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:.+-\w{6})?
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, and not its value
  AzureClientId:
    Type: String
    Description: To sign in as an Entra app, its client id
    Default: ""
  AzureTenantId:
    Type: String
    Description: To sign in as an Entra app, its tenant id
    Default: ""
  ClientSecretArn:
    Type: String
    Description: The ARN of a secret that holds the app's client secret. Leave it empty to use AWS's web identity token.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:.+-\w{6})?
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, and not its value
  DailyCap:
    Type: String
    Description: Start nothing past this much runtime in a day, such as 6h. Leave it empty to use the whole quota.
    Default: ""
  Settle:
    Type: String
    Description: The quiet time between an indexer's last trigger and its run, such as 2m. Leave it empty for 30 seconds.
    Default: ""
  ApiVersion:
    Type: String
    Description: The version of the search service's REST API. Leave it empty for one that reports the budget.
    Default: ""
  MoveFrom:
    Type: String
    Description: To move the stored queue to another search service on purpose, the endpoint of the old one
    Default: ""
  ScheduledIndexers:
    Type: CommaDelimitedList
    Description: Names or globs of indexers to trigger on a schedule, separated by commas
    Default: ""
    AllowedPattern: '[^"\\]*'
    ConstraintDescription: must be names or globs with no quotes
  TriggerSchedule:
    Type: String
    Description: When to trigger those indexers, as rate(...) or cron(...) in UTC
    Default: rate(1 hour)
    AllowedPattern: (rate|cron)\(.+\)
  ScheduledPriority:
    Type: String
    Description: The priority of those triggers
    Default: normal
    AllowedValues: [urgent, normal, bulk]
  NotifyUrlSecretArn:
    Type: String
    Description: The ARN of a secret that holds a URL to tell of trouble, such as a Slack webhook
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:.+-\w{6})?
    ConstraintDescription: must be the full ARN of a secret in Secrets Manager, and not its value
  NotifyFormat:
    Type: String
    Description: The form of the notifications
    Default: slack
    AllowedValues: [slack, teams]
  AlarmEmail:
    Type: String
    Description: An e-mail address for the alarms
    Default: ""
    AllowedPattern: ([^@\s]+@[^@\s]+)?
  LowBudgetSeconds:
    Type: Number
    Description: Raise an alarm when less runtime than this is left today
    Default: 3600
    MinValue: 1
  StuckQueueSeconds:
    Type: Number
    Description: Raise an alarm when a trigger has waited this long. The default, 26 hours, outlasts a wait for the refill.
    Default: 93600
    MinValue: 60
  LogRetentionDays:
    Type: Number
    Description: How long logs are kept
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]
  MemorySize:
    Type: Number
    Description: Megabytes of memory. 128 holds 3,000 indexers, but Lambda gives processor time in proportion.
    Default: 256
    MinValue: 128
    MaxValue: 10240

Rules:
  SignsInToAzure:
    Assertions:
      - AssertDescription: Give ApiKeySecretArn, or both AzureClientId and AzureTenantId
        Assert: !Or
          - !Not [!Equals [!Ref ApiKeySecretArn, ""]]
          - !And
            - !Not [!Equals [!Ref AzureClientId, ""]]
            - !Not [!Equals [!Ref AzureTenantId, ""]]

Conditions:
  HasApiKey: !Not [!Equals [!Ref ApiKeySecretArn, ""]]
  HasClientSecret: !Not [!Equals [!Ref ClientSecretArn, ""]]
  UsesWebIdentity: !Not [!Or [!Condition HasApiKey, !Condition HasClientSecret]]
  HasNotifyUrl: !Not [!Equals [!Ref NotifyUrlSecretArn, ""]]
  HasScheduledIndexers: !Not [!Equals [!Join ["", !Ref ScheduledIndexers], ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Resources:
  Function:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Accepts triggers, and runs their indexers when the budget allows
      CodeUri: . # `sam build --cached` watches only this folder, so it must hold internal/ and go.mod too.
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [arm64]
      MemorySize: !Ref MemorySize
      Timeout: 116 # A tick gets 110 seconds, its notification 3, and the reply 3.
      RecursiveLoop: Allow # One wake may ask for the next, for as long as a run is held or awaited.
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref LogGroup
      FunctionUrlConfig:
        AuthType: NONE # The function checks its own tokens, since webhook senders cannot sign for AWS.
      EventInvokeConfig:
        MaximumRetryAttempts: 0 # The next tick is the retry.
        MaximumEventAgeInSeconds: 900
      Environment:
        Variables:
          AZURE_SEARCH_ENDPOINT: !Ref SearchEndpoint
          AZURE_SEARCH_API_KEY_ARN: !Ref ApiKeySecretArn
          AZURE_CLIENT_ID: !Ref AzureClientId
          AZURE_TENANT_ID: !Ref AzureTenantId
          AZURE_CLIENT_SECRET_ARN: !Ref ClientSecretArn
          INDEXGATE_TABLE: !Ref Table
          INDEXGATE_WAKE_QUEUE: !Ref WakeQueue
          INDEXGATE_TOKEN_ARN: !Ref Token
          INDEXGATE_READ_TOKEN_ARN: !Ref ReadToken
          INDEXGATE_WEBHOOK_TOKEN_ARN: !Ref WebhookToken
          INDEXGATE_NOTIFY_URL_ARN: !Ref NotifyUrlSecretArn
          INDEXGATE_NOTIFY_FORMAT: !Ref NotifyFormat
          INDEXGATE_DAILY_CAP: !Ref DailyCap
          INDEXGATE_SETTLE: !Ref Settle
          INDEXGATE_API_VERSION: !Ref ApiVersion
          INDEXGATE_MOVE_FROM: !Ref MoveFrom
      Events:
        Wake:
          Type: SQS
          Properties:
            Queue: !GetAtt WakeQueue.Arn
            BatchSize: 10 # There is no batching window, since that would delay the runs.
        Tick:
          Type: ScheduleV2
          Properties:
            Description: Settles the runs in flight, and starts what fits
            ScheduleExpression: rate(1 minute)
            OmitName: true
            RetryPolicy:
              MaximumRetryAttempts: 0
        Triggers:
          Type: ScheduleV2
          Properties:
            Description: Triggers the indexers of ScheduledIndexers
            ScheduleExpression: !Ref TriggerSchedule
            State: !If [HasScheduledIndexers, ENABLED, DISABLED]
            OmitName: true
            Input: !Sub
              - '{"indexers": ["${Names}"], "priority": "${ScheduledPriority}"}'
              - Names: !Join ['", "', !Ref ScheduledIndexers]

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: indexgate
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt LogGroup.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:Query]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [sqs:SendMessage, sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt WakeQueue.Arn
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue]
                Resource:
                  - !Ref Token
                  - !Ref ReadToken
                  - !Ref WebhookToken
                  - !If [HasApiKey, !Ref ApiKeySecretArn, !Ref AWS::NoValue]
                  - !If [HasClientSecret, !Ref ClientSecretArn, !Ref AWS::NoValue]
                  - !If [HasNotifyUrl, !Ref NotifyUrlSecretArn, !Ref AWS::NoValue]
              - !If
                - UsesWebIdentity
                - Effect: Allow
                  Action: [sts:GetWebIdentityToken]
                  Resource: "*" # The conditions limit it.
                  Condition:
                    ForAllValues:StringEquals:
                      sts:IdentityTokenAudience:
                        - api://AzureADTokenExchange
                        - api://AzureADTokenExchangeUSGov
                        - api://AzureADTokenExchangeChina
                    StringEquals:
                      sts:SigningAlgorithm: RS256
                    NumericLessThanEquals:
                      sts:DurationSeconds: 300
                - !Ref AWS::NoValue

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate # It may hold accepted triggers.
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true

  # The function is frozen between invocations, so its timer is a delayed message to itself.
  WakeQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 120 # Lambda requires at least the function's timeout.
      MessageRetentionPeriod: 300 # By then a tick has done the message's work.
      SqsManagedSseEnabled: true

  Token:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: indexgate's token, which opens everything. Several, separated by commas, allow rotation.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  ReadToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: indexgate's read token, which opens only the GET routes and a dashboard without controls
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  WebhookToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: indexgate's webhook token, which opens only the webhook routes
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  LogGroup:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  LowBudgetAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Little of today's indexer runtime is left. Run `indexgate report` to see what spent it (docs/alarms.md#low-budget).
      Namespace: indexgate
      MetricName: RemainingSeconds
      Dimensions: [{Name: FunctionName, Value: !Ref Function}]
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: LessThanThreshold
      Threshold: !Ref LowBudgetSeconds
      TreatMissingData: notBreaching # A tier with no quota has no such figure.
      AlarmActions: [!Ref AlarmTopic]

  StuckQueueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A trigger has waited too long. `indexgate queue` says for what (docs/alarms.md#stuck-queue).
      Namespace: indexgate
      MetricName: OldestWaitSeconds
      Dimensions: [{Name: FunctionName, Value: !Ref Function}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref StuckQueueSeconds
      TreatMissingData: ignore
      AlarmActions: [!Ref AlarmTopic]

  FailedTriggersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Triggers have failed for good. `indexgate queue` gives Azure's message (docs/alarms.md#failed-triggers).
      Namespace: indexgate
      MetricName: TriggersFailed
      Dimensions: [{Name: FunctionName, Value: !Ref Function}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  TickStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No tick has done its work for 15 minutes, so waiting triggers do not start (docs/alarms.md#tick-stopped).
      Namespace: indexgate
      MetricName: Ticks
      Dimensions: [{Name: FunctionName, Value: !Ref Function}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]

  ScheduledTriggersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasScheduledIndexers
    Properties:
      AlarmDescription: A schedule's triggers were not accepted. The log says why (docs/alarms.md#scheduled-triggers-refused).
      Namespace: indexgate
      MetricName: SchedulesRefused
      Dimensions: [{Name: FunctionName, Value: !Ref Function}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  FunctionUrl:
    Description: The address of the HTTP API and the dashboard
    Value: !GetAtt FunctionUrl.FunctionUrl
  TokenSecretArn:
    Description: The secret that holds the token
    Value: !Ref Token
  ReadTokenSecretArn:
    Description: The secret that holds the read token
    Value: !Ref ReadToken
  WebhookTokenSecretArn:
    Description: The secret that holds the webhook token
    Value: !Ref WebhookToken
  RoleArn:
    Description: The subject of the Entra app's federated credential, when signing in with no secret
    Value: !GetAtt Role.Arn
  FunctionName:
    Description: The function's name, which is also the dimension of its metrics
    Value: !Ref Function
  LogGroupName:
    Description: Where the function logs
    Value: !Ref LogGroup
  AlarmTopicArn:
    Description: The topic to which the alarms go
    Value: !Ref AlarmTopic
