package api

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/lab/labtest"
	"lakeform.local/lakeform/internal/lab/ranktest"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Six writers on two replicas change the same few resources, and have some of
// their requests approved. The log then tells every state that there has been.
func TestNoJobOutranksItsApprovalsUnderConcurrentWriters(t *testing.T) {
	database, err := labtest.Lab.Database(t.Context())
	require.NoError(t, err)
	var replicas, leads, writers []*labtest.User
	for range 2 {
		admin := labtest.Start(t, lab.ServerOptions{Database: database})
		replicas, leads = append(replicas, admin), append(leads, admin.As("lead", wire.Approver))
		writers = append(writers, admin, admin.As(ranktest.Teams[0], wire.Member), admin.As(ranktest.Teams[1], wire.Member))
	}
	var held atomic.Int64
	// Each round has new names, or in time every job would be approved.
	for round := range uint64(20) {
		names := ranktest.Names(fmt.Sprintf("r%d_", round))
		replicas[0].Change(names.Setup()...)
		var group sync.WaitGroup
		for i, writer := range writers {
			group.Go(func() {
				r := rand.New(rand.NewPCG(round, uint64(i)))
				for range 40 {
					change := wire.Change{Operations: []wire.Operation{names.Random(r)}}
					_, err := writer.API.Change(t.Context(), change)
					answer := ranktest.Pick(r, wire.Approve, wire.Reject, "", "")
					problem, refused := errors.AsType[*wire.Problem](err)
					if !refused || problem.Status != http.StatusConflict {
						assert.True(t, err == nil || refused && problem.Status < http.StatusInternalServerError, err)
					} else if held.Add(1); answer != "" {
						// Another writer may have had the same request answered, or changed what this needs.
						_, _ = leads[i%2].API.Answer(t.Context(), problem.ApprovalID, answer, "at random")
						_, _ = writer.API.Change(t.Context(), change)
					}
				}
			})
		}
		group.Wait()
	}

	entries, err := replicas[0].API.Log(t.Context(), schemas.Ref{}, "", 1<<30)
	require.NoError(t, err)
	needs := map[string][]wire.Need{}
	for _, request := range requests(replicas[1]) {
		needs[request.ID] = request.Needs
	}
	model, approved, risen := ranktest.Model{}, map[string][]ranktest.Holding{}, map[ranktest.Holding]bool{}
	for _, entry := range slices.Backward(entries) {
		if entry.Op == wire.Approve {
			for _, need := range needs[entry.ID] {
				approved[need.ID] = append(approved[need.ID], ranktest.HoldingOf(need))
			}
		}
		if !model.Apply(entry) {
			continue
		}
		for id, holding := range model.Holdings() {
			risen[holding] = true
			require.True(t, slices.ContainsFunc(approved[id], func(a ranktest.Holding) bool { return a.Covers(holding) }), "%v at revision %d", holding, entry.Revision)
		}
	}
	assert.Greater(t, len(risen), 50)
	assert.Greater(t, held.Load(), int64(150))

	want := model.Holdings()
	for _, replica := range replicas {
		jobs, err := replica.API.List(t.Context(), "job", "")
		require.NoError(t, err)
		for _, job := range jobs {
			assert.Equal(t, want[job.ID].Height, job.Status.Rank.Height(), job.ID)
		}
	}
}
