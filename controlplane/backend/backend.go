// Package backend says what a cluster's adapter must do, and holds what all of
// them share: who owns an object, the one diff, and a resource's status.
package backend

import (
	"context"
	"errors"
	"time"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Backend is one cluster. Only its loop's leader calls Plan, one call at a
// time; the other methods may be called at any time, on any replica.
type Backend interface {
	// Name is stored in records, so it must not change between releases.
	Name() string
	// Observing reports whether the cluster must not be written.
	Observing() bool
	// Patience is how long a stream of changes may put a pass off. It is worth
	// more the more a pass costs the cluster.
	Patience() time.Duration
	// Scope is the kind whose objects the cluster holds, and its data centres.
	Scope() (kind *schemas.Kind, idcs []string)
	// Concerns reports whether a resource has a bearing on the cluster.
	Concerns(s *state.Snapshot, r *state.Resource) bool

	// Plan observes the cluster and compares it with the state. It changes
	// nothing. With a revision above 0 it may leave out what is live and has
	// not changed since.
	Plan(ctx context.Context, s *state.Snapshot, since int64) (*Plan, error)
	// Preflight adds to the check what the cluster is known to refuse.
	Preflight(ctx context.Context, check *Check) error
	// Discover adds what the cluster holds under an import id to the
	// attributes found so far, which are null at first.
	Discover(ctx context.Context, ref schemas.Ref, found schemas.Value) (schemas.Value, error)
	// Strays lists the objects that no resource declares, as far as that is cheap.
	Strays(ctx context.Context, s *state.Snapshot) ([]wire.Stray, error)
	// Survey adds to an inventory all that a resource could adopt.
	Survey(ctx context.Context, s *state.Snapshot, inventory *Inventory) error
	// Accept returns a resource's attributes as they would declare one of its
	// hand edits, or null if none can. The note, if any, says what to know.
	Accept(s *state.Snapshot, r *state.Resource, attributes schemas.Value, edit wire.Drift) (accepting schemas.Value, note string)
	// Midway says what an unfinished change has left on an object, or is "".
	Midway(o *state.Object) string
	// Doctor tests the cluster. With fix it also makes the repairs it proposes.
	Doctor(ctx context.Context, s *state.Snapshot, fix bool) []wire.Check
}

// Plan is what one pass would do.
type Plan struct {
	Steps []*Step
	// Apply makes the steps that still write. It calls Fail on each that it could not
	// make, and returns an error if it could make none.
	Apply func(context.Context) error
}

// Check is one changed resource, before the commit.
type Check struct {
	schemas.Findings
	// Draft is the state after the change.
	Draft *state.Snapshot
	// Old is nil for a new resource.
	Old, New *state.Resource
	// Facts go to the policies.
	Facts []schemas.Field
	// Memo is nil if the change has no other resource.
	Memo *schemas.Memo
}

// Waiting is the status of an object that is on its way.
func Waiting(reason string) wire.Status { return wire.Status{Phase: wire.Pending, Reason: reason} }

// Blocked is the status of an object that waits for something that may take long.
func Blocked(reason string) wire.Status {
	return wire.Status{Phase: wire.Pending, Reason: reason, Blocked: true}
}

// Failed is the status of an object that a cluster refuses.
func Failed(reason string) wire.Status { return wire.Status{Phase: wire.Failed, Reason: reason} }

// ErrStale means that a plan no longer fits, and nothing of it was written.
var ErrStale = errors.New("the cluster or the state changed while the plan was made")
