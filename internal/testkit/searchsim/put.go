package searchsim

import (
	"maps"
	"net/http"
	"strings"
)

func (d *definition) reply(status int, version string) reply {
	return jsonReply(status, d.shownIn(version)).withHeader("ETag", d.etag)
}

// shownIn leaves out the enrichment cache under a stable version, whose specification has no such field.
func (d *definition) shownIn(version string) object {
	if _, cached := d.shown["cache"]; !cached || strings.HasSuffix(strings.ToLower(version), "-preview") {
		return d.shown
	}
	shown := maps.Clone(d.shown)
	delete(shown, "cache")
	return shown
}

// put creates an indexer, or replaces its whole definition.
func (s *Service) put(req Request, version string) reply {
	stored := s.collections[Indexers].byName
	old := stored[req.Name]
	if !preconditionsHold(req.HTTP.Header, old) {
		return preconditionFailed()
	}
	fields, err := decodeObject(req.body)
	if err != nil {
		return failure(http.StatusBadRequest, "The request is invalid. Details: %v", err)
	}
	if fields["name"] != req.Name {
		return failure(http.StatusBadRequest, "The indexer's name must match the name in the URL, '%s'.", req.Name)
	}
	for _, required := range []string{"dataSourceName", "targetIndexName"} {
		if value, _ := fields[required].(string); value == "" {
			return failure(http.StatusBadRequest, "The request is invalid. Details: %s is required.", required)
		}
	}
	delete(fields, etagField)
	delete(fields, "@odata.context")

	ix := s.indexers[req.Name]
	if old == nil {
		ix = &indexer{name: req.Name}
	} else if !s.cfg.PutLosesSecrets {
		restoreSecrets(fields, old.fields)
	}
	if err := s.define(ix, fields); err != nil {
		return failure(http.StatusBadRequest, "The request is invalid. Details: %v", err)
	}
	s.indexers[ix.name] = ix
	if s.cfg.PutStartsRun {
		s.startIfIdle(ix, ByPut)
	}

	switch saved := stored[req.Name]; {
	case old == nil:
		return saved.reply(http.StatusCreated, version)
	case strings.Contains(req.HTTP.Header.Get("Prefer"), "return=representation"):
		return saved.reply(http.StatusOK, version)
	default:
		return reply{status: http.StatusNoContent}.withHeader("ETag", saved.etag)
	}
}

// preconditionsHold checks If-Match and If-None-Match against d, which may be nil.
func preconditionsHold(header http.Header, d *definition) bool {
	matches := func(etag string) bool { return d != nil && (etag == "*" || etag == d.etag) }
	ifMatch := header.Get("If-Match")
	return (ifMatch == "" || matches(ifMatch)) && !matches(header.Get("If-None-Match"))
}

func preconditionFailed() reply {
	return failure(http.StatusPreconditionFailed, "The precondition given in one of the request headers evaluated to false.")
}
