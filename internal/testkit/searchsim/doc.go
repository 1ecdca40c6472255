// Package searchsim simulates the indexer side of an Azure AI Search service.
// It shares no types with the product, so a misreading of the REST API on one
// side does not cancel out on the other.
//
//	sim := searchsim.New(searchsim.Config{Now: clk.Now, APIKey: "key"})
//	sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 10 * time.Second})
//	change := sim.AddChange("docs", time.Minute, 15)
//	client := sim.Client() // in process, at Endpoint; or httptest.NewServer(sim)
//	...
//	at, ok := sim.Searchable(change)
//
// A [Service] is deterministic and safe for concurrent use. It has no goroutines
// or timers: each call first plays, in order, whatever fell due before Config.Now.
//
// # The work model
//
// A run begins 4 seconds after it is asked for. It spends the indexer's overhead,
// then works through the changes that were there when it began, oldest first. It
// stops after [TimeLimit], and the next run resumes if the source tracks changes.
// After a reset the next run first redoes all that was ever indexed. Each second
// of each run comes off the budget. Once that is spent, new runs fail as they
// begin, and runs in flight stop [StopDelay] later unless the refill comes first.
// The budget refills at 00:00 UTC. [Config] plays each thing that Azure leaves
// undocumented both ways.
//
// # The Go API
//
// These calls count as no request. Those that change an indexer panic if it does
// not exist, since that is a mistake in the test.
//
//   - The fleet: [Service.AddIndexer], [Service.DeleteIndexer], [Service.SetDisabled],
//     [Service.SetSchedule], [Service.AddDataSource], [Service.AddSkillset],
//     [Service.AddKnowledgeSource], [Service.Delete].
//   - Work: [Service.AddChange], [Service.StartRun], [Service.Reset], [Service.ResetDocuments], [Service.Script],
//     [Service.SeedHistory].
//   - The budget: [Service.Spend], [Service.SpendAs], [Service.SetQuota].
//   - Ground truth: [Service.Searchable], [Service.Pending], [Service.Busy], [Service.Runs],
//     [Service.RunsOf], [Service.LastRun], [Service.Resets], [Service.Definition],
//     [Service.Used], [Service.Remaining], [Service.Lockout], [Service.CutRuns],
//     [Service.Requests].
//   - Faults: [Service.Inject], [Service.ClearFaults], [Service.Intercept].
//
// # The REST API
//
// An object is addressed as /indexers('NAME') or /indexers/NAME. Every request
// needs an api-version.
//
//	GET              /servicestats
//	GET              /indexes('NAME')/search.stats
//	GET              /indexers, /datasources, /skillsets, /knowledgesources
//	GET, DELETE      one object of those
//	PUT              /indexers('NAME')
//	GET              /indexers('NAME')/search.status
//	POST             /indexers('NAME')/search.run, /search.reset
package searchsim
