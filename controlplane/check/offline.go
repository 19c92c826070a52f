package check

import (
	"context"
	"slices"
	"time"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/change"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/policies"
	"lakeform.local/lakeform/schemas"
)

// Offline judges a configuration with the server's own code, in a world that
// holds only what the configuration declared before.
func Offline(ctx context.Context, config *tfconfig.Config, engine *policies.Engine) (*Report, error) {
	report := &Report{Offline: true, compared: config.Earlier != nil, Unchecked: []Unchecked{{Expected: true,
		Reason: "All that takes the server: permissions, approvals, its own policies, the data centres, the clusters, and what other repos declare.",
	}}}
	report.Unchecked = append(report.Unchecked, movesAbroad(config)...)
	return run(ctx, report, config, func(ctx context.Context, ops []wire.Operation) (wire.Assessment, error) {
		var earlier []wire.Operation
		for _, r := range config.Earlier {
			if r.Unchecked == "" {
				earlier = append(earlier, wire.Operation{Op: wire.Put, Kind: r.Ref.Kind, ID: r.Ref.ID, Attributes: r.Attributes})
			}
		}
		all := slices.Concat(earlier, ops)
		decider, admin := &change.Decider{Site: impliedSite(all), Policies: engine, Clusters: backend.Set{}}, change.Actor{Subject: "offline", Role: wire.Admin}
		before := state.Empty().Draft(time.Now())
		decider.Assume(before, change.Read(admin, append(earlier, impliedKPIGroups(all)...)))
		request := change.Read(admin, ops)
		request.OnlyChanges = true
		after := before.Draft(time.Now())
		return wire.Assessment{Result: change.WithBefore(after, decider.Decide(ctx, after, request))}, nil
	})
}

// movesAbroad lists the jobs that move below a top-level group whose tier nothing here tells.
func movesAbroad(config *tfconfig.Config) (moves []Unchecked) {
	topOf := func(r *tfconfig.Resource) schemas.Ref { return schemas.TopOf(r.Attributes.Get("resource_group").Text) }
	earlier, declared := map[schemas.Ref]*tfconfig.Resource{}, map[schemas.Ref]bool{}
	for _, r := range config.Earlier {
		earlier[r.Ref] = r
	}
	for _, r := range config.Resources {
		declared[r.Ref] = true
	}
	for _, r := range config.Resources {
		old := earlier[r.Ref]
		// A priority tells the tier, and a job that had one of the KPI tier cannot rise without.
		if old == nil || r.Unchecked != "" || topOf(old) == topOf(r) || declared[topOf(r)] ||
			r.Attributes.Get("priority").Shape != schemas.Null || schemas.Rank(old.Attributes.Get("priority").Text).Height() > 0 {
			continue
		}
		moves = append(moves, Unchecked{Where: where(r.At("resource_group"), r.Address), Reason: "Whether this promotes the job: the tier of " + topOf(r).String() + " is declared elsewhere."})
	}
	return moves
}

// impliedSite has each data centre and nameservice that is named, or else one that stands for all.
func impliedSite(ops []wire.Operation) schemas.Site {
	var site schemas.Site
	add := func(name string) *schemas.IDC {
		if site.IDC(name) == nil {
			site = append(site, schemas.IDC{Name: name, Nameservices: []string{name}})
		}
		return site.IDC(name)
	}
	for _, op := range ops {
		for _, field := range op.Attributes.Get("idcs").Fields {
			add(field.Name)
		}
		if op.Op == wire.Put && op.Kind == schemas.PlacementPolicyKind.Name {
			idc := add(op.Attributes.Get("idc").Text)
			idc.Nameservices = append(idc.Nameservices, op.Attributes.Get("nameservice").Text)
		}
	}
	if len(site) == 0 {
		add("each data centre")
	}
	return site
}

// impliedKPIGroups declares the top-level groups that are declared elsewhere
// and must be in the KPI tier, or the server would refuse what names them.
func impliedKPIGroups(ops []wire.Operation) (groups []wire.Operation) {
	declared := map[schemas.Ref]bool{}
	for _, op := range ops {
		declared[op.Ref()] = true
	}
	for _, op := range ops {
		group := op.Attributes.At("kpi.resource_group").Text
		if schemas.Rank(op.Attributes.Get("priority").Text).Height() > 0 {
			group = op.Attributes.Get("resource_group").Text
		}
		if top := schemas.TopOf(group); group != "" && !declared[top] {
			declared[top] = true
			groups = append(groups, wire.Operation{Op: wire.Put, Kind: top.Kind, ID: top.ID,
				Attributes: schemas.Obj().With("tier", schemas.Str(schemas.TierKPI)).With("shared", schemas.Flag(true))})
		}
	}
	return groups
}
