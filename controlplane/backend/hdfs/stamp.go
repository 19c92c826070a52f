package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/internal/wire"
)

// A stamp is an empty file in each nameservice, named stamp.INSTALLATION.REVISION.
// It moves up by a rename, which fails if someone else has moved it first.
const (
	stampPrefix = "stamp."
	// stampTimeout keeps a NameNode that hangs from holding up the other clusters.
	stampTimeout = 3 * time.Second
)

func (b *Backend) stampPath(prefix string, s wire.Stamp) string {
	return string(b.config.StampDir.Join(fmt.Sprintf("%s%s.%d", prefix, s.Installation, s.Revision)))
}

func (b *Backend) stampsIn(ctx context.Context, n *dfs.NameNode) (stamps []wire.Stamp, err error) {
	// The names that come before the stamps' are those that were superseded.
	files, _, err := n.List(ctx, string(b.config.StampDir), stampPrefix)
	for _, file := range files {
		rest, isStamp := strings.CutPrefix(file.Name, stampPrefix)
		installation, number, _ := strings.Cut(rest, ".")
		if revision, err := strconv.ParseInt(number, 10, 64); isStamp && err == nil {
			stamps = append(stamps, wire.Stamp{Installation: installation, Revision: revision})
		}
	}
	return stamps, err
}

// onEach calls every NameNode that has not just been found down. It returns
// the first error, and whether any call has passed.
func (b *Backend) onEach(ctx context.Context, call func(context.Context, int, *dfs.NameNode) error) (some bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, stampTimeout)
	defer cancel()
	errs := make([]error, len(b.nameNodes))
	backend.Each(slices.Sorted(maps.Keys(b.nameNodes)), func(i int, name string) {
		if errs[i], _ = b.outages.Get(name); errs[i] != nil {
			return
		}
		if err := call(ctx, i, b.nameNodes[name]); err != nil {
			if errs[i] = fmt.Errorf("nameservice %s: %w", name, err); errors.Is(ctx.Err(), context.DeadlineExceeded) {
				b.outages.Add(name, errs[i])
			}
		}
	})
	return slices.Contains(errs, nil), cmp.Or(errs...)
}

// ReadStamps implements reconcile.Stamps. The highest revision comes last.
func (b *Backend) ReadStamps(ctx context.Context) ([]wire.Stamp, error) {
	found := make([][]wire.Stamp, len(b.nameNodes))
	_, err := b.onEach(ctx, func(ctx context.Context, i int, n *dfs.NameNode) (err error) {
		found[i], err = b.stampsIn(ctx, n)
		return err
	})
	return slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(found...)), func(a, b wire.Stamp) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Installation, b.Installation))
	})), err
}

// WriteStamp implements reconcile.Stamps.
func (b *Backend) WriteStamp(ctx context.Context, stamp wire.Stamp, replaces func(wire.Stamp) bool) error {
	if b.Observing() {
		return nil
	}
	path := b.stampPath(stampPrefix, stamp)
	some, err := b.onEach(ctx, func(ctx context.Context, _ int, n *dfs.NameNode) error {
		old, err := b.stampsIn(ctx, n)
		if err != nil || slices.ContainsFunc(old, func(s wire.Stamp) bool { return !replaces(s) }) {
			return cmp.Or(err, errors.New("another stamp has just been written"))
		}
		if len(old) == 0 {
			if err := n.Touch(ctx, path); !rpc.Threw(err, "FileAlreadyExistsException", "AlreadyBeingCreatedException") {
				return err
			}
		}
		placed := slices.Contains(old, stamp)
		for _, s := range slices.DeleteFunc(old, func(s wire.Stamp) bool { return s == stamp }) {
			to := path
			if placed {
				to = b.stampPath("old.", s)
			}
			if err := n.Rename(ctx, b.stampPath(stampPrefix, s), to); err != nil {
				return err
			}
			placed = true
		}
		return nil
	})
	if some {
		return nil // the others get it at a later look
	}
	return err
}
