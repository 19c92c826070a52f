package schemas

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// ResourceGroupKind is lakeform_resource_group.
var ResourceGroupKind = define[ResourceGroup]("resource_group",
	"A resource group is a share of the clusters. Its id is its dotted path, and it becomes the YARN queue `root.<id>` in each data centre. Destroying it stops the queue, lets its applications finish, and removes it.")

// ResourceGroup is a node of the tree that divides the clusters.
type ResourceGroup struct {
	Owned
	Parent     string `attr:"parent,replaces" ref:"resource_group" doc:"The group above this one, which the team must own or which must be shared. Without it the group is top-level, and only an admin writes it."`
	Tier       string `attr:"tier" enum:"standard,kpi" doc:"Top-level groups only; the groups below inherit it. Without it, standard. Only an admin writes groups in the KPI tier, and their queues admit only the teams whose approved jobs run there."`
	Scheduling string `attr:"scheduling" enum:"fifo,weighted,priority" doc:"How a leaf orders its applications. With fifo (the default) and priority, YARN starts them by priority and then arrival; with weighted it shares the queue between them."`
	Share
	Shared       bool                      `attr:"shared" doc:"Lets other teams declare groups below this one and, while it is a leaf, run jobs in it."`
	IDCs         map[Name]Share            `attr:"idcs" doc:"The data centres in which the group exists, each with the values that differ there. Without it, all of its parent's."`
	YarnSettings map[YarnSettingKey]string `attr:"yarn_settings" doc:"Other CapacityScheduler keys of the queue, without the queue's prefix, such as user-limit-factor. ACLs, capacity, state and priority cannot be set here."`
}

// Share is how much of its parent a group gets. Zero and nil mean undeclared.
type Share struct {
	Weight          float64 `attr:"weight" range:"0.001,10000" doc:"The guaranteed share, relative to the siblings' weights. With neither this nor capacity_percent, 1."`
	CapacityPercent float64 `attr:"capacity_percent" range:"0.01,100" doc:"The guaranteed share, as a percentage of the parent. Siblings cannot mix it with weight. Siblings with neither split what is left; if there are none, the percentages are scaled up to fill the parent."`
	MaxPercent      float64 `attr:"max_percent" range:"0.01,100" doc:"The most that the group may use when others are idle, as a percentage of its parent's most."`
	MaxRunning      *int64  `attr:"max_running" range:"0,1000000" doc:"The most applications that run at once in this group and below it. Others wait."`
	MaxQueued       *int64  `attr:"max_queued" range:"0,1000000" doc:"The most applications that may wait beyond max_running, in this leaf or in each leaf below. YARN fails the rest."`
}

// The tiers.
const (
	TierStandard = "standard"
	TierKPI      = "kpi"
)

// TopOf names the top-level group at or above a group.
func TopOf(group string) Ref {
	top, _, _ := strings.Cut(group, ".")
	return ResourceGroupKind.Ref(top)
}

// TierOf is a group's tier, or "" if its top-level group is not declared.
func TierOf(w World, group string) string {
	if top := w.Find(TopOf(group)); top != nil {
		return cmp.Or(top.Spec.(*ResourceGroup).Tier, TierStandard)
	}
	return ""
}

// Indexes of resource groups. The top level's parent is "".
const (
	GroupsByParent  = "group.parent"
	ClaimsByGroup   = "group.claims" // the jobs and KPI datasets that name a group
	percentByParent = "group.percent"
	weightByParent  = "group.weight" // keyed by parent and team; totals thousandths of a weight
)

// ID is the group's dotted path.
func (g *ResourceGroup) ID() string { return strings.TrimPrefix(g.Parent+"."+string(g.Name), ".") }

// OutsideName implements Adopter: it is the queue's path.
func (g *ResourceGroup) OutsideName() string { return "root." + g.ID() }

// In returns the group's share in one data centre.
func (g *ResourceGroup) In(idc string) Share {
	share := g.IDCs[Name(idc)]
	if share.Weight == 0 && share.CapacityPercent == 0 {
		share.Weight, share.CapacityPercent = g.Weight, g.CapacityPercent
	}
	share.MaxPercent = cmp.Or(share.MaxPercent, g.MaxPercent)
	share.MaxRunning = cmp.Or(share.MaxRunning, g.MaxRunning)
	share.MaxQueued = cmp.Or(share.MaxQueued, g.MaxQueued)
	return share
}

// Lineage lists the group and then each group above it.
func (g *ResourceGroup) Lineage(w World) []*ResourceGroup {
	var line []*ResourceGroup
	for ; g != nil; g = SpecOf[*ResourceGroup](w, ResourceGroupKind, g.Parent) {
		line = append(line, g)
		if g.Parent == "" || len(line) > maxGroupDepth {
			break
		}
	}
	return line
}

// ExistsIn reports whether the group has a queue in a data centre.
func (g *ResourceGroup) ExistsIn(w World, idc string) bool {
	for _, above := range g.Lineage(w) {
		if _, listed := above.IDCs[Name(idc)]; above.IDCs != nil && !listed {
			return false
		}
	}
	return true
}

// IsKPI reports whether the group is in the KPI tier.
func (g *ResourceGroup) IsKPI(w World) bool { return TierOf(w, g.ID()) == TierKPI }

// Heaviest is the largest weight that the group has in any data centre.
func (g *ResourceGroup) Heaviest() float64 {
	if g.IDCs == nil {
		return cmp.Or(g.Weight, 1)
	}
	most := 0.0
	for idc := range g.IDCs {
		most = max(most, cmp.Or(g.In(string(idc)).Weight, 1))
	}
	return most
}

func (g *ResourceGroup) usesPercent() bool {
	for _, share := range g.IDCs {
		if share.CapacityPercent > 0 {
			return true
		}
	}
	return g.CapacityPercent > 0
}

// percentChanged reports whether the change sets a percentage that was not there.
func (g *ResourceGroup) percentChanged(r *Review) bool {
	old, _ := r.Old.(*ResourceGroup)
	return g.usesPercent() && (old == nil || slices.ContainsFunc(r.Site.Names(), func(idc string) bool {
		percent := g.In(idc).CapacityPercent
		return percent > 0 && (percent != old.In(idc).CapacityPercent || !old.ExistsIn(r.Before, idc) && g.ExistsIn(r.After, idc))
	}))
}

func (g *ResourceGroup) weightMark() Mark {
	return Mark{Index: weightByParent, Key: g.Parent + " " + g.Team, Amount: int64(math.Round(g.Heaviest() * 1000))}
}

// Marks implements Marker.
func (g *ResourceGroup) Marks() []Mark {
	marks := []Mark{{Index: GroupsByParent, Key: g.Parent}, g.weightMark()}
	if g.usesPercent() {
		marks = append(marks, Mark{Index: percentByParent, Key: g.Parent})
	}
	return marks
}

// Facts implements Informer.
func (g *ResourceGroup) Facts(r *Review) []Field {
	facts := []Field{
		{"kpi", Flag(g.IsKPI(r.After) || g.IsKPI(r.Before))},
		{"percent_changed", Flag(g.percentChanged(r))},
	}
	if team := SpecOf[*Team](r.After, TeamKind, g.Team); team != nil {
		facts = append(facts, Field{"team_weight", Obj(
			Field{"before", Num(g.teamWeight(r.Before))},
			Field{"after", Num(g.teamWeight(r.After))},
			Field{"limit", Num(team.Limits.Weight)},
		)})
	}
	return facts
}

// teamWeight sums the weights of the team's groups beside g. A deleted group
// counts while groups below it still use its share.
func (g *ResourceGroup) teamWeight(w World) float64 {
	mark := g.weightMark()
	total := w.Total(mark.Index, mark.Key)
	for retiring := range w.MarkedRetiring(mark.Index, mark.Key) {
		if inUse(w, retiring) {
			total += retiring.Spec.(*ResourceGroup).weightMark().Amount
		}
	}
	return float64(total) / 1000
}

func inUse(w World, s *Stored) bool {
	for referrer := range w.Referrers(s.Ref) {
		if !referrer.Retiring || inUse(w, referrer) {
			return true
		}
	}
	return false
}
