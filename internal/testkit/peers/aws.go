package peers

import (
	"context"
	"crypto/rand"
	"net"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"indexgate/internal/store/dynamo"
)

// The peers check no signature, so these stand in for an account.
const (
	region    = "us-east-1"
	accessKey = "testing"
)

// AWSConfig sends every request of an AWS client to url.
func AWSConfig(url string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: &url,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: accessKey}, nil
		}),
	}
}

// Dynamo is DynamoDB, played by dynalite in memory.
type Dynamo struct {
	*Process
	URL string
}

// StartDynamo starts a DynamoDB with no tables.
func StartDynamo(t testing.TB) *Dynamo {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	preload := "NODE_OPTIONS=--require " + strconv.Quote(filepath.Join(Root(), "internal", "testkit", "peers", "dynalite.js"))
	process := Start(t, address, []string{preload}, Tool(t, "dynalite"), "--host", host, "--port", port, "--createTableMs", "0")
	return &Dynamo{process, "http://" + address}
}

// NewTable makes an empty table with the template's keys, and returns its name.
func (d *Dynamo) NewTable(t testing.TB) string {
	t.Helper()
	client, name := dynamodb.NewFromConfig(AWSConfig(d.URL)), "indexgate-"+rand.Text()
	_, err := client.CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName:   &name,
		BillingMode: types.BillingModePayPerRequest,
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: new(dynamo.PartitionKey), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: new(dynamo.SortKey), AttributeType: types.ScalarAttributeTypeS},
		},
		KeySchema: []types.KeySchemaElement{
			{AttributeName: new(dynamo.PartitionKey), KeyType: types.KeyTypeHash},
			{AttributeName: new(dynamo.SortKey), KeyType: types.KeyTypeRange},
		},
	})
	if err == nil {
		waiter := dynamodb.NewTableExistsWaiter(client, func(o *dynamodb.TableExistsWaiterOptions) {
			o.MinDelay, o.MaxDelay = 5*time.Millisecond, 100*time.Millisecond
		})
		err = waiter.Wait(t.Context(), &dynamodb.DescribeTableInput{TableName: &name}, startTimeout)
	}
	if err != nil {
		t.Fatalf("create a table: %v", err)
	}
	return name
}

// Store opens the queue's store in a table from NewTable.
func (d *Dynamo) Store(table string) *dynamo.Store {
	return dynamo.New(AWSConfig(d.URL), table)
}

// Env points the Lambda function at a table from NewTable.
func (d *Dynamo) Env(table string) []string {
	return []string{"AWS_ENDPOINT_URL_DYNAMODB=" + d.URL, "INDEXGATE_TABLE=" + table}
}

// Moto plays Secrets Manager and SQS.
type Moto struct {
	*Process
	URL string
}

// StartMoto starts an account with no secrets and no queues.
func StartMoto(t testing.TB) *Moto {
	t.Helper()
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	process := Start(t, address, nil, Tool(t, "moto_server"), "--host", host, "--port", port)
	return &Moto{process, "http://" + address}
}

// CreateSecret stores a secret, and returns its ARN.
func (m *Moto) CreateSecret(t testing.TB, value string) string {
	t.Helper()
	secret, err := secretsmanager.NewFromConfig(AWSConfig(m.URL)).CreateSecret(t.Context(),
		&secretsmanager.CreateSecretInput{Name: new("indexgate-" + rand.Text()), SecretString: &value})
	if err != nil {
		t.Fatalf("create a secret: %v", err)
	}
	return *secret.ARN
}

// Env points the Lambda function at this account.
func (m *Moto) Env() []string {
	return []string{"AWS_ENDPOINT_URL_SECRETS_MANAGER=" + m.URL, "AWS_ENDPOINT_URL_SQS=" + m.URL}
}
