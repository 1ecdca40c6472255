// Package verify checks what indexgate assumes about Azure AI Search against a real service.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"indexgate/internal/fleet"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/search"
)

// Result is what became of an assumption. The values are public.
type Result string

// The results.
const (
	Held          Result = "held"
	Broken        Result = "broken"
	NotObservable Result = "not-observable"
)

// Check is one assumption and what the service showed of it. Evidence may hold text from Azure, unescaped.
type Check struct {
	ID         string `json:"id"`
	Assumption string `json:"assumption"`
	Result     Result `json:"result"`
	Evidence   string `json:"evidence"`
}

// finding is a Check without its subject.
type finding struct {
	result   Result
	evidence string
}

func held(format string, args ...any) finding   { return finding{Held, fmt.Sprintf(format, args...)} }
func broken(format string, args ...any) finding { return finding{Broken, fmt.Sprintf(format, args...)} }
func notObservable(format string, args ...any) finding {
	return finding{NotObservable, fmt.Sprintf(format, args...)}
}

// assumption judges some evidence.
type assumption[Evidence any] struct {
	id, text string
	judge    func(Evidence) finding
}

func judgeAll[Evidence any](assumptions []assumption[Evidence], evidence Evidence) []Check {
	checks := make([]Check, len(assumptions))
	for i, a := range assumptions {
		f := a.judge(evidence)
		checks[i] = Check{a.id, a.text, f.result, f.evidence}
	}
	return checks
}

// sampleSize bounds the statuses read, since requests cost money. It is a whole Serverless fleet.
const sampleSize = 30

// reading is what a service shows without being asked to do anything.
type reading struct {
	// before and after enclose the statuses in time. With noRuntime they are zero.
	before, after search.Stats
	noRuntime     error
	indexers      []fleet.Indexer
	knowledge     []fleet.KnowledgeSource
	listErr       error // of the skillsets, data sources or knowledge sources
	statuses      []status
}

type status struct {
	indexer string
	run.Status
}

// ReadOnly checks the assumptions that GET requests can show. It makes about 36 at most. An error means
// that the service could not be read.
func ReadOnly(ctx context.Context, g gate.Gate) ([]Check, error) {
	var r reading
	var err error
	if r.before, err = g.Search.Stats(ctx); errors.Is(err, search.ErrNoRuntime) {
		r.noRuntime = err
	} else if err != nil {
		return nil, err
	}
	if r.indexers, err = g.Search.Indexers(ctx); err != nil {
		return nil, err
	}
	_, skillsetsErr := g.Search.Skillsets(ctx)
	_, sourcesErr := g.Search.DataSources(ctx)
	r.knowledge, err = g.Search.KnowledgeSources(ctx)
	r.listErr = cmp.Or(skillsetsErr, sourcesErr, err)

	names := make([]string, min(sampleSize, len(r.indexers)))
	for i := range names {
		names[i] = r.indexers[i*len(r.indexers)/len(names)].Name
	}
	r.statuses = make([]status, len(names))
	err = g.Scan(ctx, names, func(i int, s run.Status, err error) error {
		r.statuses[i] = status{names[i], s}
		return err
	})
	if err == nil && r.noRuntime == nil {
		r.after, err = g.Search.Stats(ctx)
	}
	if err != nil {
		return nil, err
	}
	return judgeAll(serviceAssumptions, r), nil
}
