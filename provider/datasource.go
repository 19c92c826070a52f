package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"lakeform.local/lakeform/schemas"
)

// lookup is the data source of any kind.
type lookup struct {
	kind *schemas.Kind
	run  *run
}

var _ datasource.DataSourceWithConfigure = (*lookup)(nil)

func (l *lookup) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typeName + "_" + l.kind.Name
}

func (l *lookup) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = dataSourceSchema(l.kind)
}

func (l *lookup) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	l.run, _ = req.ProviderData.(*run)
}

func (l *lookup) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config := fromTerraform(req.Config.Raw)
	byID, byName := config.Get(attrID).Text, l.kind.ID(config).Text
	ref := l.kind.Ref(cmp.Or(byID, byName))
	switch {
	case (byID == "") == (byName == ""):
		resp.Diagnostics.AddError("Could not read a "+l.kind.Name, "Set either id or name.")
	case l.run == nil:
		resp.Diagnostics.AddError("Could not read "+ref.String(), "The provider's settings are known only after apply.")
	default:
		found, err := l.run.api.Get(ctx, ref, 0)
		if err != nil {
			fail(&resp.Diagnostics, ref, "read", err)
			return
		}
		resp.State.Raw = stateOf(req.Config.Raw.Type(), found.Attributes, found.Computed)
	}
}
