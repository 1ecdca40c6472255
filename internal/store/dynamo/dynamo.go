// Package dynamo keeps the queue in a DynamoDB table, which many instances of the function share.
//
// Every item has the same partition key, so that one Query lists a prefix in the order of keys.
// A partition takes 1,000 write units a second, so a large burst of writes is throttled, and waits.
package dynamo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"indexgate/internal/store"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// The names of the table's key attributes. Both are strings.
const (
	PartitionKey = "pk"
	SortKey      = "sk"
)

const (
	partition        = "queue"
	versionAttribute = "ver"
	dataAttribute    = "data"

	// unversioned is the version of an item that has none of its own, because something else wrote it.
	unversioned = "unversioned"
)

type attributes = map[string]types.AttributeValue

// Store is a [store.Store] on one table.
type Store struct {
	client *dynamodb.Client
	table  *string
}

var _ store.Store = (*Store)(nil)

// New returns the store in a table that exists. It makes no request, and sets its own rules for retries.
func New(config aws.Config, table string) *Store {
	client := dynamodb.NewFromConfig(config, func(o *dynamodb.Options) { o.Retryer = readRetryer })
	return &Store{client: client, table: &table}
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, key string) (store.Item, error) {
	reply, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: s.table, Key: keyOf(key), ConsistentRead: new(true)})
	switch {
	case err != nil:
		return store.Item{}, s.explain(err)
	case len(reply.Item) == 0:
		return store.Item{Key: key}, nil
	}
	return decode(reply.Item), nil
}

// Put implements [store.Store].
func (s *Store) Put(ctx context.Context, item store.Item) (string, error) {
	version := store.NewVersion()
	input := &dynamodb.PutItemInput{TableName: s.table, Item: keyOf(item.Key)}
	input.Item[versionAttribute] = text(version)
	input.Item[dataAttribute] = &types.AttributeValueMemberB{Value: append([]byte{}, item.Data...)}
	input.ConditionExpression, input.ExpressionAttributeValues = hasVersion(item.Version)
	_, err := s.client.PutItem(ctx, input, neverResend)
	return version, s.explain(err)
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, key, version string) error {
	input := &dynamodb.DeleteItemInput{TableName: s.table, Key: keyOf(key)}
	input.ConditionExpression, input.ExpressionAttributeValues = hasVersion(version)
	_, err := s.client.DeleteItem(ctx, input, neverResend)
	return s.explain(err)
}

// List implements [store.Store]. It holds one page, of 1 MB at most, at a time.
func (s *Store) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	condition, values := PartitionKey+" = :partition", attributes{":partition": text(partition)}
	if prefix != "" { // DynamoDB refuses an empty key value.
		condition += " AND begins_with(" + SortKey + ", :prefix)"
		values[":prefix"] = text(prefix)
	}
	pages := dynamodb.NewQueryPaginator(s.client, &dynamodb.QueryInput{
		TableName: s.table, KeyConditionExpression: &condition, ExpressionAttributeValues: values, ConsistentRead: new(true),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return s.explain(err)
		}
		for _, stored := range page.Items {
			if err := visit(decode(stored)); err != nil {
				return err
			}
		}
	}
	return nil
}

// decode also hands on an item that is damaged or not ours, so that it can be reported and deleted.
func decode(stored attributes) store.Item {
	item := store.Item{Key: textOf(stored[SortKey]), Version: cmp.Or(textOf(stored[versionAttribute]), unversioned)}
	if data, ok := stored[dataAttribute].(*types.AttributeValueMemberB); ok {
		item.Data = data.Value
	}
	return item
}

func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, refused := errors.AsType[*types.ConditionalCheckFailedException](err); refused {
		return store.ErrConflict
	}
	return fmt.Errorf("table %s: %w", *s.table, err)
}

// hasVersion is the condition that the stored item has the version, where "" stands for no item.
func hasVersion(version string) (*string, attributes) {
	switch version {
	case "":
		return new("attribute_not_exists(" + SortKey + ")"), nil
	case unversioned:
		condition := fmt.Sprintf("attribute_exists(%s) AND (NOT attribute_type(%[2]s, :string) OR %[2]s = :empty)", SortKey, versionAttribute)
		return &condition, attributes{":string": text("S"), ":empty": text("")}
	}
	return new(versionAttribute + " = :version"), attributes{":version": text(version)}
}

func keyOf(key string) attributes {
	return attributes{PartitionKey: text(partition), SortKey: text(key)}
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func textOf(value types.AttributeValue) string {
	if s, ok := value.(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}
