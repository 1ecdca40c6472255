package queue

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"indexgate/internal/gate"
	"indexgate/internal/names"
	"indexgate/internal/search"
)

// fewNames is how many unfamiliar indexers are asked after one by one. For more, the list is cheaper.
const fewNames = 8

// verify returns the orders of a request for plain names, once the service has confirmed those that
// no record vouches for. If it cannot be asked, they are taken on trust.
func (q *Queue) verify(ctx, azure context.Context, req Request) ([]order, error) {
	orders := req.orders(req.Patterns)
	unfamiliar, err := q.unfamiliar(ctx, orders)
	if err != nil || len(unfamiliar) == 0 {
		return orders, err
	}
	if fleet, recent := q.recentNames(); recent {
		if strangers := unlisted(unfamiliar, fleet); len(strangers) > 0 && len(strangers) <= fewNames {
			return q.identify(azure, req, strangers, fleet)
		}
	}
	var missing error
	if len(unfamiliar) <= fewNames {
		if missing = q.probe(azure, unfamiliar); missing == nil {
			return orders, nil
		}
	}
	listed, err := q.list(azure, req.Patterns) // it mends a slip of case, and suggests near names
	if err == nil {
		return req.orders(listed), nil
	}
	if _, notFound := errors.AsType[*names.NotFoundError](err); notFound {
		return nil, err
	}
	return orders, missing
}

func (q *Queue) unfamiliar(ctx context.Context, orders []order) ([]*order, error) {
	vouched := make([]bool, len(orders))
	err := q.each(len(orders), func(i int) (err error) {
		r := q.records.Cached(orders[i].indexer)
		if r == nil || r.Gone {
			if r, err = q.records.Get(ctx, orders[i].indexer); err != nil {
				return err
			}
		}
		vouched[i] = r.Stored() && !r.Gone
		return nil
	})
	var unfamiliar []*order
	for i := range orders {
		if !vouched[i] {
			unfamiliar = append(unfamiliar, &orders[i])
		}
	}
	return unfamiliar, err
}

func unlisted(orders []*order, fleet []string) (names []string) {
	for _, o := range orders {
		if !slices.Contains(fleet, o.indexer) {
			names = append(names, o.indexer)
		}
	}
	return names
}

// identify is verify for a request with strangers: names that a recent list of the fleet lacks. A sender
// may repeat one for ever, so the service is asked only whether such an indexer has been created since.
func (q *Queue) identify(azure context.Context, req Request, strangers, fleet []string) ([]order, error) {
	spellings, unfit := slices.Clone(strangers), make([]string, len(strangers))
	q.Gate.Each(len(strangers), func(i int) {
		name, lower := strangers[i], strings.ToLower(strangers[i])
		unfit[i] = q.Gate.Unfit(azure, name)
		listed := slices.ContainsFunc(fleet, func(x string) bool { return strings.EqualFold(x, name) })
		if unfit[i] == gate.WhyDeleted && lower != name && !listed { // it may be both new and wrongly cased
			spellings[i], unfit[i] = lower, q.Gate.Unfit(azure, lower)
		}
	})
	known := slices.Concat(fleet, slices.DeleteFunc(slices.Clone(req.Patterns), func(name string) bool { return slices.Contains(strangers, name) }))
	why := map[string]string{}
	for i, name := range spellings {
		if unfit[i] != gate.WhyDeleted {
			known, why[name] = append(known, name), unfit[i]
		}
	}
	slices.Sort(known)
	matched, err := names.Match(req.Patterns, slices.Compact(known))
	orders := req.orders(matched)
	for i := range orders {
		orders[i].unfit = why[orders[i].indexer]
	}
	return orders, err
}

// probe reads each indexer's status and definition together, and reports one that does not exist.
func (q *Queue) probe(azure context.Context, orders []*order) error {
	return q.each(2*len(orders), func(i int) error {
		o := orders[i/2]
		if i%2 == 1 {
			if why := q.Gate.Unfit(azure, o.indexer); why == gate.WhyDisabled {
				o.unfit = why
			}
			return nil
		}
		status, err := q.Gate.Search.Status(azure, o.indexer)
		if search.StatusOf(err) == http.StatusNotFound {
			return &names.NotFoundError{Pattern: o.indexer}
		} else if err == nil {
			o.status = &status
		}
		return nil
	})
}
