package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/schemas"
)

func database(t *testing.T) string {
	l := lab.New(t.TempDir())
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	url, err := l.Database(t.Context())
	require.NoError(t, err)
	return url
}

func open(t *testing.T, url string) *Store {
	s, err := Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func team(id, description string) schemas.Stored {
	declared, _ := schemas.TeamKind.Decode(id, schemas.TeamKind.Identity(id).With("description", schemas.Str(description)))
	return schemas.Stored{Declaration: declared}
}

func dump(t *testing.T, s *Store) (lines []string) {
	latest, err := s.Latest(t.Context())
	require.NoError(t, err)
	for r := range latest.List(schemas.TeamKind, "") {
		lines = append(lines, fmt.Sprint(r.ID, r.Revision, r.Retiring, r.Provenance, r.Attributes))
	}
	for o := range latest.Objects("b", "") {
		lines = append(lines, fmt.Sprint(*o))
	}
	return append(lines, fmt.Sprint(latest.Seq, latest.Revision))
}

// Few names and many writers put several changes of one resource in a batch.
func TestFollowersAndANewReplicaHoldWhatWasCommitted(t *testing.T) {
	url := database(t)
	replicas := []*Store{open(t, url), open(t, url), open(t, url)}
	var group sync.WaitGroup
	for writer := range 16 {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(writer)))
			for i := range 40 {
				stored, choice := team(fmt.Sprint("t", random.IntN(6)), fmt.Sprint(`"é`, i)), random.IntN(5)
				err := replicas[writer%2].Commit(t.Context(), func(d *state.Draft) error {
					if old := d.Get(stored.Ref); old != nil && choice == 0 {
						d.Purge(old)
					} else {
						stored.Retiring = choice == 1
						d.Put(stored, state.Provenance{Subject: "ana", ByAdmin: choice == 2})
					}
					d.Set(state.Record{Object: &state.Object{Backend: "b", Key: stored.ID, Applied: d.Revision}, Gone: choice == 3})
					if choice == 4 {
						return errors.ErrUnsupported
					}
					return nil
				})
				assert.Equal(t, choice == 4, err != nil, err)
			}
		})
	}
	group.Wait()
	want := dump(t, open(t, url))
	require.Greater(t, len(want), 3)
	for _, replica := range replicas {
		assert.Equal(t, want, dump(t, replica))
	}
	log, err := replicas[2].Log(t.Context(), LogFilter{Limit: 1000})
	require.NoError(t, err)
	assert.Len(t, log, int(log[0].Revision), "the log has no gap")
}

func TestAPanicFailsOnlyItsOwnChange(t *testing.T) {
	s := open(t, database(t))
	require.ErrorContains(t, s.Commit(t.Context(), func(d *state.Draft) error {
		d.Put(team("a", ""), state.Provenance{})
		panic("oops")
	}), "oops")
	assert.Equal(t, []string{"0 0"}, dump(t, s))
}

// To skip what it cannot read would look like a delete.
func TestADatabaseFromANewerReleaseIsRefused(t *testing.T) {
	url := database(t)
	s := open(t, url)
	require.NoError(t, s.Commit(t.Context(), func(d *state.Draft) error {
		d.Put(team("a", ""), state.Provenance{})
		return nil
	}))
	for _, step := range [][2]string{
		{`update resources set attributes = attributes || '{"rota":"x"}'`, "rota"},
		{`update resources set kind = 'rota'`, "run a newer one"},
		{`insert into goose_db_version (version_id, is_applied) values (999, true)`, "run a newer lakeform"},
	} {
		_, err := s.pool.Exec(t.Context(), step[0])
		require.NoError(t, err)
		_, err = Open(t.Context(), url)
		require.ErrorContains(t, err, step[1])
	}
}

func TestALeaderThatLosesItsConnectionStops(t *testing.T) {
	url := database(t)
	leading := make(chan int)
	for replica := range 2 {
		s := open(t, url)
		go func() {
			_ = s.Lead(t.Context(), "loop", func(ctx context.Context) error {
				leading <- replica
				<-ctx.Done()
				if t.Context().Err() == nil {
					leading <- -1
				}
				return nil
			})
		}()
	}
	first := <-leading
	select {
	case <-leading:
		t.Fatal("two replicas lead")
	case <-time.After(1500 * time.Millisecond):
	}
	_, err := open(t, url).pool.Exec(t.Context(), "select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'")
	require.NoError(t, err)
	assert.ElementsMatch(t, []int{-1, 1 - first}, []int{<-leading, <-leading})
}
