package state

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lakeform.local/lakeform/schemas"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid has defined the flag

func TestIndexesMatchARebuildAndOldSnapshotsNeverChange(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c", "ab"})
	rapid.Check(t, func(t *rapid.T) {
		s := Empty()
		for range 40 {
			before, d := s.marks.Items(), s.Draft(time.Now())
			declared, _ := schemas.DatasetKind.Decode(names.Draw(t, "id"), schemas.Obj().
				With("team", schemas.Str(names.Draw(t, "team"))).With("path", schemas.Str("/"+names.Draw(t, "path"))).
				With("quota", schemas.Obj().With("raw_space", schemas.Str(rapid.SampledFrom([]string{"1B", "3GiB"}).Draw(t, "quota")))))
			if old := d.Get(declared.Ref); old != nil && rapid.Bool().Draw(t, "purge") {
				d.Purge(old)
			} else {
				d.Put(schemas.Stored{Declaration: declared, Retiring: rapid.Bool().Draw(t, "retiring")}, Provenance{})
			}
			assert.True(t, slices.Equal(before, s.marks.Items()))
			s = d.Snapshot
		}
		rebuilt := Empty().Draft(time.Now())
		for r := range s.List(schemas.DatasetKind, "") {
			rebuilt.Restore(r.Ref, r)
		}
		assert.True(t, slices.Equal(rebuilt.marks.Items(), s.marks.Items()))
		assert.True(t, slices.Equal(rebuilt.totals.Items(), s.totals.Items()))
		assert.True(t, slices.Equal(rebuilt.byRevision.Items(), s.byRevision.Items()))
	})
}
