package discover

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// builder makes the blocks of the items that are left.
type builder struct {
	*proposal
	made []wire.Block
	// of has the items that need each block.
	of       map[schemas.Ref][]*item
	policies map[[2]string]string // by team and nameservice
}

func (p *proposal) blocks() ([]wire.Block, map[schemas.Ref][]*item) {
	b := &builder{proposal: p, of: map[schemas.Ref][]*item{}, policies: map[[2]string]string{}}
	for policy := range p.s.List(schemas.PlacementPolicyKind, "") {
		if spec := policy.Spec.(*schemas.PlacementPolicy); !policy.Retiring {
			b.policies[[2]string{spec.Team, spec.Resolve(p.site)}] = policy.ID
		}
	}
	teams := map[string][]*item{}
	for _, i := range p.items {
		teams[i.team] = append(teams[i.team], i)
		block := wire.Block{Kind: i.Kind.Name, Attributes: i.Attributes.With("team", schemas.Str(i.team)), Notes: i.Notes}
		if i.Kind == schemas.DatasetKind {
			block.ID = b.freeName(i.Kind, strings.ReplaceAll(strings.Trim(i.name, "/"), "/", "."))
			block.Import = block.ID + ":" + i.name
			block.Attributes = block.Attributes.With("name", schemas.Str(block.ID)).With("placement", schemas.Str(b.policy(i)))
		} else {
			block.ID = i.Kind.ID(i.Attributes).Text
			block.Import = block.ID
		}
		b.add(block, i)
	}
	for _, name := range slices.Sorted(maps.Keys(teams)) {
		if p.s.Get(schemas.TeamKind.Ref(name)) == nil {
			b.add(b.team(name, teams[name]), teams[name]...)
		}
	}
	wire.SortBlocks(b.made)
	return b.made, b.of
}

func (b *builder) add(block wire.Block, items ...*item) {
	b.made, b.of[block.Ref()] = append(b.made, block), items
}

var unfit = regexp.MustCompile(`^[.-]|[^A-Za-z0-9_.-]+`)

// freeName makes a valid name that no resource of a kind has.
func (b *builder) freeName(kind *schemas.Kind, wish string) string {
	const most = 120
	wish = unfit.ReplaceAllString(wish[max(0, len(wish)-most):], "_")
	name := wish
	for n := 2; b.s.Get(kind.Ref(name)) != nil || b.of[kind.Ref(name)] != nil; n++ {
		name = fmt.Sprintf("%s_%d", wish, n)
	}
	return name
}

// policy returns the team's policy for where a directory is, and declares one if it has none.
func (b *builder) policy(i *item) string {
	key := [2]string{i.team, i.Nameservice}
	if b.policies[key] == "" {
		id := b.freeName(schemas.PlacementPolicyKind, i.team+"-"+i.Nameservice)
		b.add(wire.Block{Kind: schemas.PlacementPolicyKind.Name, ID: id, Attributes: schemas.PlacementPolicyKind.Identity(id).With("team", schemas.Str(i.team)).
			With("idc", schemas.Str(b.site.HomeOf(i.Nameservice))).With("nameservice", schemas.Str(i.Nameservice))}, i)
		b.policies[key] = id
	}
	return b.policies[key]
}

// team declares just the paths and the weight that the items have now.
func (b *builder) team(name string, items []*item) wire.Block {
	block := wire.Block{Kind: schemas.TeamKind.Name, ID: name, Attributes: schemas.TeamKind.Identity(name)}
	var paths []string
	outermost, weights, heaviest := map[schemas.Path]bool{}, map[string]float64{}, 1.0
	own := map[string]bool{}
	for _, i := range items {
		own[i.name] = true
	}
	for _, i := range items {
		if path := schemas.Path(i.name); i.Kind == schemas.DatasetKind {
			if !slices.ContainsFunc(slices.Collect(path.Upward()), func(above schemas.Path) bool { return outermost[above] }) {
				paths, outermost[path] = append(paths, i.name), true
			}
			continue
		}
		declared, _ := i.Kind.Decode("", i.Attributes)
		group := declared.Spec.(*schemas.ResourceGroup)
		if group.Parent != "" && !own["root."+group.Parent] {
			weights[group.Parent] += group.Heaviest()
			heaviest = max(heaviest, math.Ceil(weights[group.Parent]))
		}
	}
	if len(paths) > 0 {
		block.Attributes = block.Attributes.With("paths", schemas.Strs(paths))
	}
	if heaviest > 1 {
		block.Attributes = block.Attributes.With("limits", schemas.Obj().With("weight", schemas.Num(heaviest)))
	}
	block.Notes = []string{cmp.Or(map[bool]string{true: "It has what no other team seems to own."}[name == b.fallback],
		"The name is a guess from ACLs and owners.") + " Add its members."}
	if users := b.users[name]; users != nil && b.anyQueueAdmitsEveryTeam() {
		block.Notes = append(block.Notes, fmt.Sprintf("With hadoop_users = %s, the shared queues would admit that user too.", schemas.Strs(users)))
	} else if users != nil {
		block.Attributes = block.Attributes.With("hadoop_users", schemas.Strs(users))
	}
	return block
}

func (b *builder) anyQueueAdmitsEveryTeam() bool {
	for group := range b.s.List(schemas.ResourceGroupKind, "") {
		if group.AdmitsEveryTeam(b.s) {
			return true
		}
	}
	return false
}
