// Package provider is the Terraform provider: one generic resource and one
// generic data source, which take their schemas from package schemas.
package provider

import (
	"cmp"
	"context"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/schemas"
)

// Source is the provider's address in required_providers.
const Source = "lakeform.local/platform/lakeform"

const typeName = "lakeform"

type lakeform struct{}

// New makes the provider.
func New() provider.Provider { return lakeform{} }

func (lakeform) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = typeName
}

func (lakeform) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Declares YARN queues and HDFS datasets through a lakeform server.",
		Attributes: map[string]schema.Attribute{
			"address": schema.StringAttribute{Optional: true, MarkdownDescription: "The server's URL. Without it, `" + client.AddrVariable + "`."},
			"token":   schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: "The token. Without it, `" + client.TokenVariable + "`."},
			"wait":    schema.BoolAttribute{Optional: true, MarkdownDescription: "Whether to wait up to 30 seconds for each resource to be live. Default: `true`."},
		},
	}
}

// Configure leaves the resources without a run while a setting is unknown.
func (lakeform) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Address types.String `tfsdk:"address"`
		Token   types.String `tfsdk:"token"`
		Wait    types.Bool   `tfsdk:"wait"`
	}
	if resp.Diagnostics = req.Config.Get(ctx, &config); resp.Diagnostics.HasError() || config.Address.IsUnknown() || config.Token.IsUnknown() {
		return
	}
	api, err := client.New(cmp.Or(config.Address.ValueString(), os.Getenv(client.AddrVariable)), cmp.Or(config.Token.ValueString(), os.Getenv(client.TokenVariable)))
	if err != nil {
		resp.Diagnostics.AddError("The lakeform provider is not configured", "To go on, "+err.Error()+".")
		return
	}
	r := newRun(api, config.Wait.IsNull() || config.Wait.ValueBool())
	resp.ResourceData, resp.DataSourceData = r, r
}

func (lakeform) Resources(context.Context) (all []func() resource.Resource) {
	for _, kind := range schemas.Kinds {
		all = append(all, func() resource.Resource { return &managed{kind: kind} })
	}
	return all
}

func (lakeform) DataSources(context.Context) (all []func() datasource.DataSource) {
	for _, kind := range schemas.Kinds {
		all = append(all, func() datasource.DataSource { return &lookup{kind: kind} })
	}
	return all
}
