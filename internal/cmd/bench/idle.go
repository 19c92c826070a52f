package main

import (
	"context"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"lakeform.local/lakeform/provider"
	"lakeform.local/lakeform/schemas"
)

// idleProvider is the floor: lakeform's schemas, with no checks and no server.
type idleProvider struct{ framework.Provider }

// economizeVariable makes it set its process up as lakeform's provider does.
const economizeVariable = "BENCH_ECONOMIZE"

func serveIdleProvider() {
	if os.Getenv(economizeVariable) != "" {
		provider.Economize()
	}
	idle := func() framework.Provider { return idleProvider{provider.New()} }
	if err := providerserver.Serve(context.Background(), idle, providerserver.ServeOpts{Address: provider.Source}); err != nil {
		log.Fatal(err)
	}
}

func (idleProvider) Configure(context.Context, framework.ConfigureRequest, *framework.ConfigureResponse) {
}

func (idleProvider) Resources(context.Context) (all []func() resource.Resource) {
	for _, kind := range schemas.Kinds {
		all = append(all, func() resource.Resource { return idleResource{kind} })
	}
	return all
}

type idleResource struct{ kind *schemas.Kind }

func (r idleResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "lakeform_" + r.kind.Name
}

func (r idleResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = provider.ResourceSchema(r.kind)
}

func (idleResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics = echo(ctx, req.Config, &resp.State)
}

func (idleResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics = echo(ctx, req.Config, &resp.State)
}

func (idleResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (idleResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// echo stores the config, with the name as the id.
func echo(ctx context.Context, config tfsdk.Config, state *tfsdk.State) diag.Diagnostics {
	var name string
	diags := config.GetAttribute(ctx, path.Root("name"), &name)
	var members map[string]tftypes.Value
	if err := config.Raw.As(&members); err != nil {
		diags.AddError("The config is not an object", err.Error())
		return diags
	}
	members["id"] = tftypes.NewValue(tftypes.String, name)
	state.Raw = tftypes.NewValue(config.Raw.Type(), members)
	return diags
}
