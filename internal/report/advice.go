package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// Kind is a kind of advice. The values are public.
type Kind string

// The kinds.
const (
	OverQuota        Kind = "schedules-exceed-quota"
	TimeLimit        Kind = "time-limit"
	NoChangeTracking Kind = "no-change-tracking"
	NoCache          Kind = "no-cache"
	IdleSchedule     Kind = "idle-schedule"
	Bunched          Kind = "bunched-schedules"
	PrivateExecution Kind = "private-execution"
	NoDeletionPolicy Kind = "no-deletion-policy"
)

// remedies says what to do about each kind, and what that costs.
var remedies = map[Kind]string{
	OverQuota: "Run indexgate plan for intervals that fit. " +
		"The cost: changes take longer to become searchable, and work on new documents is only put off, not saved.",
	TimeLimit: "Split the source among indexers, or cut skills; where no progress is made, turn on change tracking. " +
		"The cost: each new indexer starts with a full pass over its part of the source.",
	NoChangeTracking: "Give the data source a dataChangeDetectionPolicy. " +
		"The cost: one more full pass, and changing the policy invalidates any enrichment cache. " +
		"Cosmos DB with a custom query resumes only if the query has ORDER BY _ts.",
	NoCache: "Drop or batch the skills that you can. If you often edit the skillset, add a cache to the indexer, so that an edit redoes only what it affects. " +
		"The cost: adding a cache needs a reset and a full pass, and saves nothing on new documents. " +
		"The cache is in preview, and Microsoft advises against it for SharePoint.",
	IdleSchedule: "Lengthen the interval, or start runs when the data changes. " +
		"The cost: with a longer interval, changes take longer to become searchable.",
	Bunched: "Run indexgate plan to spread their start times. " +
		"The cost: each schedule that is written may start one run.",
	PrivateExecution: "Remove executionEnvironment from the indexer's parameters. " +
		"The cost: the edit may start a run, and the source must be reachable without a private connection.",
	NoDeletionPolicy: "Give the data source a dataDeletionDetectionPolicy, or delete from the index yourself. " +
		"The cost: changing the policy invalidates any enrichment cache, which a full pass must rebuild. " +
		"A policy does not remove documents that are already orphaned, nor cover one-to-many parsing.",
}

// Advice is one thing to do, and the indexers that it concerns.
type Advice struct {
	Kind    Kind   `json:"kind"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
	// SavesSecondsPerDay sums the findings' savings that are known.
	SavesSecondsPerDay int64     `json:"saves-seconds-per-day,omitempty"`
	Findings           []Finding `json:"findings"` // the greatest saving first, and then the greatest runtime
}

// Finding is the evidence on one indexer.
type Finding struct {
	Indexer string `json:"name"`
	// KnowledgeSource generated the indexer, and is where a change must be made.
	KnowledgeSource    string `json:"knowledge-source,omitempty"`
	Evidence           string `json:"evidence"`
	SavesSecondsPerDay int64  `json:"saves-seconds-per-day,omitempty"` // zero where it cannot be known

	runtime time.Duration
}

// subject is an enabled indexer with its cost.
type subject struct {
	*fleet.Member
	load  fleet.Load
	daily time.Duration // what its schedule costs; zero if it has none, or if the cost is only assumed
}

// check looks for one kind of problem. Its find returns the evidence on an indexer, which is empty if
// there is none, and how much runtime a day the remedy would save.
type check struct {
	kind    Kind
	problem string
	find    func(subject) (evidence string, saves time.Duration)
}

// advise gives the advice that has findings among the named members, the most pressing first.
func advise(f fleet.Snapshot) []Advice {
	var subjects []subject
	for i := range f.Members {
		if m := &f.Members[i]; !m.Disabled {
			s := subject{Member: m, load: f.LoadOf(m)}
			if m.Scheduled() && s.load.Basis != fleet.Assumed {
				s.daily = s.load.Daily(m.Schedule.Interval)
			}
			subjects = append(subjects, s)
		}
	}
	advice := []Advice{}
	for _, c := range []check{
		overQuota(subjects, f.Budget),
		{TimeLimit, "Runs keep reaching the time limit.", timeLimit},
		{NoChangeTracking, "Sources do not track changes, so every run starts from nothing.", noChangeTracking},
		onlyIf(f.ShowsCaches, check{NoCache, "Costly skills run with no enrichment cache.", noCache}),
		{IdleSchedule, "Schedules mostly find nothing.", idleSchedule},
		bunched(subjects, f.Budget),
		onlyIf(f.Reading.Limited, check{PrivateExecution, "Indexers ask for private execution, which the tiers with a quota lack.", privateExecution}),
		{NoDeletionPolicy, "Sources have no deletion policy, so deleted documents stay in the index.", noDeletionPolicy},
	} {
		if a := c.apply(subjects); len(a.Findings) > 0 {
			advice = append(advice, a)
		}
	}
	return advice
}

// onlyIf returns the check, or the zero check, which finds nothing.
func onlyIf(applies bool, c check) check {
	if !applies {
		return check{}
	}
	return c
}

func (c check) apply(subjects []subject) Advice {
	a := Advice{Kind: c.kind, Problem: c.problem, Remedy: remedies[c.kind]}
	for _, s := range subjects {
		if c.find == nil || !s.Named {
			continue
		}
		if evidence, saves := c.find(s); evidence != "" {
			found := Finding{s.Name, s.KnowledgeSource, evidence, budget.Seconds(max(saves, 0)), cmp.Or(s.daily, s.Used)}
			a.Findings, a.SavesSecondsPerDay = append(a.Findings, found), a.SavesSecondsPerDay+found.SavesSecondsPerDay
		}
	}
	slices.SortStableFunc(a.Findings, func(x, y Finding) int {
		return cmp.Or(cmp.Compare(y.SavesSecondsPerDay, x.SavesSecondsPerDay), cmp.Compare(y.runtime, x.runtime))
	})
	return a
}

func timeLimit(s subject) (string, time.Duration) {
	t := s.Totals
	if t.TimeLimits < 2 && t.Stuck == 0 {
		return "", 0
	}
	evidence := fmt.Sprintf("%d of its last %d runs reached it", t.TimeLimits, t.Runs)
	if t.Stuck > 0 {
		evidence += fmt.Sprintf(", %d with no progress", t.Stuck)
	}
	return evidence + s.queryCaveat(), cmp.Or(s.daily, s.Used) / time.Duration(t.Runs-t.IdleRuns) * time.Duration(t.Stuck)
}

func noChangeTracking(s subject) (evidence string, saves time.Duration) {
	if !s.Source.LacksChangeTracking() {
		return "", 0
	}
	evidence = fmt.Sprintf("%s (%s) has no change detection policy", s.Source.Name, s.Source.Type)
	if s.daily > 0 && fleet.RunsADay(s.Schedule.Interval) > 1 {
		evidence, saves = evidence+", and is read in full "+every(s.Schedule), s.daily-s.load.PerRun
	}
	return evidence + s.queryCaveat() + s.cacheCaveat(), saves
}

func noDeletionPolicy(s subject) (string, time.Duration) {
	const seesDeletions = "SqlIntegratedChangeTrackingPolicy"
	if s.Source.Name == "" || s.Source.DeletionPolicy != "" || s.Source.ChangePolicy == seesDeletions {
		return "", 0
	}
	return fmt.Sprintf("%s (%s) has no deletion detection policy", s.Source.Name, s.Source.Type) + s.cacheCaveat(), 0
}

// costlySkills call other services, and spend the budget fastest.
var costlySkills = []string{"AzureOpenAIEmbeddingSkill", "ChatCompletionSkill", "ContentUnderstandingSkill"}

func noCache(s subject) (string, time.Duration) {
	costly := slices.DeleteFunc(slices.Clone(costlySkills), func(skill string) bool { return !slices.Contains(s.Skills, skill) })
	if s.HasCache || len(costly) == 0 || s.Source.Type == "sharepoint" {
		return "", 0
	}
	return s.Skillset + " has " + strings.Join(costly, " and ") + s.fullPass(), 0
}

func privateExecution(s subject) (string, time.Duration) {
	if !s.PrivateExecution {
		return "", 0
	}
	return `its executionEnvironment is "private"`, 0
}

func (s subject) queryCaveat() string {
	if !s.Source.UnorderedQuery {
		return ""
	}
	return "; its query also needs ORDER BY _ts"
}

func (s subject) cacheCaveat() string {
	if !s.HasCache {
		return ""
	}
	return "; adding one invalidates its cache" + s.fullPass()
}

func (s subject) fullPass() string {
	if s.Costs.AfterReset == 0 {
		return ""
	}
	return "; a full pass takes " + budget.Human(s.Costs.AfterReset)
}
