// Package discover turns what the clusters hold and nobody has declared into
// resources whose apply changes nothing in them.
package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// item is a found object on its way to being a resource.
type item struct {
	*backend.Found
	name string // in its cluster
	team string
}

type proposal struct {
	s        *state.Snapshot
	site     schemas.Site
	fallback string // the team of what no other seems to own
	items    []*item
	left     []wire.Left
	// users has, for each team that is not declared yet, the Hadoop users that it is named for.
	users map[string][]string
}

// Propose declares an inventory. What the server would refuse it leaves out and lists.
func Propose(ctx context.Context, decider change.Decider, s *state.Snapshot, inventory *backend.Inventory, fallback string) wire.Export {
	p := &proposal{s: s, site: decider.Site, fallback: fallback, left: inventory.Left, users: map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(inventory.Found)) { // what is above comes first
		p.items = append(p.items, &item{Found: inventory.Found[name], name: name})
	}
	// One that cannot be declared must not decide the team of those around it.
	p.items = slices.DeleteFunc(p.items, p.unspeakable)
	p.assignQueues()
	p.assignDirectories()
	// The owners' own rules, such as a required label, are for whoever reviews the files.
	decider.Policies = decider.Policies.BuiltIn()
	for {
		blocks, of := p.blocks()
		ops := make([]wire.Operation, len(blocks))
		for i, b := range blocks {
			ops[i] = wire.Operation{Op: wire.Put, Kind: b.Kind, ID: b.ID, Attributes: b.Attributes, Create: true, Adopt: b.Import != ""}
		}
		result := decider.Decide(ctx, s.Draft(time.Now()), change.Read(change.Actor{Subject: change.Itself, Role: wire.Admin}, ops))
		if !p.drop(result.Verdicts, of) {
			slices.SortStableFunc(p.left, func(a, b wire.Left) int { return cmp.Compare(a.Object, b.Object) })
			return wire.Export{Blocks: blocks, Left: p.left}
		}
	}
}

func (p *proposal) leave(i *item, format string, args ...any) {
	p.left = append(p.left, wire.Left{Object: i.name, Reason: fmt.Sprintf(format, args...)})
}

func (p *proposal) unspeakable(i *item) bool {
	if i.Kind != schemas.DatasetKind {
		return false
	}
	var f schemas.Findings
	if f.Read("path", i.name, new(schemas.Path)); len(f.Verdicts) > 0 {
		p.leave(i, "%s", f.Verdicts[0].Message)
	}
	return len(f.Verdicts) > 0
}

// drop leaves out each item that is refused, or whose team or policy is, and reports whether there was one.
func (p *proposal) drop(verdicts []schemas.Verdict, of map[schemas.Ref][]*item) bool {
	dropped := map[*item]bool{}
	for _, v := range verdicts {
		for _, i := range of[v.Ref()] {
			if !v.Refuses() || dropped[i] {
				continue
			}
			if dropped[i] = true; v.Missing.Kind == schemas.ResourceGroupKind.Name {
				p.leave(i, "lies below a queue that is left alone")
			} else {
				p.leave(i, "cannot be declared, since %s", strings.TrimSuffix(v.String(), "."))
			}
		}
	}
	p.items = slices.DeleteFunc(p.items, func(i *item) bool { return dropped[i] })
	return len(dropped) > 0
}
