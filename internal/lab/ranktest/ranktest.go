// Package ranktest has what the property tests of promotion share: random
// changes to every kind, and the ranks worked out the slow and plain way, with
// none of the server's code.
package ranktest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Names is a small world of resources whose ids start with it.
type Names string

// Teams lists the teams of every such world. Each has one member, of its own name.
var Teams = []string{"red", "blue"}

func object(pairs ...any) schemas.Value {
	v := schemas.Obj()
	for pair := range slices.Chunk(pairs, 2) {
		switch member := pair[1].(type) {
		case string:
			v = v.With(pair[0].(string), schemas.Str(member))
		case []string:
			v = v.With(pair[0].(string), schemas.Strs(member))
		case schemas.Value:
			v = v.With(pair[0].(string), member)
		}
	}
	return v
}

func put(kind, id string, attributes schemas.Value) wire.Operation {
	return wire.Operation{Op: wire.Put, Kind: kind, ID: id, Attributes: attributes}
}

func team(name string, users ...string) wire.Operation {
	return put("team", name, object("members", []string{name}, "paths", []string{"/" + name}, "hadoop_users", users))
}

func (n Names) group(id, tier string) wire.Operation {
	attributes := object("team", Teams[0], "shared", schemas.Flag(true))
	if tier != "" {
		attributes = attributes.With("tier", schemas.Str(tier))
	}
	return put("resource_group", string(n)+id, attributes)
}

func (n Names) dataset(i int, owner string) wire.Operation {
	id := fmt.Sprintf("%sd%d", n, i)
	return put("dataset", id, object("team", owner, "path", "/"+owner+"/"+id))
}

const jobs, datasets = 7, 4

// Setup declares the world without jobs. The tier of "swing" changes later.
func (n Names) Setup() []wire.Operation {
	ops := []wire.Operation{team(Teams[0]), team(Teams[1]), n.group("std", ""), n.group("kpi", "kpi"), n.group("swing", ""), n.group("swing.a", ""), n.group("swing.b", "")}
	for i := range datasets {
		ops = append(ops, n.dataset(i, Teams[i%2]))
	}
	return ops
}

// Pick chooses one.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Random returns an operation, which may well be refused.
func (n Names) Random(r *rand.Rand) (op wire.Operation) {
	// Most resources stay with one team.
	owner := func(i int) string { return Teams[(i+r.IntN(8)/7)%2] }
	some := func(prefix string, of int, fits func(int) bool) (ids []string) {
		for i := range of {
			if fits(i) && r.IntN(4) == 0 {
				ids = append(ids, fmt.Sprintf("%s%s%d", n, prefix, i))
			}
		}
		return ids
	}
	switch kind := r.IntN(20); {
	case kind == 0:
		return team(Pick(r, Teams...), Pick(r, "u1", "u2"))
	case kind == 1:
		op = put("placement_policy", string(n)+"p", object("team", Pick(r, Teams...), "idc", "east"))
	case kind < 5:
		op = n.group("swing", Pick(r, "kpi", "standard", ""))
	case kind < 8:
		i := r.IntN(datasets)
		if op = n.dataset(i, owner(i)); r.IntN(3) == 0 {
			op.Attributes = op.Attributes.With("kpi", object("resource_group", string(n)+Pick(r, "kpi", "swing.a"), "priority", Pick(r, "p0", "p1")))
		}
	default:
		i := r.IntN(jobs)
		own, reads := owner(i), schemas.Value{Shape: schemas.List}
		for _, id := range some("d", datasets, func(int) bool { return true }) {
			reads.Items = append(reads.Items, object("dataset", id))
		}
		group := Pick(r, "std", "std", "std", "kpi", "swing.a", "swing.b")
		op = put("job", fmt.Sprintf("%sj%d", n, i), object("team", own, "resource_group", string(n)+group, "reads", reads,
			"upstream", some("j", jobs, func(j int) bool { return j < i || r.IntN(8) == 0 }), "writes", some("d", datasets, func(d int) bool { return Teams[d%2] == own })))
		if group != "std" && r.IntN(3) == 0 {
			op.Attributes = op.Attributes.With("priority", schemas.Str("p0"))
		}
	}
	if r.IntN(8) == 0 {
		op.Op, op.Attributes = wire.Delete, schemas.Value{}
	}
	return op
}

// Model is the stored resources, as the log tells them.
type Model map[schemas.Ref]wire.LogEntry

// Apply takes in an entry, and reports whether it was of a resource.
func (m Model) Apply(e wire.LogEntry) bool {
	ref := schemas.Ref{Kind: e.Kind, ID: e.ID}
	switch {
	case schemas.Lookup(e.Kind) == nil:
		return false
	case e.Op == wire.Put || e.Op == wire.Delete:
		m[ref] = e
	case e.Op == wire.Purge:
		delete(m, ref)
	default:
		return false
	}
	return true
}

// Holding is a job's rank, for its team.
type Holding struct {
	Job, Team string
	Height    int // 1 for p1, 2 for p0
}

// Covers reports whether who may have h may have the other.
func (h Holding) Covers(other Holding) bool {
	return h.Job == other.Job && h.Team == other.Team && h.Height >= other.Height
}

// HoldingOf is what an approval's need allows.
func HoldingOf(need wire.Need) Holding {
	return Holding{need.ID, need.Team, schemas.Rank(need.Effect).Height()}
}

// Holdings lists the KPI jobs by id. It raises ranks until nothing changes.
func (m Model) Holdings() map[string]Holding {
	claim := func(v schemas.Value) int {
		top, _, _ := strings.Cut(v.Get("resource_group").Text, ".")
		if m[schemas.Ref{Kind: "resource_group", ID: top}].Attributes.Get("tier").Text != "kpi" {
			return 0
		}
		return map[bool]int{true: 2, false: 1}[v.Get("priority").Text == "p0"]
	}
	heights, live := map[string]int{}, map[string]schemas.Value{}
	for ref, e := range m {
		if e.Op == wire.Put && ref.Kind == "job" {
			live[ref.ID], heights[ref.Short()] = e.Attributes, claim(e.Attributes)
		} else if e.Op == wire.Put && ref.Kind == "dataset" {
			heights[ref.Short()] = claim(e.Attributes.Get("kpi"))
		}
	}
	for changed := true; changed; {
		changed = false
		raise := func(what, to string) {
			if _, runs := live[strings.TrimPrefix(what, "job/")]; heights[what] < heights[to] && (runs || strings.HasPrefix(what, "dataset/")) {
				heights[what], changed = heights[to], true
			}
		}
		for id, job := range live {
			for _, upstream := range job.Get("upstream").Items {
				raise("job/"+upstream.Text, "job/"+id)
			}
			for _, read := range job.Get("reads").Items {
				raise("dataset/"+read.Get("dataset").Text, "job/"+id)
			}
			for _, written := range job.Get("writes").Items {
				raise("job/"+id, "dataset/"+written.Text)
			}
		}
	}
	holdings := map[string]Holding{}
	for id, job := range live {
		if height := heights["job/"+id]; height > 0 {
			holdings[id] = Holding{id, job.Get("team").Text, height}
		}
	}
	return holdings
}
