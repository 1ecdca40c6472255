package searchsim

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type pageJSON struct {
	Value    []object `json:"value"`
	NextLink string   `json:"@odata.nextLink,omitempty"`
}

// list answers with a page in order of name. The skip token is the first name
// of the next page, so a page holds its place while objects come and go.
func (s *Service) list(req Request, query url.Values) reply {
	size, err := strconv.Atoi(cmp.Or(query.Get("pageSize"), strconv.Itoa(s.cfg.PageSize)))
	if err != nil || size < 1 {
		return failure(http.StatusBadRequest, "pageSize must be a positive integer.")
	}
	first, err := base64.StdEncoding.DecodeString(query.Get("$skiptoken"))
	if err != nil {
		return failure(http.StatusBadRequest, "The $skiptoken is invalid.")
	}
	c := s.collections[req.collection]
	from, _ := slices.BinarySearch(c.names, string(first))
	to := min(from+min(size, s.cfg.MaxPageSize), len(c.names))
	if s.cfg.PagesOverlap {
		from = max(0, from-1)
	}
	page := pageJSON{Value: []object{}}
	for _, name := range c.names[from:to] {
		page.Value = append(page.Value, c.byName[name].shownIn(query.Get("api-version")).selected(query.Get("$select")))
	}
	if to < len(c.names) {
		query.Set("$skiptoken", base64.StdEncoding.EncodeToString([]byte(c.names[to])))
		page.NextLink = linkTo(req.HTTP, query)
	}
	return jsonReply(http.StatusOK, page)
}

func (o object) selected(fields string) object {
	if fields == "" || fields == "*" {
		return o
	}
	chosen := object{}
	for field := range strings.SplitSeq(fields, ",") {
		field = strings.TrimSpace(field)
		chosen[field] = o[field]
	}
	return chosen
}

// linkTo is the absolute URL of r with another query.
func linkTo(r *http.Request, query url.Values) string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	link := url.URL{
		Scheme: cmp.Or(r.URL.Scheme, scheme), Host: cmp.Or(r.Host, r.URL.Host),
		Path: r.URL.Path, RawQuery: query.Encode(),
	}
	return link.String()
}
