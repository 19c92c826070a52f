package yarn

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

const surveyTimeout = 10 * time.Second

// Survey compares the queues' shares in two states, for each data centre of a site.
type Survey struct {
	Site     schemas.Site
	Backends backend.Set
}

// Changes lists the queues of each level that is divided anew, and all others
// whose guaranteed part of their cluster differs. That includes those that
// nobody declares, unless the cluster does not answer.
func (v Survey) Changes(ctx context.Context, before, after *state.Snapshot) []wire.ShareChange {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	changes := make([][]wire.ShareChange, len(v.Site))
	backend.Each(v.Site.Names(), func(i int, idc string) {
		name, c, err := v.read(ctx, before, idc)
		if err != nil {
			name, c = "", blank
		}
		had, has := c.capacities(before, name, idc), c.capacities(after, name, idc)
		was, will, divided := shares(had), shares(has), map[string]bool{}
		paths := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(will))
		slices.Sort(paths)
		for _, path := range paths {
			divided[parentOf(path)] = divided[parentOf(path)] || had[path] != has[path]
		}
		for _, path := range slices.Compact(paths) {
			if !divided[parentOf(path)] && was[path] != nil && will[path] != nil && *was[path] == *will[path] {
				continue
			}
			change := wire.ShareChange{IDC: idc, Queue: path, Before: was[path], After: will[path], Declared: c == blank}
			for _, s := range []*state.Snapshot{before, after} {
				if group := s.Get(schemas.ResourceGroupKind.Ref(idOf(path))); group != nil {
					change.Team = group.Spec.Owner()
				}
			}
			changes[i] = append(changes[i], change)
		}
	})
	return slices.Concat(changes...)
}

func (v Survey) read(ctx context.Context, s *state.Snapshot, idc string) (string, *cluster, error) {
	for _, b := range v.Backends {
		if b, ok := b.(*Backend); ok && b.config.IDC == idc && s.Backend(b.Name()).Problem == "" {
			c, err := b.checked.Get(ctx, backend.Lately(), b.observe)
			return b.Name(), c, err
		}
	}
	return "", nil, errors.New("no cluster answers")
}

// blank is a cluster without queues that would take any.
var blank = &cluster{
	settings: settings{hasWeights: true, checksACLs: true},
	conf:     map[string]string{prefix + root + "." + keySubmit: nobody, prefix + root + "." + keyAdminister: nobody},
}

// capacities is what the queues have once the cluster matches a state.
func (c *cluster) capacities(s *state.Snapshot, backendName, idc string) map[string]string {
	capacities := map[string]string{}
	for path := range c.children {
		capacities[path] = c.get(path, keyCapacity)
	}
	queues, steps := c.foresee(s, backendName, idc).steps()
	for i, q := range queues {
		if capacity := steps[i].Set[keyCapacity]; !q.present {
			delete(capacities, q.Key)
		} else if capacity != "" {
			capacities[q.Key] = capacity
		}
	}
	delete(capacities, root)
	return capacities
}

// shares is each queue's percentage of the cluster. One whose capacity is in absolute resources has none.
func shares(capacities map[string]string) map[string]*float64 {
	weights := map[string]float64{} // by parent
	for path, capacity := range capacities {
		if has := parseShare(capacity); has.form == weight {
			weights[parentOf(path)] += has.amount
		}
	}
	exact, shares := map[string]float64{root: 100}, map[string]*float64{}
	for _, path := range slices.Sorted(maps.Keys(capacities)) { // parents first
		has, whole := parseShare(capacities[path]), 100.0
		if has.form == weight {
			whole = max(weights[parentOf(path)], minShare)
		}
		if above, known := exact[parentOf(path)]; known && (has.form != absolute || capacities[path] == "") {
			exact[path] = above * has.amount / whole
			shares[path] = new(math.Round(exact[path]*1e4) / 1e4)
		}
	}
	return shares
}
