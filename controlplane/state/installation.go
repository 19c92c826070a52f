package state

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/wire"
)

// Installation ties a database to the clusters that it has written.
type Installation struct {
	// ID is empty until the first stamp.
	ID string `json:"id,omitempty"`
	// Issued is the highest revision that a stamp of this database can have. It
	// is stored before the stamp is written.
	Issued int64 `json:"issued,omitzero"`
	// Yielded is the revision of the last pause or release. A database without it would write what it must not.
	Yielded int64 `json:"yielded,omitzero"`
	// Strange has the stamps that this database cannot account for. While there
	// are any, no change is taken and no cluster is written.
	Strange []wire.Stamp `json:"strange,omitempty"`
	// Superseded has the stamps from which an admin has taken over.
	Superseded []wire.Stamp `json:"superseded,omitempty"`
	// TakenOver is set once an admin has chosen to go on with a database that may lack resources.
	TakenOver bool `json:"taken_over,omitzero"`
}

// NewInstallationID is fit for a file's name.
func NewInstallationID() string { return strings.ToLower(rand.Text()[:12]) }

// Accounts reports whether the database has written a stamp, or taken over from it.
func (i Installation) Accounts(stamp wire.Stamp) bool {
	return slices.ContainsFunc(append([]wire.Stamp{{Installation: i.ID, Revision: i.Issued}}, i.Superseded...), func(known wire.Stamp) bool {
		return known.Installation == stamp.Installation && known.Revision >= stamp.Revision
	})
}

// Given returns the installation with those of the stamps that are strange. One
// is not forgotten just because not all could be read.
func (i Installation) Given(stamps []wire.Stamp, complete bool) Installation {
	if strange := slices.DeleteFunc(slices.Clone(stamps), i.Accounts); complete || len(strange) > 0 {
		i.Strange = strange
	}
	return i
}

// Mismatch says how the database differs from a strange stamp, and what to do.
func (i Installation) Mismatch() string {
	stamp := i.Strange[len(i.Strange)-1]
	what := fmt.Sprintf("this database is installation %s's, and the clusters were last written by installation %s", i.ID, stamp.Installation)
	switch i.ID {
	case "":
		what = fmt.Sprintf("this database has never written the clusters, and installation %s has, up to revision %d", stamp.Installation, stamp.Revision)
	case stamp.Installation:
		what = fmt.Sprintf("this database is a copy from revision %d, and the clusters were written up to %d", i.Issued, stamp.Revision)
	}
	return what + ". Start the server on the right database or its newest backup. If that is lost, an admin runs `lakeform take-over`"
}

// LastChange is the newest revision that the stamp must show.
func (s *Snapshot) LastChange() int64 {
	if r, ok := s.byRevision.Max(); ok {
		return max(r.Revision, s.Installation.Yielded)
	}
	return s.Installation.Yielded
}

// Yield notes that the draft, as of its last entry, gives up a right to write.
func (d *Draft) Yield() {
	next := d.Installation
	next.Yielded = d.Revision
	d.Set(Record{Installation: &next})
}
