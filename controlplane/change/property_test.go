package change

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/lab/ranktest"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Each rise is covered by an approval of the last 7 days, or by the job's own
// rank of the last hour. A change is held only for jobs that would rise.
func TestNoJobOutranksItsApprovals(t *testing.T) {
	rises, held, causes := 0, 0, map[string]int{}
	empty := emptyWorld(t)
	for seed := range uint64(40) {
		w, r, names := *empty, rand.New(rand.NewPCG(seed, 0)), ranktest.Names("")
		model, allowed := ranktest.Model{}, map[ranktest.Holding]time.Time{}
		allow := func(h ranktest.Holding, until time.Time) {
			if until.After(allowed[h]) {
				allowed[h] = until
			}
		}
		for ops, steps := names.Setup(), 0; steps < 150; steps++ {
			d, result := w.decide("admin", ops)
			next := maps.Clone(model)
			for _, entry := range d.Entries {
				next.Apply(entry.LogEntry)
			}
			before, after := model.Holdings(), next.Holdings()
			switch {
			case schemas.Faulty(result.Verdicts):
			case len(result.Needs) > 0:
				held++
				for _, need := range result.Needs {
					require.Equal(t, after[need.ID], ranktest.HoldingOf(need), "seed %d", seed)
					require.False(t, before[need.ID].Covers(after[need.ID]), "seed %d", seed)
				}
				for _, v := range result.Verdicts {
					causes[v.Attribute]++
				}
				if r.IntN(2) == 0 {
					w.approve("admin", result)
					for _, need := range result.Needs {
						allow(ranktest.HoldingOf(need), w.now.Add(approvalLife))
					}
					require.Empty(t, second(w.decide("admin", ops)).Needs, "seed %d: the same change passes", seed)
					if r.IntN(4) > 0 {
						continue
					}
				}
			default:
				for id, h := range after {
					if !before[id].Covers(h) {
						rises++
						require.True(t, slices.ContainsFunc(slices.Collect(maps.Keys(allowed)), func(a ranktest.Holding) bool { return a.Covers(h) && w.now.Before(allowed[a]) }),
							"seed %d: %v rose without an approval", seed, h)
					}
				}
				for id, h := range before {
					if after[id] != h {
						allowed[h] = w.now.Add(afterUse) // and no longer, whatever was left of the 7 days
					}
				}
				w.s, model = d.Snapshot, next
				requireStandings(t, w.s, after)
			}
			w.now = w.now.Add(ranktest.Pick(r, 0, 0, time.Minute, 40*time.Minute, 3*time.Hour, 50*time.Hour))
			for ops = []wire.Operation{names.Random(r)}; r.IntN(4) == 0; {
				ops = append(ops, names.Random(r))
			}
		}
	}
	assert.Greater(t, rises, 200)
	assert.Greater(t, held, 200)
	for _, attribute := range []string{"resource_group", "priority", "upstream", "reads", "writes", "kpi", "tier", "team"} {
		assert.Positive(t, causes[attribute], "no change of %s was held", attribute)
	}
}

func second[A, B any](_ A, b B) B { return b }

// requireStandings compares what was kept up step by step with the plain way,
// and with a replica that has loaded all at once.
func requireStandings(t *testing.T, s *state.Snapshot, want map[string]ranktest.Holding) {
	fresh := state.Empty().Draft(time.Now())
	for _, r := range slices.Backward(slices.Collect(s.ChangedSince(0))) {
		fresh.Restore(r.Ref, r)
	}
	fresh.Rerank()
	require.Equal(t, fresh.Loads(), s.Loads())
	for job := range s.List(schemas.JobKind, "") {
		require.Equal(t, want[job.ID].Height, s.Place(job.Ref).Rank.Height(), job.ID)
		require.Equal(t, fresh.Place(job.Ref), s.Place(job.Ref), job.ID)
	}
}
