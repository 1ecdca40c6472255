// Package table keeps the queue in Azure Table Storage, which several replicas of the function share.
//
// Every item is an entity in one partition, so that one query lists a prefix in the order of keys.
// An item's version is the entity's ETag.
package table

import (
	"context"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/data/aztables"

	"indexgate/internal/azstorage"
	"indexgate/internal/store"
)

// Role is the built-in role that an identity needs on the table.
const Role = "Storage Table Data Contributor"

// triesWhileBusy lets a burst of writes wait out throttling for about half a minute.
const triesWhileBusy = 30

// Store is a [store.Store] on one table.
type Store struct {
	client *aztables.Client
	name   string
}

var _ store.Store = (*Store)(nil)

// Open returns the store in the named table. It makes the table only if it is missing, so an
// identity whose role covers just the table can open it.
func Open(ctx context.Context, account *aztables.ServiceClient, name string) (*Store, error) {
	s := &Store{client: account.NewClient(name), name: name}
	_, err := s.client.NewListEntitiesPager(&aztables.ListEntitiesOptions{Top: new(int32(1))}).NextPage(ctx)
	if hasCode(err, aztables.TableNotFound) {
		if _, err = s.client.CreateTable(ctx, nil); hasCode(err, aztables.TableAlreadyExists) { // Another replica made it.
			err = nil
		}
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, key string) (store.Item, error) {
	reply, err := s.client.GetEntity(ctx, partition, rowKey(key), nil)
	switch {
	case hasCode(err, aztables.ResourceNotFound):
		return store.Item{Key: key}, nil
	case err != nil:
		return store.Item{}, s.explain(err)
	}
	item, _ := decode(reply.Value) // The row's key is one of ours, since we asked for it.
	return item, nil
}

// Put implements [store.Store].
func (s *Store) Put(ctx context.Context, item store.Item) (string, error) {
	ctx = neverResend(ctx)
	if item.Version == "" {
		// Without this header, the reply repeats the whole entity.
		reply, err := s.client.AddEntity(policy.WithHTTPHeader(ctx, http.Header{"Prefer": {"return-no-content"}}), encode(item), nil)
		return string(reply.ETag), s.explainWrite(err)
	}
	reply, err := s.client.UpdateEntity(ctx, encode(item), &aztables.UpdateEntityOptions{
		IfMatch: new(azcore.ETag(item.Version)), UpdateMode: aztables.UpdateModeReplace,
	})
	return string(reply.ETag), s.explainWrite(err)
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, key, version string) error {
	if version == "" { // No stored item has this version, and the service has no way to say it.
		return store.ErrConflict
	}
	_, err := s.client.DeleteEntity(neverResend(ctx), partition, rowKey(key), &aztables.DeleteEntityOptions{IfMatch: new(azcore.ETag(version))})
	return s.explainWrite(err)
}

// List implements [store.Store]. It holds one page, of 1,000 items at most, at a time.
func (s *Store) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	// The letter g sorts after every hexadecimal digit.
	filter := fmt.Sprintf("PartitionKey eq '%s' and RowKey ge '%s' and RowKey lt '%[2]sg'", partition, rowKey(prefix))
	for pages := s.client.NewListEntitiesPager(&aztables.ListEntitiesOptions{Filter: &filter}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return s.explain(err)
		}
		for _, entity := range page.Entities {
			if item, ours := decode(entity); ours {
				if err := visit(item); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// neverResend repeats only a write that the service certainly refused. Had a first try applied, a
// second would fail its condition, and the caller would take its own write for someone else's.
func neverResend(ctx context.Context) context.Context {
	retry := azstorage.Retry
	retry.MaxRetries = triesWhileBusy
	retry.ShouldRetry = func(reply *http.Response, err error) bool {
		return err == nil && reply.StatusCode == http.StatusServiceUnavailable && azstorage.Code(runtime.NewResponseError(reply)) == "ServerBusy"
	}
	return policy.WithRetryOptions(ctx, retry)
}

func hasCode(err error, code aztables.TableErrorCode) bool {
	return azstorage.Code(err) == string(code)
}

func (s *Store) explainWrite(err error) error {
	switch {
	case err == nil:
		return nil
	case hasCode(err, aztables.EntityAlreadyExists), hasCode(err, aztables.UpdateConditionNotSatisfied), hasCode(err, aztables.ResourceNotFound):
		return store.ErrConflict
	}
	return s.explain(err)
}

func (s *Store) explain(err error) error {
	return fmt.Errorf("table %s: %w", s.name, azstorage.Explain(err, Role))
}
