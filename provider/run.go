package provider

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const (
	// quietTime is how long Terraform must ask for nothing before the provider
	// concludes that no other resource is coming.
	quietTime = time.Second
	pollTime  = 20 * time.Millisecond
)

// run is one Terraform plan or apply. Terraform hands over resources one at a
// time and in no useful order: it may raise one share before it lowers the
// other, or create a dataset before it destroys the one that has its path. So
// an operation that is refused because of another resource waits for its
// siblings, and is tried again.
type run struct {
	api  *client.Client
	wait bool
	plan string // the id under which the server gathers the dry runs

	// turns holds a *sync.Mutex for each resource, to order its create and delete.
	turns sync.Map

	mu sync.Mutex // guards all below
	// planned has every operation of the plan, and stuck those of the apply that wait.
	planned, stuck map[schemas.Ref]wire.Operation
	// inState has the resources that were in the state, and created those that this run made.
	inState, created map[schemas.Ref]bool
	// incomplete is set once the plan has a resource that cannot be checked yet.
	incomplete, applying bool
	active, waiting      int
	// successes counts what got through, and silences the times that all went quiet.
	successes, silences int
	lastActive          time.Time
}

func newRun(api *client.Client, wait bool) *run {
	return &run{
		api: api, wait: wait, plan: rand.Text(),
		planned: map[schemas.Ref]wire.Operation{}, stuck: map[schemas.Ref]wire.Operation{},
		inState: map[schemas.Ref]bool{}, created: map[schemas.Ref]bool{},
	}
}

func (r *run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

// busy marks a call from Terraform, until the function that it returns is called.
func (r *run) busy() (done func()) {
	r.locked(func() { r.active++ })
	return func() { r.locked(func() { r.active, r.lastActive = r.active-1, time.Now() }) }
}

func (r *run) turn(ref schemas.Ref) *sync.Mutex {
	turn, _ := r.turns.LoadOrStore(ref, &sync.Mutex{})
	return turn.(*sync.Mutex)
}

func (r *run) snapshot(ops map[schemas.Ref]wire.Operation) (all []wire.Operation) {
	r.locked(func() { all = slices.Collect(maps.Values(ops)) })
	return all
}

// persist repeats attempt while its refusal is relational and siblings get
// through. It gives up at once if the most that may wait are waiting, and then
// reports that it was crowded out.
func (r *run) persist(ctx context.Context, mostWaiting int, attempt func() error) (crowded bool, err error) {
	for {
		var seen int
		r.locked(func() { seen = r.successes })
		if err = attempt(); !relational(err) {
			r.locked(func() {
				if err == nil {
					r.successes++
				}
			})
			return false, err
		}
		r.locked(func() {
			if crowded = r.waiting >= mostWaiting; !crowded {
				r.waiting, r.lastActive = r.waiting+1, time.Now()
			}
		})
		if crowded || !r.awaitSibling(ctx, seen) {
			return crowded, err
		}
	}
}

// awaitSibling reports whether another operation got through before all went
// quiet. All that wait give up together.
func (r *run) awaitSibling(ctx context.Context, seen int) (succeeded bool) {
	defer r.locked(func() { r.waiting-- })
	var silences int
	r.locked(func() { silences = r.silences })
	for quiet := false; !succeeded && !quiet && ctx.Err() == nil; {
		time.Sleep(pollTime)
		r.locked(func() {
			if r.silences == silences && r.active <= r.waiting && time.Since(r.lastActive) > quietTime {
				r.silences++
			}
			succeeded, quiet = r.successes != seen, r.silences != silences
		})
	}
	return succeeded
}
