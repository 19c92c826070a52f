package provider

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// managed is the resource of any kind.
type managed struct {
	kind *schemas.Kind
	// run is nil while the provider's settings are unknown.
	run *run
}

var _ interface {
	resource.ResourceWithConfigure
	resource.ResourceWithImportState
	resource.ResourceWithModifyPlan
	resource.ResourceWithValidateConfig
} = (*managed)(nil)

func (m *managed) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName + "_" + m.kind.Name
}

func (m *managed) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = ResourceSchema(m.kind)
}

func (m *managed) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	m.run, _ = req.ProviderData.(*run)
}

func (m *managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if m.run == nil {
		return
	}
	defer m.run.busy()()
	state := fromTerraform(req.State.Raw)
	ref := m.kind.Ref(state.Get(attrID).Text)
	m.run.locked(func() { m.run.inState[ref] = true })
	var found wire.Resource
	var err error
	if imported := recall[string](ctx, req.Private, importKey); phaseOf(state) == wire.Unmanaged && imported != "" {
		found, err = m.run.api.Discover(ctx, m.kind.Ref(imported))
	} else {
		found, err = m.run.api.Refresh(ctx, ref, recall[int64](ctx, req.Private, seenKey))
	}
	switch {
	case client.Missing(err), found.Status.Phase == wire.Retiring:
		resp.State.RemoveResource(ctx)
	case client.Status(err) == http.StatusGone:
		resp.State.Raw = stateOf(req.State.Raw.Type(), wire.Declared(state), wire.Computed{
			ID: ref.ID, Status: wire.Status{Phase: wire.Unmanaged, Reason: "the server's database was taken over without it, and the next apply adopts it again"},
		})
		remember(ctx, resp.Private, importKey, "", &resp.Diagnostics)
	case err != nil:
		fail(&resp.Diagnostics, ref, "read", err)
	default:
		resp.State.Raw = stateOf(req.State.Raw.Type(), found.Attributes, found.Computed)
		remember(ctx, resp.Private, seenKey, found.Revision, &resp.Diagnostics)
		if found.Status.Unknown != "" { // the summary folds them into one
			resp.Diagnostics.AddWarning("Drift is unknown", "This plan may miss hand edits, since a cluster cannot be read: "+found.Status.Unknown)
		}
		// This is how a team learns that its job runs elsewhere because of another's.
		if is, was := found.Status, state.Get(attrStatus); is.PromotedBy != "" && (string(is.Rank) != was.Get("rank").Text || is.RunsIn != was.Get("runs_in").Text) {
			resp.Diagnostics.AddWarning(ref.String()+" has been promoted", "It runs in "+is.RunsIn+" at "+string(is.Rank)+", since "+is.PromotedBy+" depends on it.")
		}
	}
}

func (m *managed) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ref := m.kind.Ref(req.ID)
	if m.run == nil {
		resp.Diagnostics.AddError("Could not import "+ref.String(), "The provider's settings are known only after apply.")
		return
	}
	found, err := m.run.api.Discover(ctx, ref)
	if client.Missing(err) {
		resp.Diagnostics.AddError("Could not import "+ref.String(), "It is not declared, and no cluster has it. "+
			`A queue's id is its path without "root.", and an undeclared directory's is NAME:PATH.`)
		return
	}
	if err != nil {
		fail(&resp.Diagnostics, ref, "import", err)
		return
	}
	resp.State.Raw = stateOf(resp.State.Raw.Type(), found.Attributes, found.Computed)
	remember(ctx, resp.Private, importKey, req.ID, &resp.Diagnostics)
}
