package yarn

import (
	"flag"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/schemas"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid has defined the flag

func TestPercentagesAddUpExactlyAndNoneIsZero(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amounts := rapid.SliceOfN(rapid.Float64Range(0.001, 10000), 1, 300).Draw(t, "amounts")
		thousandths, sum := rapid.IntRange(len(amounts), 100000).Draw(t, "room"), 0
		for _, part := range apportion(amounts, float64(thousandths)/1000) {
			written := parseShare(share{percent, part}.String()).amount
			assert.Positive(t, written)
			sum += int(math.Round(written * 1000))
		}
		assert.Equal(t, thousandths, sum)
	})
}

// Before 3.4 YARN has no weights.
func TestWithoutWeightsANewLevelGetsPercentages(t *testing.T) {
	c, err := newCluster("1", map[string]string{prefix + "root.queues": "default", prefix + "root.default.capacity": "100"}, settings{})
	require.NoError(t, err)
	d := state.Empty().Draft(time.Now())
	team, _ := schemas.TeamKind.Decode("t", schemas.TeamKind.Identity("t"))
	d.Put(schemas.Stored{Declaration: team}, state.Provenance{})
	for id, weight := range map[string]float64{"default": 1, "a": 3, "a.x": 1, "a.y": 1, "a.z": 1} {
		group, faults := schemas.ResourceGroupKind.Decode(id, schemas.ResourceGroupKind.Identity(id).With("team", schemas.Str("t")).With("weight", schemas.Num(weight)))
		require.Empty(t, faults)
		d.Put(schemas.Stored{Declaration: group}, state.Provenance{Adopts: "root.default"})
	}
	_, steps := (&renderer{s: d.Snapshot, c: c, idc: "east"}).steps()
	got := map[string]string{}
	for _, step := range steps {
		got[step.Key] = step.Set[keyCapacity]
	}
	assert.Equal(t, map[string]string{"root.default": "25", "root.a": "75", "root.a.x": "33.333", "root.a.y": "33.334", "root.a.z": "33.333"}, got)
}

func TestAnEmptyReplyIsNotAnEmptyCluster(t *testing.T) {
	_, err := newCluster("1", map[string]string{}, settings{})
	require.ErrorContains(t, err, "no queues")
}
