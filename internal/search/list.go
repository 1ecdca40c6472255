package search

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"indexgate/internal/web"
)

const (
	// pageSize is the largest page that the API allows. No service holds more indexers than this.
	pageSize = 3000
	// pageSizeSince is the date of the first api-version that takes pageSize.
	pageSizeSince = "2026-08-01"
	// A list is abandoned after this many pages in a row with nothing new, or this many items. Such a list would
	// never end, and each page is billed.
	maxStalePages = 10
	maxItems      = 20 * pageSize
)

// named is the key of every item in a list.
type named struct {
	Name string `json:"name"`
}

func (n named) key() string { return n.Name }

type page[Item any] struct {
	Value    []Item `json:"value"`
	NextLink string `json:"@odata.nextLink"`
}

// list reads a whole collection, each name once, in the service's order. fields is a $select, or empty for all.
func (c *Client) list[Item interface{ key() string }, Result any](
	ctx context.Context, collection, fields string, convert func(Item) Result,
) ([]Result, error) {
	req := c.newRequest("list /"+collection, http.MethodGet, collection)
	if fields != "" {
		req.URL += "&$select=" + fields
	}
	if c.version >= pageSizeSince {
		req.URL += "&pageSize=" + strconv.Itoa(pageSize)
	}

	var results []Result
	seen, visited, stalePages := map[string]bool{}, map[string]bool{}, 0
	for !visited[req.URL] {
		visited[req.URL] = true
		body, r, err := c.fetch[page[Item]](ctx, req)
		if err != nil {
			return nil, err
		}
		if body.Value == nil {
			return nil, r.failure(errForeignReply)
		}
		stalePages++
		for _, item := range body.Value {
			if name := item.key(); name != "" && !seen[name] {
				seen[name], stalePages = true, 0
				results = append(results, convert(item))
			}
		}
		if body.NextLink == "" {
			break
		}
		if stalePages >= maxStalePages || len(results) > maxItems {
			return nil, r.failure(fmt.Errorf("the list has not ended after %d pages", len(visited)))
		}
		if req.URL, err = c.nextPage(req.URL, body.NextLink); err != nil {
			return nil, r.failure(err)
		}
	}
	return results, nil
}

// nextPage resolves the link to the next page. A link to another host is an error: following it would leak the
// credential, and ignoring it would return part of the list as if it were complete.
func (c *Client) nextPage(current, link string) (string, error) {
	next, err := url.Parse(current)
	if err == nil {
		next, err = next.Parse(link)
	}
	if err != nil {
		return "", errors.New("the link to the next page is not a URL")
	}
	if !web.SameOrigin(next, c.endpoint) {
		return "", fmt.Errorf("the next page is on another host, %s://%s, which must not get the credential", next.Scheme, next.Host)
	}
	if !next.Query().Has("api-version") {
		next.RawQuery = join("&", next.RawQuery, "api-version="+url.QueryEscape(c.version))
	}
	return next.String(), nil
}
