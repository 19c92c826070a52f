package hdfs

import (
	"context"
	"iter"

	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/schemas"
)

// holdsData reports whether a location has anything but the datasets nested
// in the path and the directories that lead to them. An empty directory counts:
// it may be a partition.
func (x *session) holdsData(ctx context.Context, at dfs.Location, p schemas.Path) (bool, error) {
	for entry, err := range x.list(ctx, at) {
		switch child := p.Join(entry.Name); {
		case err != nil:
			return false, err
		case !entry.Dir:
			return true, nil
		case x.isDataset(child):
		case !x.hasDatasetsBelow(child):
			return true, nil
		default:
			below := dfs.Location{Nameservice: at.Nameservice, Path: string(schemas.Path(at.Path).Join(entry.Name))}
			if holds, err := x.holdsData(ctx, below, child); holds || err != nil {
				return holds, err
			}
		}
	}
	return false, nil
}

// list yields a directory's entries, and ends with the error if there is one.
func (x *session) list(ctx context.Context, at dfs.Location) iter.Seq2[dfs.Status, error] {
	return func(yield func(dfs.Status, error) bool) {
		for after, more := "", true; more; {
			var page []dfs.Status
			if err := x.on(at, func(n *dfs.NameNode) (err error) {
				page, more, err = n.List(ctx, at.Path, after)
				return err
			}); err != nil {
				yield(dfs.Status{}, err)
				return
			}
			for _, entry := range page {
				if after = entry.Name; !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// isScaffolding reports whether a directory is there only because lakeform made
// datasets below it. Terraform declares nested datasets in any order.
func (x *session) isScaffolding(ctx context.Context, d *directory) (bool, error) {
	if d.status == nil || d.status.Owner != x.config.User || !x.hasDatasetsBelow(d.path) {
		return false, nil
	}
	holds, err := x.holdsData(ctx, d.here, d.path)
	return !holds, err
}

func (x *session) isDataset(p schemas.Path) bool {
	if record := x.s.Object(x.Name(), string(p)); record != nil && record.Owned {
		return true
	}
	for range x.s.Marked(schemas.DatasetsByPath, string(p)) {
		return x.preflight
	}
	return false
}

func (x *session) hasDatasetsBelow(p schemas.Path) bool {
	for record := range x.s.Objects(x.Name(), p.Prefix()) {
		if record.Owned {
			return true
		}
	}
	for range x.s.MarkedUnder(schemas.DatasetsByPath, p.Prefix()) {
		return x.preflight
	}
	return false
}
