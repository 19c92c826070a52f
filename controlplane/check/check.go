// Package check judges a Terraform configuration as one change, and reports
// the effect to people and to programs.
package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Assess judges operations against some state.
type Assess func(context.Context, []wire.Operation) (wire.Assessment, error)

// checker builds a report.
type checker struct {
	*Report
	config *tfconfig.Config
	// resources has those that are sent, and unjudged those that cannot be.
	resources map[schemas.Ref]*tfconfig.Resource
	unjudged  []*tfconfig.Resource
	// noted has the reasons that stand once for all resources.
	noted map[string]bool
	mask  *strings.Replacer
}

// Online judges a configuration with a server.
func Online(ctx context.Context, config *tfconfig.Config, assess Assess) (*Report, error) {
	return run(ctx, &Report{compared: true}, config, assess)
}

func run(ctx context.Context, report *Report, config *tfconfig.Config, assess Assess) (*Report, error) {
	c := &checker{Report: report, config: config, resources: make(map[schemas.Ref]*tfconfig.Resource, len(config.Resources)), noted: map[string]bool{}, mask: masking(config)}
	for _, d := range config.Diagnostics {
		level := map[bool]schemas.Level{true: schemas.Warning, false: schemas.Invalid}[d.Warning]
		c.Findings = append(c.Findings, Finding{Where: where(d.Place, d.Address), Level: level, Rule: "terraform", Message: d.Message})
	}
	if config.Failed() {
		c.compared = false
		c.Unchecked = append(c.Unchecked, Unchecked{Reason: "The resources, until Terraform can read the files."})
	} else {
		assessment, err := assess(ctx, c.operations())
		if err != nil {
			return nil, err
		}
		c.absorb(assessment)
	}
	slices.SortStableFunc(c.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	c.conclude()
	return c.Report, nil
}

func where(place tfconfig.Place, address string) Where { return Where{place.File, place.Line, address} }

// operations is the apply as one change. What cannot be part of it is listed as unchecked.
func (c *checker) operations() []wire.Operation {
	ops := make([]wire.Operation, 0, len(c.config.Resources)+len(c.config.Destroyed))
	for _, r := range c.config.Resources {
		if r.Unchecked == "" {
			c.resources[r.Ref] = r
			ops = append(ops, wire.Operation{
				Op: wire.Put, Kind: r.Ref.Kind, ID: r.Ref.ID, Attributes: r.Attributes, Adopt: r.Imported, Create: c.config.HasPrior && !c.config.Prior[r.Ref],
			})
			continue
		}
		c.unjudged = append(c.unjudged, r)
		c.Unchecked = append(c.Unchecked, Unchecked{Where: where(r.Place, r.Address), Reason: r.Unchecked + "."})
		_, verdicts := schemas.Lookup(r.Ref.Kind).Validate(r.Ref.ID, r.Attributes)
		for _, v := range verdicts {
			c.Findings = append(c.Findings, c.finding(r, v))
		}
	}
	c.Checked = len(ops)
	for _, r := range c.config.Destroyed {
		c.resources[r.Ref] = r
		ops = append(ops, wire.Operation{Op: wire.Delete, Kind: r.Ref.Kind, ID: r.Ref.ID})
	}
	for _, gap := range c.config.Gaps {
		c.Unchecked = append(c.Unchecked, Unchecked{Where: where(gap.Place, gap.Address), Reason: gap.Reason + "."})
	}
	if !c.config.HasPrior {
		c.Unchecked = append(c.Unchecked, Unchecked{Expected: true,
			Reason: "What the apply would destroy, and names that another repo has: that takes --base, a local state file, or a plan."})
	}
	return ops
}

func (c *checker) absorb(a wire.Assessment) {
	c.Shares, c.Approvers, c.Approval = a.Shares, a.Approvers, a.Approval
	if c.maskEffects(a.Needs); a.Approval != nil {
		c.maskEffects(a.Approval.Needs)
	}
	for _, v := range a.Verdicts {
		c.verdict(cmp.Or(c.resources[v.Ref()], &tfconfig.Resource{}), v)
	}
	if !c.compared {
		return
	}
	c.Impact = a.Impact
	for _, effect := range a.Effects {
		if r := c.resources[effect.Ref()]; r != nil && effect.Action != wire.Unchanged {
			c.Changes = append(c.Changes, Change{Where: where(r.Place, r.Address), Kind: effect.Kind, ID: effect.ID, Action: effect.Action, Imported: r.Imported && effect.Action == wire.Created, Edits: edits(r, effect.Before)})
		}
	}
}

// verdict files a verdict as a finding or, if it rests on what is not known, as unchecked.
func (c *checker) verdict(r *tfconfig.Resource, v schemas.Verdict) {
	f := c.finding(r, v)
	switch {
	case v.Unchecked:
		c.once(Unchecked{Where: f.Where, Reason: "This, and others like it, " + v.Message + "."})
	case c.Offline && v.Missing.Kind != "":
		c.once(Unchecked{Where: f.Where, Expected: true, Reason: "Whether " + v.Missing.String() + " exists and may be used: it is not declared here."})
	case v.Level == schemas.NeedsApproval && !c.compared:
		c.Unchecked = append(c.Unchecked, Unchecked{Where: f.Where, Expected: true, Reason: "Whether this is new, and so needs an approval: " + f.Message})
	case v.Relational && c.mayBeMended(v):
		c.Unchecked = append(c.Unchecked, Unchecked{Where: f.Where, Reason: "A fault, unless a resource that could not be evaluated mends it: " + f.Message})
	default:
		c.Findings = append(c.Findings, f)
	}
}

func (c *checker) once(u Unchecked) {
	if !c.noted[u.Reason] {
		c.noted[u.Reason], c.Unchecked = true, append(c.Unchecked, u)
	}
}

// mayBeMended reports whether what was left out of the change could lift a relational verdict.
func (c *checker) mayBeMended(v schemas.Verdict) bool {
	if v.Missing.Kind == "" {
		return len(c.unjudged)+len(c.config.Gaps) > 0
	}
	return slices.ContainsFunc(c.config.Gaps, func(g tfconfig.Gap) bool { return g.Kind == "" || g.Kind == v.Missing.Kind }) ||
		slices.ContainsFunc(c.unjudged, func(r *tfconfig.Resource) bool {
			return r.Ref == v.Missing || r.Ref == schemas.Ref{Kind: v.Missing.Kind}
		})
}
