package backend

import (
	"context"
	"sync"
	"time"
)

// Recent shares one observation of a cluster among the many preflights of a
// Terraform run. The zero value is ready.
type Recent[T any] struct {
	mu    sync.Mutex
	value T
	err   error
	at    time.Time
}

// Get returns an observation that began at or after a time, or makes one.
func (r *Recent[T]) Get(ctx context.Context, since time.Time, observe func(ctx context.Context, last T) (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.at.Before(since) {
		began := time.Now()
		value, err := observe(ctx, r.value)
		if err != nil {
			// Those who waited for this failure need not wait for their own.
			r.err, r.at = err, time.Now()
			return value, err
		}
		r.value, r.err, r.at = value, nil, began
	}
	return r.value, r.err
}

// Lately is how old another preflight's observation may be for a preflight to
// pass on it. A refusal is always made on a new one.
func Lately() time.Time { return time.Now().Add(-250 * time.Millisecond) }
