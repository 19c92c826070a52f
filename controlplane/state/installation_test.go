package state

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lakeform.local/lakeform/internal/wire"
)

func TestAStrangeStampIsKeptUntilAllAreRead(t *testing.T) {
	own, newer := wire.Stamp{Installation: "a", Revision: 5}, wire.Stamp{Installation: "a", Revision: 9}
	i := Installation{ID: "a", Issued: 5}.Given([]wire.Stamp{own, newer}, true)
	assert.Equal(t, []wire.Stamp{newer}, i.Strange)
	assert.Equal(t, i, i.Given([]wire.Stamp{own}, false))
	assert.Empty(t, i.Given([]wire.Stamp{own}, true).Strange)
}
