package change

import (
	"context"
	"slices"

	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Detours warns of jobs that rise on the way to a change, though not in the end.
// Terraform writes a job's ancestors before the job, so a claim that the change
// lowers is still there when they gain new ones.
func (c *Decider) Detours(ctx context.Context, d *state.Draft, request *Request, whole wire.Result) (warnings []schemas.Verdict) {
	lowered := map[schemas.Ref]bool{}
	for _, r := range whole.Ranks {
		if r.To.Height() < r.From.Height() {
			lowered[d.Base.Standing(schemas.JobKind.Ref(r.Job)).Source] = true
		}
	}
	if len(lowered) == 0 || schemas.Faulty(whole.Verdicts) {
		return nil
	}
	first := *request
	first.steps = slices.DeleteFunc(slices.Clone(request.steps), func(s step) bool { return s.Op == wire.Put && lowered[s.Ref()] })
	partial := c.Decide(ctx, d.Base.Draft(d.Now), &first)
	if len(whole.Lacks(partial.Impact)) == 0 {
		return nil
	}
	for _, v := range partial.Verdicts {
		if v.Rule == wire.PromotionRule {
			v.Level, v.Message = schemas.Warning, "may be written before the demotion in this change, and the apply is then held, since it "+v.Message
			v.Fix = "Apply the demotion in a change of its own first"
			warnings = append(warnings, v)
		}
	}
	return warnings
}
