package server

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"indexgate/internal/budget"
	"indexgate/internal/names"
)

// The limits on a request's body, in bytes.
const (
	// maxBody is twice Event Grid's largest batch, and holds names.MaxPatterns of the longest ids.
	maxBody = 2 << 20
	// maxWebhookBody is above GitHub's largest payload, 25 MB. Such a body is read but not kept.
	maxWebhookBody = 26 << 20
	// maxOpenBody bounds what is read from a caller with no token: a handshake or the sign-in form.
	maxOpenBody = 64 << 10
)

// readBody returns the first keep bytes of a body that is at most limit bytes long, without a byte-order mark.
func readBody(r *http.Request, keep, limit int64) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "", "the body is over this route's limit of %d bytes", limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	if r.Body == nil {
		return nil, nil
	}
	body := &io.LimitedReader{R: r.Body, N: limit + 1}
	kept, err := io.ReadAll(io.LimitReader(body, keep))
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	switch {
	case body.N == 0:
		return nil, tooLarge
	case err != nil:
		return nil, fmt.Errorf("read the request's body: %w", err)
	}
	kept, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), kept)
	return kept, err
}

// readForm reads what an HTML form has posted. A field that cannot be read is left out.
func readForm(r *http.Request, limit int64) (url.Values, error) {
	body, err := readBody(r, limit, limit)
	form, _ := url.ParseQuery(string(body))
	return form, err
}

// fields maps the names that a JSON object may have to what reads their values.
type fields map[string]func(jsontext.Value) error

var errGivenTwice = errors.New("it is given twice")

// read decodes a request's body, whatever its content type claims: curl calls JSON a form.
func (f fields) read(r *http.Request) error {
	body, err := readBody(r, maxBody, maxBody)
	if err != nil {
		return err
	}
	return f.decode(body)
}

// decode takes an empty body for an empty object, and null for a field that was left out.
func (f fields) decode(body []byte) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	var object map[string]jsontext.Value
	err := json.Unmarshal(body, &object)
	switch syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return badField(fmt.Sprintf("%.60s", syntax.JSONPointer.LastToken()), errGivenTwice)
	case malformed:
		return refuse(http.StatusBadRequest, "", "the body is not JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset+1)
	case err != nil || object == nil:
		return refuse(http.StatusBadRequest, "", "the body must be a JSON object: %s", f.describe())
	}

	known := slices.Collect(maps.Keys(f))
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(object)) {
		i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, joinWords.Replace(given)) })
		if i < 0 {
			return badField(fmt.Sprintf("%.60s", given), fmt.Errorf("there is no such field: %s", f.describe()))
		}
		name := known[i]
		if seen[name] {
			return badField(name, errGivenTwice)
		}
		seen[name] = true
		if value := object[given]; string(value) != "null" {
			if err := f[name](value); err != nil {
				return badField(name, err)
			}
		}
	}
	return nil
}

// joinWords lets estimate_seconds and estimate-seconds stand for estimateSeconds.
var joinWords = strings.NewReplacer("_", "", "-", "", " ", "")

func (f fields) describe() string {
	if len(f) == 0 {
		return "this route takes no fields, and acts on the whole queue"
	}
	return "this route takes " + strings.Join(slices.Sorted(maps.Keys(f)), ", ")
}

// scalar reads a value as text, since templates and shells often quote a number or a boolean.
func scalar(parse func(text string) error) func(jsontext.Value) error {
	return func(value jsontext.Value) error {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		if text = strings.TrimSpace(text); text == "" {
			return nil
		}
		return parse(text)
	}
}

func boolean(into *bool) func(jsontext.Value) error {
	return scalar(func(text string) error {
		if *into = strings.EqualFold(text, "true"); !*into && !strings.EqualFold(text, "false") {
			return fmt.Errorf("%.40q is neither true nor false", text)
		}
		return nil
	})
}

func priority(into *budget.Priority) func(jsontext.Value) error {
	return scalar(func(text string) error { return into.UnmarshalText([]byte(text)) })
}

// optionalPriority leaves nil where none is named, so that a rule can give one.
func optionalPriority(into **budget.Priority) func(jsontext.Value) error {
	return scalar(func(text string) error {
		*into = new(budget.Priority)
		return (*into).UnmarshalText([]byte(text))
	})
}

func runCount(into *int) func(jsontext.Value) error {
	return scalar(func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < 0 || *into > names.MaxPatterns {
			return fmt.Errorf("%.40q is not a number of runs, from 0 to %d", text, names.MaxPatterns)
		}
		return nil
	})
}

func amount(into *budget.Amount) func(jsontext.Value) error {
	return scalar(func(text string) (err error) {
		*into, err = budget.ParseAmount(text)
		return err
	})
}

func seconds(into *time.Duration) func(jsontext.Value) error {
	const year = 366 * budget.Window
	return scalar(func(text string) error {
		n, err := strconv.ParseFloat(text, 64)
		if inRange := n >= 0 && n <= year.Seconds(); err != nil || !inRange {
			return fmt.Errorf("%.40q is not a number of seconds, from 0 to a year's", text)
		}
		*into = budget.FromSeconds(n)
		return nil
	})
}

// list reads a list of strings, or one string in its place.
func list(value jsontext.Value) ([]string, error) {
	items := []string{""}
	if json.Unmarshal(value, &items[0]) != nil && json.Unmarshal(value, &items) != nil {
		return nil, errors.New("expected a string, or a list of strings")
	}
	return items, nil
}

func patterns(into *[]string) func(jsontext.Value) error {
	return func(value jsontext.Value) error {
		items, err := list(value)
		if err == nil {
			*into, err = names.ParsePatterns(items...)
		}
		return err
	}
}
