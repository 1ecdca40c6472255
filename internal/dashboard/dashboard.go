// Package dashboard renders the function's web pages. It is given all that it shows, and does no I/O.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"sync"

	"indexgate/internal/report"
	"indexgate/internal/text"
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed pages/style.css
	style string
	//go:embed pages/refresh.js
	script string
)

// pages is parsed on first use, so that a cold start which serves a trigger does not pay for it.
var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"count":  text.Count[int],
		"number": func(n int) string { return report.Number(int64(n)) },
	}).ParseFS(pageFiles, "pages/*.html"))
})

// ContentSecurityPolicy allows the pages' own style sheet, script and forms, and nothing from elsewhere.
var ContentSecurityPolicy = sync.OnceValue(func() string {
	return "default-src 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
		"; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
})

func hashSource(content string) string {
	digest := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

// Visit is who is looking, and at what.
type Visit struct {
	// Endpoint is the search service.
	Endpoint *url.URL
	Place    Place
	// SignedIn means that the reader has a cookie, and so can sign out.
	SignedIn bool
	// Controls means that the reader may pause, resume, retry and cancel.
	Controls bool
	// Done is the control that the reader has just used, if any.
	Done Done
}

// Place is which page to show. It is kept in the query, so that every page has the same relative links
// behind a proxy that adds a prefix, and so that it survives signing in and using a control.
type Place struct {
	// Indexer chooses that indexer's page. Without it, the page is the overview.
	Indexer string
	// Find narrows the overview's lists, and All shows every row of them.
	Find string
	All  bool
}

// PlaceOf reads a place from a query, and ignores anything else in it.
func PlaceOf(query url.Values) Place {
	return Place{Indexer: strings.TrimSpace(query.Get("indexer")), Find: strings.TrimSpace(query.Get("find")), All: query.Has("all")}
}

// Query is the inverse of PlaceOf.
func (p Place) Query() url.Values {
	query := url.Values{}
	if p.Indexer != "" {
		query.Set("indexer", p.Indexer)
	}
	if p.Find != "" {
		query.Set("find", p.Find)
	}
	if p.All {
		query.Set("all", "")
	}
	return query
}

// URL is a relative address that keeps the place, such as that of "./" or "controls".
func (p Place) URL(path string) string {
	if query := p.Query(); len(query) > 0 {
		return path + "?" + query.Encode()
	}
	return path
}

// WithAll is the same page with every row.
func (p Place) WithAll() Place {
	p.All = true
	return p
}

// SignIn renders the form that asks for a token. Refused means that a wrong one was just given.
func SignIn(place Place, refused bool) ([]byte, error) {
	return render("sign-in", struct {
		Place   Place
		Refused bool
	}{place, refused})
}

// Problem renders a page that could not be shown, or a control that did not work, with the reason.
func Problem(visit Visit, headline, detail string) ([]byte, error) {
	return render("problem", struct {
		Visit
		Headline, Detail string
	}{visit, headline, detail})
}

func render[View any](name string, view View) ([]byte, error) {
	var body bytes.Buffer
	if err := pages().ExecuteTemplate(&body, name, view); err != nil {
		return nil, fmt.Errorf("render the %s page: %w", name, err)
	}
	return body.Bytes(), nil
}
