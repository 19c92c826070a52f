package provider

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
)

const waitTime = 30 * time.Second

func (m *managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	m.put(ctx, wire.Operation{Create: true}, req.Plan, &resp.State, resp.Private, &resp.Diagnostics)
}

func (m *managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	adopts := phaseOf(fromTerraform(req.State.Raw)) == wire.Unmanaged
	m.put(ctx, wire.Operation{Create: adopts, Adopt: adopts}, req.Plan, &resp.State, resp.Private, &resp.Diagnostics)
}

// put only warns once the server has stored the resource. An error would taint
// it, and the next apply would destroy it.
func (m *managed) put(ctx context.Context, op wire.Operation, plan tfsdk.Plan, state *tfsdk.State, memory private, diags *diag.Diagnostics) {
	defer m.run.busy()()
	op.Op, op.Kind, op.Attributes = wire.Put, m.kind.Name, wire.Declared(fromTerraform(plan.Raw))
	op.ID = m.kind.ID(op.Attributes).Text
	var stored wire.Resource
	if err := m.run.write(ctx, op, func(ctx context.Context, ask wire.Asking) (err error) {
		if stored, err = m.run.api.Put(ctx, op, ask); err == nil && op.Create {
			m.run.locked(func() { m.run.created[op.Ref()] = true })
		}
		return err
	}); err != nil {
		fail(diags, op.Ref(), "apply", err)
		return
	}
	remember(ctx, memory, seenKey, stored.Revision, diags)
	if m.run.wait && stored.Status.Moving() {
		if later, err := m.run.api.Get(ctx, op.Ref(), waitTime); err == nil {
			stored = later
		}
	}
	state.Raw = stateOf(plan.Raw.Type(), op.Attributes, stored.Computed)
	if status := stored.Status; status.Phase != wire.Live && (m.run.wait || !status.Moving()) {
		diags.AddWarning(op.Ref().String()+" is stored, but not live", "It is "+string(status.Phase)+": "+status.Reason+"\n\n`lakeform wait` waits until it is live.")
	}
}

func (m *managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer m.run.busy()()
	state := fromTerraform(req.State.Raw)
	ref, kept := m.kind.Ref(state.Get(attrID).Text), phaseOf(state) == wire.Unmanaged
	if err := m.run.write(ctx, wire.Operation{Op: wire.Delete, Kind: ref.Kind, ID: ref.ID}, func(ctx context.Context, ask wire.Asking) error {
		// When only a resource's Terraform address changes, its create can come first.
		if m.run.locked(func() { kept = kept || m.run.created[ref] }); kept {
			return nil
		}
		return m.run.api.Delete(ctx, ref, ask)
	}); err != nil {
		fail(&resp.Diagnostics, ref, "delete", err)
		return
	}
	if kept || !m.run.wait {
		return
	}
	switch left, err := m.run.api.Get(ctx, ref, waitTime); {
	case client.Missing(err):
	case err != nil:
		resp.Diagnostics.AddWarning(ref.String()+" is deleted, but may not be gone yet", err.Error())
	case left.Status.Phase == wire.Retiring:
		resp.Diagnostics.AddWarning(ref.String()+" is deleted, but not gone yet", "It is retiring: "+left.Status.Reason)
	}
}

// write sends one operation. An interrupt does not cut a request short, since
// the state must say whether the server has the resource. Only the last attempt
// asks for an approval: a job may seem to rise just because of the order.
func (r *run) write(ctx context.Context, op wire.Operation, send func(context.Context, wire.Asking) error) error {
	r.locked(func() {
		if !r.applying {
			r.successes++ // dry runs that wait need wait no more
		}
		r.applying, r.stuck[op.Ref()] = true, op
	})
	defer r.locked(func() { delete(r.stuck, op.Ref()) })
	ask := wire.Asking{Plan: r.plan, Reason: os.Getenv(client.ReasonVariable), NoRequest: true}
	attempt := func() error {
		turn := r.turn(op.Ref())
		turn.Lock()
		defer turn.Unlock()
		return send(context.WithoutCancel(ctx), ask)
	}
	_, err := r.persist(ctx, math.MaxInt, attempt)
	if !relational(err) || ctx.Err() != nil {
		return err
	}
	// All that wait may pass as one change. If not, each has its own error to show.
	if stuck := r.snapshot(r.stuck); len(stuck) > 1 {
		_, _ = r.api.Change(context.WithoutCancel(ctx), wire.Change{Operations: stuck, Asking: ask})
	}
	ask.NoRequest = false
	return attempt()
}
