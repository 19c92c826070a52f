package provider

import (
	"context"

	"github.com/go-json-experiment/json"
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

// importKey holds, in private state, the id by which an object was imported.
const importKey = "import"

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
	if phaseOf(state) == wire.Unmanaged {
		imported := ref
		text, _ := req.Private.GetKey(ctx, importKey) // the key is valid
		if err = json.Unmarshal(text, &imported.ID); err == nil {
			found, err = m.run.api.Discover(ctx, imported)
		}
	} else {
		found, err = m.run.api.Get(ctx, ref, 0)
	}
	switch {
	case client.Missing(err), found.Status.Phase == wire.Retiring:
		resp.State.RemoveResource(ctx)
	case err != nil:
		fail(&resp.Diagnostics, ref, "read", err)
	default:
		resp.State.Raw = stateOf(req.State.Raw.Type(), found.Attributes, found.Computed)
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
	id, marshalErr := json.Marshal(req.ID)
	if err == nil {
		err = marshalErr
	}
	if err != nil {
		fail(&resp.Diagnostics, ref, "import", err)
		return
	}
	resp.State.Raw = stateOf(resp.State.Raw.Type(), found.Attributes, found.Computed)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, importKey, id)...)
}
