package backend

import "golang.org/x/sync/errgroup"

// parallel bounds the calls in flight. A NameNode flushes concurrent edits together.
const parallel = 8

// Each calls do for every item, several at a time, and waits for all.
func Each[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, item := range items {
		group.Go(func() error {
			do(i, item)
			return nil
		})
	}
	_ = group.Wait() // no task returns an error
}
