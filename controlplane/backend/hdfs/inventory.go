package hdfs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// maxEntries bounds the files and directories that one search lists.
const maxEntries = 1000000

func (b *Backend) manages(s *state.Snapshot, p schemas.Path) bool {
	record := s.Object(b.Name(), string(p))
	return record != nil && record.Owned && !record.Retained
}

func targetsOf(mount dfs.Mount) string {
	texts := make([]string, len(mount.Targets))
	for i, target := range mount.Targets {
		texts[i] = target.String()
	}
	return strings.Join(texts, " and ")
}

// Strays implements backend.Backend. It lists mounts only, since HDFS has no cheap way to find quotas.
func (b *Backend) Strays(ctx context.Context, s *state.Snapshot) (strays []wire.Stray, err error) {
	r, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Sorted(maps.Keys(r.table)) {
		if mount := r.table[p]; !b.manages(s, p) && len(mount.Targets) > 0 {
			strays = append(strays, wire.Stray{
				Backend: b.Name(), IDC: b.config.Site.HomeOf(mount.Targets[0].Nameservice), Kind: schemas.DatasetKind.Name,
				Object: string(p), Detail: "a mount of " + targetsOf(mount), Team: schemas.TeamHolding(s, p),
			})
		}
	}
	return strays, nil
}

// search is one walk of the paths that the Routers show.
type search struct {
	*session
	*backend.Inventory
	// seen has how many levels below each path have been looked at.
	seen    map[schemas.Path]int
	entries int
	// system has each nameservice's own user, who owns its root.
	system map[string]string
}

// Survey implements backend.Backend. It asks one thing at a time, to spare the NameNodes.
func (b *Backend) Survey(ctx context.Context, s *state.Snapshot, inventory *backend.Inventory) error {
	r, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return err
	}
	w := &search{session: b.newSession(s, r), Inventory: inventory, seen: map[schemas.Path]int{}, system: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(b.nameNodes)) {
		top, err := w.stat(ctx, dfs.Location{Nameservice: name, Path: string(schemas.Root)})
		if err != nil {
			return err
		}
		if w.system[name] = top.Owner; len(b.routers) == 0 && name != r.fallback {
			inventory.Leave("The nameservice "+name, "was not searched: without Routers an import looks only in fs.defaultFS")
		}
	}
	for _, root := range inventory.Roots {
		if err := w.visit(ctx, root, nil, inventory.Depth); err != nil {
			return err
		}
		// A mount needs no directories above it, so the walk may not reach it.
		for _, p := range slices.Sorted(maps.Keys(r.table)) {
			if root.Holds(p) {
				if err := w.visit(ctx, p, nil, max(0, inventory.Depth-strings.Count(p.Prefix(), "/")+strings.Count(root.Prefix(), "/"))); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// visit looks at a path, whose status may be known from a listing, and at some levels below it.
func (w *search) visit(ctx context.Context, p schemas.Path, status *dfs.Status, levels int) (err error) {
	deepest, again := w.seen[p]
	if again && deepest >= levels {
		return nil
	}
	w.seen[p] = levels
	at, mount := w.routing.locate(p)
	mounted, obstacle := mount.Source != "" && schemas.Root.Join(mount.Source) == p, ""
	switch {
	case len(mount.Targets) > 1:
		obstacle = "is spread over " + targetsOf(mount) + ", and a dataset lives in one place"
	case w.nameNodes[at.Nameservice] == nil:
		obstacle = "is a mount of " + at.String() + ", whose nameservice no idc block of the server's config lists"
	case mounted || status == nil:
		if status, err = w.stat(ctx, at); err != nil {
			return err
		}
	}
	if obstacle == "" && (status == nil || !status.Dir) {
		obstacle = "is a mount of " + at.String() + ", which is not a directory"
	}
	if obstacle == "" && !again {
		err = w.consider(ctx, p, at, status, mounted)
	} else if obstacle != "" && mounted && !again {
		w.Leave(string(p), "%s", obstacle)
	}
	if err != nil || obstacle != "" || levels == 0 {
		return err
	}
	return w.descend(ctx, p, at, levels-1)
}

func (w *search) descend(ctx context.Context, p schemas.Path, at dfs.Location, levels int) error {
	for entry, err := range w.list(ctx, at) {
		if w.entries++; w.entries > maxEntries {
			return fmt.Errorf("the search has listed %d names by %s: narrow it with --path or --depth", maxEntries, p)
		}
		if err == nil && entry.Dir && entry.Name != ".Trash" {
			err = w.visit(ctx, p.Join(entry.Name), &entry, levels)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// consider takes a directory into the inventory if it has a mount or a quota.
func (w *search) consider(ctx context.Context, p schemas.Path, at dfs.Location, status *dfs.Status, mounted bool) error {
	if p == schemas.Root && mounted {
		w.Leave("/", "is a mount of %s, and no dataset can be the root", at)
	}
	if p == schemas.Root || w.manages(w.s, p) || state.First(w.s.Marked(schemas.DatasetsByPath, string(p))) != nil {
		return nil
	}
	have := state.Fields{}
	switch timedOut, err := w.readQuota(ctx, at, have); {
	case rpc.Threw(err, "FileNotFoundException"): // it has just been deleted
		return nil
	case err != nil:
		return err
	case timedOut:
		w.Leave(string(p), "did not give its quota within %s, and is taken to have none", quotaTimeout)
	case at.Path == string(schemas.Root): // whose limit on names is the largest number
		delete(have, fieldFiles)
	}
	if !mounted && !hasField(quotaFields, have) {
		return nil
	}
	found := &backend.Found{Kind: schemas.DatasetKind, Nameservice: at.Nameservice, Attributes: withQuota(schemas.Obj().With("path", schemas.Str(string(p))), have)}
	if status.Owner != w.config.User && status.Owner != w.system[at.Nameservice] {
		found.Users = []string{status.Owner}
	}
	if at.Path != string(p) {
		found.Note("It lies at %s.", at)
	}
	if own := w.routing.table[p].Quota; mounted && own != noQuota && own != quotaOf(have, noQuota) {
		found.Note("Its mount has another quota than the NameNode enforces. The NameNode's is declared.")
	}
	w.Found[string(p)] = found
	return nil
}

// Accept implements backend.Backend.
func (b *Backend) Accept(s *state.Snapshot, r *state.Resource, attributes schemas.Value, edit wire.Drift) (schemas.Value, string) {
	if name, ok := strings.CutPrefix(edit.Field, quotaFields); ok {
		attributes = withQuota(attributes.With("quota", attributes.Get("quota").With(name, schemas.Value{})), state.Fields{edit.Field: edit.Observed})
		if len(attributes.Get("quota").Fields) == 0 {
			attributes = attributes.With("quota", schemas.Value{})
		}
		return attributes, ""
	}
	was, _ := parseLocation(edit.Declared)
	if is, _ := parseLocation(edit.Observed); edit.Field == fieldLocation && is.Nameservice != was.Nameservice {
		for policy := range s.List(schemas.PlacementPolicyKind, "") {
			if spec := policy.Spec.(*schemas.PlacementPolicy); !policy.Retiring && spec.Team == r.Spec.Owner() && spec.Resolve(b.config.Site) == is.Nameservice {
				return attributes.With("placement", schemas.Str(policy.ID)), "what is at " + edit.Declared + " stays there, and the mount hides it"
			}
		}
	}
	return schemas.Value{}, ""
}
