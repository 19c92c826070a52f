package yarn

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/site"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// strays lists the queues that lakeform neither made nor adopted, parents first.
func (b *Backend) strays(s *state.Snapshot, c *cluster) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.children)), func(path string) bool {
		record := s.Object(b.Name(), path)
		return path == root || record != nil && record.Owned
	})
}

// Strays implements backend.Backend.
func (b *Backend) Strays(ctx context.Context, s *state.Snapshot) (strays []wire.Stray, err error) {
	c, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return nil, err
	}
	for _, path := range b.strays(s, c) {
		stray := wire.Stray{Backend: b.Name(), IDC: b.config.IDC, Kind: schemas.ResourceGroupKind.Name, Object: path, Detail: "capacity " + c.get(path, keyCapacity)}
		for above := parentOf(path); above != root && stray.Team == ""; above = parentOf(above) {
			if record := s.Object(b.Name(), above); record != nil {
				stray.Team = record.Team
			}
		}
		strays = append(strays, stray)
	}
	return strays, nil
}

// Survey implements backend.Backend.
func (b *Backend) Survey(ctx context.Context, s *state.Snapshot, inventory *backend.Inventory) error {
	c, err := b.recent.Get(ctx, time.Now(), b.observe)
	if err != nil {
		return err
	}
	keys := map[string][]string{} // by queue
	for _, key := range slices.Sorted(maps.Keys(c.conf)) {
		if path := c.queueOf(key); strings.HasPrefix(key, prefix) && key != prefix+path+"."+keyQueues {
			keys[path] = append(keys[path], strings.TrimPrefix(strings.TrimPrefix(key, prefix), path+"."))
		}
	}
	keys[root] = slices.DeleteFunc(keys[root], func(key string) bool { return key == keySubmit || key == keyAdminister }) // the doctor's concern
	for path, what := range map[string]string{"": "The scheduler", root: "The queue root"} {
		if len(keys[path]) > 0 {
			inventory.Leave(what+" in "+b.config.IDC, "has keys for which there is no attribute: %s", strings.Join(keys[path], ", "))
		}
	}
	for _, path := range b.strays(s, c) {
		if s.Get(schemas.ResourceGroupKind.Ref(idOf(path))) != nil {
			inventory.Leave(path+" in "+b.config.IDC, "has the name of a declared group. Import it in that group's repo")
			continue
		}
		if why := b.inherits(s, path); why != "" {
			inventory.Leave(path+" in "+b.config.IDC, "would change if it were imported: %s", why)
			continue
		}
		found := inventory.Found[path]
		if found == nil {
			found = &backend.Found{Kind: schemas.ResourceGroupKind}
			inventory.Found[path] = found
		}
		before, settings, share := found.Attributes, c.describe(path), c.describeShare(path)
		found.Attributes = b.fold(before, settings, share)
		for _, name := range []string{"scheduling", "yarn_settings"} {
			if before.Shape != schemas.Null && !before.Get(name).Equal(settings.Get(name)) {
				found.Note("%s differs between data centres, and so is not declared.", name)
			}
		}
		if rest := slices.DeleteFunc(keys[path], func(key string) bool { return expresses(settings, share, key) }); len(rest) > 0 {
			found.Note("Left as they are in %s: %s.", b.config.IDC, strings.Join(rest, ", "))
		}
		if users, groups, _ := strings.Cut(c.get(path, keySubmit), " "); found.Users == nil && found.Group == "" && users != everyone {
			if found.Users = slices.DeleteFunc(site.Split(users), func(user string) bool { return user == b.config.User }); len(site.Split(groups)) == 1 {
				found.Group = site.Split(groups)[0]
			}
		}
	}
	return nil
}

// inherits says what a declared group above a queue would have lakeform write to it, or is "".
func (b *Backend) inherits(s *state.Snapshot, path string) string {
	for above := parentOf(path); above != root; above = parentOf(above) {
		switch group := schemas.SpecOf[*schemas.ResourceGroup](s, schemas.ResourceGroupKind, idOf(above)); {
		case group == nil:
		case group.IsKPI(s):
			return "in the KPI tier its ACLs follow the approved jobs"
		case group.In(b.config.IDC).MaxQueued != nil:
			return "the max_queued of " + group.ID() + " would set its maximum-applications"
		}
	}
	return ""
}

// expresses reports whether a queue's key is among the attributes that describe it.
func expresses(settings, share schemas.Value, key string) bool {
	switch key {
	case keyCapacity:
		return share.Get("weight").Shape != schemas.Null || share.Get("capacity_percent").Shape != schemas.Null
	case keyOrdering:
		return settings.Get("scheduling").Shape != schemas.Null
	}
	return share.Get(shareAttributes[key]).Shape != schemas.Null || settings.Get("yarn_settings").Get(key).Shape != schemas.Null
}
