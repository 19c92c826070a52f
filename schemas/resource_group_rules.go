package schemas

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	maxGroupDepth = 10
	// percentSlack is how far YARN lets a level's percentages be from 100.
	percentSlack = 0.05
)

var (
	queueNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	// A child's keys follow its parent's prefix, so a child with one of these
	// names would be read as a family of its parent's own keys.
	reservedQueueNames = []string{
		"root", "accessible-node-labels", "user-settings", "ordering-policy", "leaf-queue-template",
		"auto-create-child-queue", "auto-queue-creation-v2", "multi-node-sorting", "intra-queue-preemption",
	}
)

// Validate implements Validator.
func (g *ResourceGroup) Validate(f *Findings) {
	switch name := string(g.Name); {
	case name == "":
	case !queueNamePattern.MatchString(name):
		f.Invalid("name", Str(name), "would be read by YARN as a path of queues", "Use letters, digits, '_' and '-', and put the group above it in parent")
	case slices.Contains(reservedQueueNames, name):
		f.Invalid("name", Str(name), "has a meaning of its own in YARN's configuration", "Choose another name")
	}
	if g.Parent == "root" || strings.HasPrefix(g.Parent, "root.") {
		f.Invalid("parent", Str(g.Parent), "is a queue's path, not a group's id", `Leave out "root."; a top-level group has no parent`)
	}
	if strings.Count(g.ID(), ".") >= maxGroupDepth {
		f.Invalid("parent", Str(g.Parent), fmt.Sprintf("makes the tree deeper than %d levels", maxGroupDepth), "Put the group higher up")
	}
	if g.Parent != "" && g.Tier != "" {
		f.Invalid("tier", Str(g.Tier), "is inherited from the top-level group", "Remove it")
	}
	if typed := f.Attributes.Get("idcs"); typed.Shape == Object && len(typed.Fields) == 0 {
		f.Invalid("idcs", typed, "would leave the group in no data centre", "List at least one, or leave idcs out for all")
	}
	g.validate(f, "")
	for _, idc := range slices.Sorted(maps.Keys(g.IDCs)) {
		g.IDCs[idc].validate(f, Entry("idcs", string(idc))+".")
	}
	for _, key := range slices.Sorted(maps.Keys(g.YarnSettings)) {
		if err := key.Check(g.YarnSettings[key]); err != nil {
			f.Invalid(Entry("yarn_settings", string(key)), Str(g.YarnSettings[key]), err.Problem, err.Fix)
		}
	}
}

func (s Share) validate(f *Findings, at string) {
	if s.Weight > 0 && s.CapacityPercent > 0 {
		f.Invalid(at+"capacity_percent", Num(s.CapacityPercent), "is set together with weight", "Keep one of the two")
	}
}

// Review implements Reviewer.
func (g *ResourceGroup) Review(r *Review) {
	parent := SpecOf[*ResourceGroup](r.After, ResourceGroupKind, g.Parent)
	for _, name := range slices.Sorted(maps.Keys(g.IDCs)) {
		switch idc := string(name); {
		case r.Site.IDC(idc) == nil:
			r.Invalid(Entry("idcs", idc), Value{}, "is not a data centre of this server", Suggest(idc, r.Site.Names()))
		case parent != nil && !parent.ExistsIn(r.After, idc):
			r.Conflict(Entry("idcs", idc), Value{}, "is a data centre in which the parent "+quote(g.Parent)+" does not exist", "Remove it, or add it to the parent")
		}
	}
	if r.Old == nil && parent != nil {
		g.reviewSplit(r)
	}
	if g.IDCs != nil {
		g.reviewDescendants(r)
	}
	for _, idc := range r.Site.Names() {
		if g.ExistsIn(r.After, idc) {
			g.reviewSiblings(r, idc)
			g.reviewLimits(r, idc)
		}
	}
}

// reviewSplit keeps a group a leaf while work is sent to it.
func (g *ResourceGroup) reviewSplit(r *Review) {
	for claimant := range r.After.Marked(ClaimsByGroup, g.Parent) {
		r.Conflict("parent", Str(g.Parent), fmt.Sprintf("must stay a leaf, since %s names it", claimant.Ref), "Move that to another group first")
		return
	}
	// A new child has no queue until its parent has drained, and Terraform would make it before it moves the job.
	for claimant := range r.Before.Marked(ClaimsByGroup, g.Parent) {
		if now := r.After.Find(claimant.Ref); now != nil {
			if group, _ := now.Spec.(Claimant).Claim(); strings.HasPrefix(group+".", g.ID()+".") {
				r.Invalid("parent", Str(g.Parent), fmt.Sprintf("cannot gain this child in the same change that moves %s there", claimant.Ref), "Move that to another group first")
				return
			}
		}
	}
}

func (g *ResourceGroup) reviewDescendants(r *Review) {
	for parent, below := range r.After.MarkedUnder(GroupsByParent, g.ID()) {
		if parent != g.ID() && !strings.HasPrefix(parent, g.ID()+".") {
			continue
		}
		for idc := range below.Spec.(*ResourceGroup).IDCs {
			if _, kept := g.IDCs[idc]; !kept {
				r.Conflict("idcs", r.Attributes.Get("idcs"), fmt.Sprintf("leaves out %s, which %s lists", idc, below.Ref), "Remove it from that group first")
				return
			}
		}
	}
}

func (g *ResourceGroup) reviewLimits(r *Review, idc string) {
	queued := g.In(idc).MaxQueued
	limited := func(above *ResourceGroup) bool { return above.In(idc).MaxRunning != nil }
	warned := slices.ContainsFunc(r.Verdicts, func(v Verdict) bool { return v.Attribute == "max_queued" })
	if queued != nil && !warned && !slices.ContainsFunc(g.Lineage(r.After), limited) {
		r.Warn("max_queued", Num(float64(*queued)), "limits nothing in "+idc+": YARN counts running and waiting applications together", "Set max_running too")
	}
}

// reviewSiblings keeps one level's percentages within 100 and apart from weights.
func (g *ResourceGroup) reviewSiblings(r *Review, idc string) {
	for range r.After.Marked(percentByParent, g.Parent) {
		if m := Once(r.Memo, [2]string{g.Parent, idc}, func() *Mistake { return levelMistake(r.After, g.Parent, idc) }); m != nil {
			attribute, value := g.ShareAttribute(idc)
			r.Conflict(attribute, value, m.Problem, m.Fix)
		}
		return
	}
}

func levelMistake(w World, parent, idc string) *Mistake {
	var total float64
	var percents, weighted, neither []string
	for stored := range w.Marked(GroupsByParent, parent) {
		sibling := stored.Spec.(*ResourceGroup)
		switch share := sibling.In(idc); {
		case !sibling.ExistsIn(w, idc):
		case share.CapacityPercent > 0:
			total += share.CapacityPercent
			percents = append(percents, fmt.Sprintf("%s %.6g%%", stored.ID, share.CapacityPercent))
		case share.Weight > 0:
			weighted = append(weighted, stored.ID)
		case !stored.Adopted: // that keeps the share it has
			neither = append(neither, stored.ID)
		}
	}
	total = math.Round(total*1e6) / 1e6
	switch list := clip(strings.Join(percents, ", ")); {
	case len(percents) > 0 && len(weighted) > 0:
		return &Mistake{fmt.Sprintf("would mix percentages (%s) and weights (%s) among siblings in %s", list, clip(strings.Join(weighted, ", ")), idc), "Use one form for all of them"}
	case total > 100+percentSlack:
		return &Mistake{fmt.Sprintf("brings its siblings' shares in %s to %s%%, which is over 100%% (%s)", idc, Num(total), list), "Lower one of them"}
	case total >= 100 && len(neither) > 0:
		return &Mistake{fmt.Sprintf("leaves nothing in %s for %s: the percentages already add up to 100 (%s)", idc, neither[0], list), "Lower one of them"}
	}
	return nil
}

// ShareAttribute names the attribute that sets the group's share in a data
// centre, with its value, for messages.
func (g *ResourceGroup) ShareAttribute(idc string) (string, Value) {
	at := ""
	if override := g.IDCs[Name(idc)]; override.Weight > 0 || override.CapacityPercent > 0 {
		at = Entry("idcs", idc) + "."
	}
	switch share := g.In(idc); {
	case share.CapacityPercent > 0:
		return at + "capacity_percent", Num(share.CapacityPercent)
	case share.Weight > 0:
		return at + "weight", Num(share.Weight)
	}
	return "name", Str(string(g.Name))
}
