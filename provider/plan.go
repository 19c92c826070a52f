package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// planWaiters leaves two of Terraform's ten workers to bring the siblings.
const planWaiters = 8

// ValidateConfig reports what can be known without a server.
func (m *managed) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	attributes := wire.Declared(fromTerraform(req.Config.Raw))
	_, verdicts := m.kind.Validate(m.kind.ID(attributes).Text, attributes)
	report(&resp.Diagnostics, verdicts)
}

// ModifyPlan fills in the id, plans an update for drift, and has the server dry-run the change.
func (m *managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	state, plan := fromTerraform(req.State.Raw), fromTerraform(req.Plan.Raw)
	attributes, old := wire.Declared(plan), m.kind.Ref(state.Get(attrID).Text)
	id, adopts := m.kind.ID(attributes), phaseOf(state) == wire.Unmanaged
	replaces := state.Shape != schemas.Null && plan.Shape != schemas.Null && !id.Equal(schemas.Str(old.ID))
	if plan.Shape != schemas.Null {
		inSync := !adopts && phaseOf(state) != wire.Failed && len(state.Get(attrDrift).Items) == 0
		if inSync && state.Shape != schemas.Null && attributes.Equal(wire.Declared(state)) {
			return
		}
		unknown := schemas.Value{Shape: schemas.Unknown}
		resp.Plan.Raw = toTerraform(req.Plan.Raw.Type(), attributes.With(attrID, id).With(attrStatus, unknown).With(attrDrift, unknown))
		warnOfDrift(resp, old, state)
	}
	for _, attr := range m.kind.Type.Attrs {
		if replaces && attr.Replaces && !attributes.Get(attr.Name).Equal(state.Get(attr.Name)) {
			resp.RequiresReplace.Append(path.Root(attr.Name))
		}
	}

	if m.run == nil || !attributes.Known() {
		resp.Diagnostics.AddWarning(m.kind.Ref(id.Text).String()+" is not checked yet",
			"One of its values or the provider's settings is known only after apply. The server checks it then.")
		if m.run != nil {
			m.run.locked(func() { m.run.incomplete = true })
		}
		return
	}
	defer m.run.busy()()
	var ops []wire.Operation
	if (plan.Shape == schemas.Null || replaces) && !adopts {
		ops = append(ops, wire.Operation{Op: wire.Delete, Kind: old.Kind, ID: old.ID})
	}
	if plan.Shape != schemas.Null {
		ops = append(ops, wire.Operation{
			Op: wire.Put, Kind: m.kind.Name, ID: id.Text, Attributes: attributes,
			Create: state.Shape == schemas.Null || replaces || adopts, Adopt: adopts && !replaces,
		})
	}
	for _, op := range ops {
		verdicts, err := m.run.dryRun(ctx, op)
		if report(&resp.Diagnostics, verdicts); err != nil {
			fail(&resp.Diagnostics, op.Ref(), "check", err)
		}
	}
}

func warnOfDrift(resp *resource.ModifyPlanResponse, ref schemas.Ref, state schemas.Value) {
	if phaseOf(state) == wire.Failed {
		resp.Diagnostics.AddWarning(ref.String()+" has failed", state.Get(attrStatus).Get("reason").Text+"\n\nAn apply tries it again.")
	}
	detail := ""
	for _, d := range state.Get(attrDrift).Items {
		detail += d.Get("backend").Text + ": " + d.Get("field").Text + " of " + d.Get("object").Text +
			" is " + d.Get("observed").String() + ", and is declared as " + d.Get("declared").String() + ".\n"
	}
	if detail != "" {
		resp.Diagnostics.AddWarning(ref.String()+" was changed by hand", detail+"\nAn apply undoes that.")
	}
}

// dryRun returns the server's verdicts on one operation, in the light of the rest of the plan.
func (r *run) dryRun(ctx context.Context, op wire.Operation) ([]schemas.Verdict, error) {
	// Terraform plans each resource again during the apply, where the write itself is checked.
	applying := func() (applying bool) {
		r.locked(func() { applying = r.applying })
		return applying
	}
	r.locked(func() {
		// A tainted resource, or one whose address changed, looks like a create.
		op.Create = op.Create && (op.Adopt || !r.inState[op.Ref()])
		if op.Op == wire.Put || r.planned[op.Ref()].Op != wire.Put {
			r.planned[op.Ref()] = op
		}
	})
	var result wire.Result
	crowded, err := r.persist(ctx, planWaiters, func() (err error) {
		if !applying() {
			result, err = r.api.Change(ctx, wire.Change{DryRun: true, Asking: wire.Asking{Plan: r.plan}, Operations: []wire.Operation{op}})
		}
		if problem := held(err); problem != nil {
			result.Verdicts, err = problem.Verdicts, nil
		}
		return err
	})
	if !relational(err) {
		return result.Verdicts, err
	}
	// Some changes pass only together, and another replica may have had the rest.
	if result, err = r.api.Change(ctx, wire.Change{DryRun: true, Operations: r.snapshot(r.planned)}); err != nil && len(verdictsOf(err)) == 0 {
		return nil, err
	}
	verdicts := slices.DeleteFunc(append(result.Verdicts, verdictsOf(err)...), func(v schemas.Verdict) bool { return v.Ref() != op.Ref() })
	// Where the rest of the plan is not all known, the refusal is not certain.
	uncertain := crowded
	r.locked(func() { uncertain = uncertain || r.incomplete })
	for i, v := range verdicts {
		if uncertain && v.Relational {
			verdicts[i].Level, verdicts[i].Fix = schemas.Warning, v.Fix+". The apply refuses it unless another resource of this plan mends that"
		}
	}
	return verdicts, nil
}
